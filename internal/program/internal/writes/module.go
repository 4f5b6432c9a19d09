package writes

import (
	"bytes"
	"encoding/binary"
)

// The numbers of the SPIR-V specification.
const (
	magic       = 0x07230203
	headerWords = 5

	storageFunction = 7

	opLine                   = 8
	opExtInstImport          = 11
	opExtInst                = 12
	opEntryPoint             = 15
	opTypePointer            = 32
	opConstant               = 43
	opConstantNull           = 46
	opFunction               = 54
	opFunctionParameter      = 55
	opFunctionCall           = 57
	opVariable               = 59
	opLoad                   = 61
	opStore                  = 62
	opCopyMemory             = 63
	opCopyMemorySized        = 64
	opAccessChain            = 65
	opInBoundsAccessChain    = 66
	opPtrAccessChain         = 67
	opInBoundsPtrAccessChain = 70
	opCompositeExtract       = 81
	opCopyObject             = 83
	opUConvert               = 113
	opConvertPtrToU          = 117
	opPtrCastToGeneric       = 121
	opGenericCastToPtr       = 122
	opBitcast                = 124
	opSNegate                = 126
	opIAdd                   = 128
	opISub                   = 130
	opUMod                   = 137
	opSelect                 = 169
	opIEqual                 = 170
	opULessThan              = 176
	opSLessThanEqual         = 179
	opShiftRightLogical      = 194
	opBitwiseAnd             = 199
	opNot                    = 200
	opAtomicLoad             = 227
	opAtomicStore            = 228
	opAtomicOr               = 241
	opAtomicXor              = 242
	opPhi                    = 245
	opLoopMerge              = 246
	opLabel                  = 248
	opBranch                 = 249
	opBranchConditional      = 250
	opSwitch                 = 251
	opAtomicFlagTestAndSet   = 318
	opAtomicFlagClear        = 319
	opAtomicFMin             = 5614
	opAtomicFMax             = 5615
	opAtomicFAdd             = 6035

	// These are in OpenCL.std, where all the other numbers in their range store halves.
	clLoadVector                = 171
	clStoreVector               = 172
	clLoadHalf                  = 173
	clLoadHalves                = 174
	clLoadAlignedHalves         = 179
	clStoreAlignedHalvesRounded = 181
)

// instruction is an opcode and its operands. One that has a result starts with
// the result's type and then its ID.
type instruction struct {
	op       uint32
	operands []uint32
}

// module is the part of a SPIR-V module that says where pointers go.
type module struct {
	// code has the instructions of all functions.
	code []instruction
	// kernels has the function of each entry point, and params those of each function.
	kernels map[string]uint32
	params  map[uint32][]uint32
	// pointers has the place in code of each instruction that yields a pointer.
	pointers map[uint32]int
	// arguments has, for a parameter, what the calls of its function pass.
	arguments map[uint32][]uint32
	// jumps has, for a label, the places in code of the branches to it.
	jumps map[uint32][]int
	// constants has the value of each that is a number.
	constants map[uint32]uint64
	// openCL holds the IDs of the instruction set OpenCL.std.
	openCL map[uint32]bool
	// tested holds the addresses, made numbers, that the code only tests.
	tested map[uint32]bool
}

// parse reads a module that package images has accepted, so that each instruction
// has the operands of its opcode. It reports false for the other byte order.
func parse(data []byte) (*module, bool) {
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	if len(words) < headerWords || words[0] != magic {
		return nil, false
	}
	m := &module{
		kernels: map[string]uint32{}, params: map[uint32][]uint32{}, pointers: map[uint32]int{},
		arguments: map[uint32][]uint32{}, jumps: map[uint32][]int{}, constants: map[uint32]uint64{}, openCL: map[uint32]bool{},
	}
	pointerTypes := map[uint32]bool{}
	for rest := words[headerWords:]; len(rest) > 0; {
		length := int(rest[0] >> 16)
		if length == 0 || length > len(rest) {
			return nil, false
		}
		in := instruction{op: rest[0] & 0xffff, operands: rest[1:length]}
		rest = rest[length:]
		switch {
		case in.op == opFunction || len(m.code) > 0:
			m.code = append(m.code, in)
		case in.op == opEntryPoint:
			m.kernels[text(in.operands[2:])] = in.operands[1]
		case in.op == opTypePointer:
			pointerTypes[in.operands[0]] = true
		case in.op == opConstant || in.op == opConstantNull:
			var value [2]uint32
			copy(value[:], in.operands[2:])
			m.constants[in.operands[1]] = uint64(value[0]) | uint64(value[1])<<32
		case in.op == opExtInstImport:
			m.openCL[in.operands[0]] = text(in.operands[1:]) == "OpenCL.std"
		}
	}
	m.indexCode(pointerTypes)
	m.indexCalls()
	m.tested = m.findTested()
	return m, true
}

func (m *module) indexCode(pointerTypes map[uint32]bool) {
	var function uint32
	for at, in := range m.code {
		switch in.op {
		case opFunction:
			function = in.operands[1]
		case opFunctionParameter:
			m.params[function] = append(m.params[function], in.operands[1])
		case opBranch, opBranchConditional, opSwitch:
			// Some operands are no labels. An edge too many only finds more writes.
			for _, label := range in.operands {
				m.jumps[label] = append(m.jumps[label], at)
			}
		}
		if len(in.operands) >= 2 && pointerTypes[in.operands[0]] {
			m.pointers[in.operands[1]] = at
		}
	}
}

func (m *module) indexCalls() {
	for _, in := range m.code {
		if in.op != opFunctionCall {
			continue
		}
		params, passed := m.params[in.operands[2]], in.operands[3:]
		for i := range min(len(params), len(passed)) {
			m.arguments[params[i]] = append(m.arguments[params[i]], passed[i])
		}
	}
}

// isVariable reports whether pointer is a variable of a function, and not an address computed from one.
func (m *module) isVariable(pointer uint32) bool {
	at, ok := m.pointers[pointer]
	return ok && m.code[at].op == opVariable && m.code[at].operands[2] == storageFunction
}

// isBelow reports whether id is a constant that is less than limit.
func (m *module) isBelow(id uint32, limit uint64) bool {
	value, constant := m.constants[id]
	return constant && value < limit
}

// vectorAccess reports whether an instruction is one of OpenCL's loads, or one of its stores, of vectors and halves.
func (m *module) vectorAccess(in instruction) (loads, stores bool) {
	if in.op != opExtInst || !m.openCL[in.operands[2]] {
		return false, false
	}
	switch number := in.operands[3]; number {
	case clLoadVector, clLoadHalf, clLoadHalves, clLoadAlignedHalves:
		return true, false
	default:
		return false, number >= clStoreVector && number <= clStoreAlignedHalvesRounded
	}
}

// text decodes the string that words start with.
func text(words []uint32) string {
	var data []byte
	for _, word := range words {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	name, _, _ := bytes.Cut(data, []byte{0})
	return string(name)
}
