package writes

import "slices"

// maxAlignment bounds the low part of an address that a test of alignment keeps. No pointer can be made from so little.
const maxAlignment = 4096

// findTested returns the addresses that have been made numbers, and that lead only
// to comparisons and to their low bits, whether directly or through arithmetic.
func (m *module) findTested() map[uint32]bool {
	// tested has an entry for each address, and for each number that is computed from one.
	tested := map[uint32]bool{}
	isAddress := func(id uint32) bool {
		_, ok := tested[id]
		return ok
	}
	for _, in := range m.code {
		if in.op == opConvertPtrToU || isArithmetic(in) && slices.ContainsFunc(numbersIn(in), isAddress) {
			tested[in.operands[1]] = false
		}
	}
	if len(tested) == 0 {
		return nil
	}
	// Going backwards, a result is judged before its operands. If blocks come in
	// another order, it does not count as tested yet, which only finds more writes.
	lost := map[uint32]bool{}
	for _, in := range slices.Backward(m.code) {
		for _, id := range numbersIn(in) {
			if !isAddress(id) {
				continue
			}
			if !m.isTest(in) && (!isArithmetic(in) || !tested[in.operands[1]]) {
				lost[id] = true
			}
			tested[id] = !lost[id]
		}
	}
	return tested
}

// isTest reports whether the result of an instruction says too little about its operands to make a pointer from.
func (m *module) isTest(in instruction) bool {
	switch in.op {
	case opBitwiseAnd:
		return m.isBelow(in.operands[2], maxAlignment) || m.isBelow(in.operands[3], maxAlignment)
	case opUMod:
		return m.isBelow(in.operands[3], maxAlignment+1)
	}
	return in.op >= opIEqual && in.op <= opSLessThanEqual
}

func isArithmetic(in instruction) bool {
	switch in.op {
	case opUConvert, opSNegate, opIAdd, opISub, opSelect:
		return true
	}
	return in.op >= opShiftRightLogical && in.op <= opNot
}

// numbersIn returns the operands that may be numbers which the code has computed.
// It leaves out the literals of the instructions that hoist gen writes. In others,
// one may pass for such a number, which only finds more writes.
func numbersIn(in instruction) []uint32 {
	switch {
	case isArithmetic(in):
		return in.operands[2:]
	case in.op == opStore:
		return in.operands[1:2]
	case in.op == opExtInst:
		return in.operands[4:]
	case in.op == opSwitch:
		return in.operands[:1]
	case in.op == opConvertPtrToU, in.op == opLoad, in.op == opCompositeExtract,
		in.op == opFunction, in.op == opVariable, in.op == opLine, in.op == opLoopMerge:
		return nil
	}
	return in.operands
}
