package spirv

import "slices"

// integers tells the integers that are numbers from those that only carry bits.
// An optimiser turns a small memcpy or memset, or the copy of a struct, into loads
// and stores of integers, so those alone do not show what the memory holds.
//
// Values that may have the same bits form a set, and share what is known of them.
type integers struct {
	*Module
	// parents leads from each member of a set towards its root, which has no entry.
	parents map[uint32]uint32
	traits  map[uint32]trait // by root
}

type trait uint8

const (
	// computed is for a value that is an operand or the result of integer arithmetic.
	computed trait = 1 << iota
	// reinterpreted is for a value whose bits are also seen as another type.
	reinterpreted
)

func newIntegers(m *Module) integers {
	return integers{Module: m, parents: map[uint32]uint32{}, traits: map[uint32]trait{}}
}

// areNumbers reports whether the code treats the set of id as integers, and as nothing else.
func (s integers) areNumbers(id uint32) bool { return s.traits[s.root(id)] == computed }

// constantTrait takes a small constant for a number, since it is no likely float
// and no repeated byte. Zero could be anything.
func (s integers) constantTrait(id uint32) trait {
	if value, ok := s.Integer(id); ok && 0 < value && value < 1<<23 {
		return computed
	}
	return 0
}

func (s integers) root(id uint32) uint32 {
	root := id
	for s.parents[root] != 0 {
		root = s.parents[root]
	}
	for id != root {
		next := s.parents[id]
		s.parents[id] = root
		id = next
	}
	return root
}

// isShared reports whether unrelated code may use the same id, as it does a constant.
func (s integers) isShared(id uint32) bool {
	in := s.Def(id)
	return in.at == 0 || in.isConstant() || in.Op == opUndef
}

// mark passes over pointers, whose sets are about what they point to.
func (s integers) mark(id uint32, t trait) {
	op := s.Def(s.Def(id).Type).Op
	if !s.isShared(id) && (op == OpTypeInt || op == OpTypeVector) {
		s.traits[s.root(id)] |= t
	}
}

// join records that to may have the bits of from.
func (s integers) join(from, to uint32) {
	if s.isShared(from) {
		s.traits[s.root(to)] |= s.constantTrait(from)
		return
	}
	from, to = s.root(from), s.root(to)
	if from != to {
		s.parents[from] = to
		s.traits[to] |= s.traits[from]
	}
}

// compute records arithmetic.
func (s integers) compute(result uint32, operands []uint32) {
	s.mark(result, computed)
	for _, id := range operands {
		s.mark(id, computed)
	}
}

// operation reads an instruction that reaches no memory.
func (s integers) operation(in Inst, operands []uint32) {
	op := in.Op
	movesLanes := opVectorExtractDynamic <= op && op <= opCompositeInsert
	movesBits := op == opUConvert || opShiftRightLogical <= op && op <= opNot
	if movesLanes || movesBits {
		for _, id := range operands {
			s.join(id, in.ID)
		}
	}
	switch {
	case movesLanes:
	case movesBits && slices.ContainsFunc(operands, s.isSignMask):
		s.mark(in.ID, reinterpreted)
	case opConvertFToU <= op && op <= opBitCount, op == opSwitch:
		s.compute(in.ID, operands)
	}
}

// isSignMask reports whether id is a constant that picks out a float's sign, or all but that.
func (s integers) isSignMask(id uint32) bool {
	value, ok := s.Integer(id)
	if !ok {
		return false
	}
	sign := uint64(1) << (s.Def(s.Def(id).Type).Args[0] - 1)
	return value == sign || value == sign-1
}
