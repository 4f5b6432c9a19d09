package spirv

import "encoding/binary"

// A shape is what the checks need to know of a type. The zero shape belongs
// to a type that they do not know, and matches anything.
type shape struct {
	op    uint32 // of the type, or of a vector's element
	lanes uint32 // 1 unless it is a vector
	width uint32 // of a number in bits; the storage class of a pointer
	// identity is shared by arrays, structs and the like that are declared
	// more than once with the same parts.
	identity uint32
}

func (s shape) unknown() bool { return s == shape{} }

func (s shape) of(op uint32) bool { return s.unknown() || s.op == op }

func (s shape) is(op, lanes uint32) bool { return s.unknown() || s.op == op && s.lanes == lanes }

func (s shape) matches(t shape) bool { return s == t || s.unknown() || t.unknown() }

func (s shape) hasLanesOf(t shape) bool { return s.lanes == t.lanes || s.unknown() || t.unknown() }

func (s shape) element() shape {
	s.lanes = min(s.lanes, 1)
	return s
}

func (s shape) isStorable() bool { return s.op != opTypeVoid && s.op != opTypeFunction }

func (c *checker) shape(typeID uint32) shape { return c.shapes[typeID] }

func (c *checker) valueShape(id uint32) shape { return c.shapes[c.Def(id).Type] }

// pointee returns the type that a pointer type points to, or zero.
func (c *checker) pointee(typeID uint32) uint32 {
	if t := c.Def(typeID); t.Op == OpTypePointer {
		return t.Args[1]
	}
	return 0
}

// typeProblem checks a type declaration, and records its shape.
func (c *checker) typeProblem(in Inst) string {
	s := shape{op: in.Op, lanes: 1}
	var parts []uint32
	switch in.Op {
	case OpTypeInt, OpTypeFloat:
		s.width = in.Args[0]
		usual := s.width == 16 || s.width == 32 || s.width == 64 || s.width == 8 && in.Op == OpTypeInt
		if !usual && (!c.extended || s.width == 0 || s.width > 4096) || in.Op == OpTypeInt && in.Args[1] > 1 {
			return "declares an impossible number"
		}
	case OpTypeVector:
		parts, s = in.Args[:1], c.shape(in.Args[0])
		lanes := in.Args[1]
		scalar := s.is(OpTypeInt, 1) || s.is(OpTypeFloat, 1) || s.is(OpTypeBool, 1) || s.is(OpTypePointer, 1)
		if !scalar || lanes == 0 || lanes > 1<<16 || lanes > 64 && !c.extended {
			return "declares an impossible vector"
		}
		if !s.unknown() {
			s.lanes = lanes
		}
	case OpTypeArray:
		parts = in.Args[:1]
		if !c.Def(in.Args[1]).isConstant() || !c.valueShape(in.Args[1]).is(OpTypeInt, 1) {
			return "has a length that is not an integer constant"
		}
		length, _ := c.Integer(in.Args[1])
		s.identity = c.identify(in.Op, length, parts)
	case OpTypeStruct, opTypeFunction:
		parts = in.Args
		s.identity = c.identify(in.Op, 0, parts)
	case OpTypePointer, OpTypeUntypedPointerKHR:
		parts, s.op, s.width = in.Args[1:], OpTypePointer, in.Args[0]
		if !isKernelStorage(s.width) {
			return "has a storage class that is not for kernels"
		}
	case opTypeForwardPointer:
		if !c.isPointerType(in.Args[0]) || c.Def(in.Args[0]).Args[0] != in.Args[1] {
			return "announces no such pointer"
		}
		c.shapes[in.Args[0]] = shape{op: OpTypePointer, lanes: 1, width: in.Args[1]}
		return ""
	case OpTypeImage, OpTypeSampledImage:
		parts = in.Args[:1]
		if in.Op == OpTypeSampledImage && !c.shape(in.Args[0]).of(OpTypeImage) {
			return "samples something other than an image"
		}
	case opTypeMatrix:
		return "is not for kernels"
	default:
		if in.Op >= firstVendorValue {
			return ""
		}
	}
	c.shapes[in.ID] = s
	for i, part := range parts {
		if t := c.Def(part); t.at != 0 && !t.isType() {
			return "is made of something other than a type"
		}
		held := in.Op == OpTypeArray || in.Op == OpTypeStruct || in.Op == opTypeFunction && i > 0
		if held && !c.shape(part).isStorable() {
			return "holds a type that has no values"
		}
	}
	return ""
}

func isKernelStorage(class uint32) bool {
	return class <= storageInput || Workgroup <= class && class <= storageGeneric || class >= firstVendorValue
}

// identify gives equal numbers to aggregates with parts of equal shape.
func (c *checker) identify(op uint32, length uint64, parts []uint32) uint32 {
	key := binary.LittleEndian.AppendUint64([]byte{byte(op)}, length)
	for _, part := range parts {
		s := c.shape(part)
		for _, n := range [...]uint32{s.op, s.lanes, s.width, s.identity} {
			key = binary.AppendUvarint(key, uint64(n))
		}
	}
	id, ok := c.shapeIDs[string(key)]
	if !ok {
		id = uint32(len(c.shapeIDs) + 1)
		c.shapeIDs[string(key)] = id
	}
	return id
}

// member returns the type of one member of a composite type, and how many
// members it has. The count is negative if it is not known.
func (c *checker) member(typeID uint32, index uint64) (memberType uint32, count int64) {
	switch t := c.Def(typeID); {
	case t.Op == OpTypeVector:
		return t.Args[0], int64(t.Args[1])
	case t.Op == OpTypeArray:
		if length, ok := c.Integer(t.Args[1]); ok {
			return t.Args[0], int64(length)
		}
		return t.Args[0], -1
	case t.Op == OpTypeStruct && index < uint64(len(t.Args)):
		return t.Args[index], int64(len(t.Args))
	case t.Op == OpTypeStruct && !c.continued(t):
		return 0, int64(len(t.Args))
	case t.Op == OpTypeStruct, c.shape(typeID).unknown():
		return 0, -1
	}
	return 0, 0
}

// continued reports whether an instruction is so long that an extension may
// carry it on in the next one.
func (c *checker) continued(in Inst) bool { return c.extended && in.end-in.at == 0xffff }

func (c *checker) constantProblem(in Inst) string {
	const wrongType = "does not suit its type"
	s := c.shape(in.Type)
	switch in.Op {
	case opConstantTrue, opConstantFalse, OpSpecConstantTrue, OpSpecConstantFalse:
		return unless(s.is(OpTypeBool, 1), wrongType)
	case opConstant, OpSpecConstant:
		number := s.is(OpTypeInt, 1) || s.is(OpTypeFloat, 1)
		return unless(number && (s.unknown() || uint32(len(in.Args)) == (s.width+31)/32), wrongType)
	case opConstantNull:
		return unless(s.isStorable(), wrongType)
	case opConstantComposite, opSpecConstantComposite:
		return c.compositeProblem(in)
	case opSpecConstantOp:
		in.Op, in.Args = in.Args[0], in.Args[1:]
		return c.operationProblem(in)
	}
	return ""
}

func (c *checker) compositeProblem(in Inst) string {
	for i, id := range in.Args {
		t, count := c.member(in.Type, uint64(i))
		if count >= 0 && count != int64(len(in.Args)) && !c.continued(in) {
			return "has the wrong number of members"
		}
		if part := c.Def(id); part.at != 0 && part.Type == 0 || !c.shape(t).matches(c.valueShape(id)) {
			return "has a member of the wrong type"
		}
	}
	if _, count := c.member(in.Type, 0); len(in.Args) == 0 && (count > 0 || c.shape(in.Type).identity == 0) {
		return "has no members"
	}
	return ""
}
