package images

import (
	"math"
	"math/bits"

	"github.com/hoist-gpu/hoist/images/internal/spirv"
)

const (
	// maxTypeNodes bounds a type written out as a tree. Types share their
	// parts, so a few hundred bytes could otherwise make a walk that never ends.
	maxTypeNodes = 1024
	// maxTypeSize keeps sums of sizes from overflowing.
	maxTypeSize = min(1<<40, math.MaxInt/4)
)

// A spirvType is a Type with its size as a tree.
type spirvType struct {
	*Type
	nodes int
}

// typeOf returns a type that has been read. One that lies ahead is a pointer
// announced by OpTypeForwardPointer; leaving its target out breaks the cycle.
func (r *spirvReader) typeOf(id uint32) spirvType {
	if t, ok := r.types[id]; ok {
		return t
	}
	if op := r.Def(id).Op; op == spirv.OpTypePointer || op == spirv.OpTypeUntypedPointerKHR {
		return spirvType{pointerType(Pointer), 1}
	}
	return opaqueSPIRVType()
}

func opaqueSPIRVType() spirvType { return spirvType{opaqueType(), 1} }

func (r *spirvReader) readType(in spirv.Inst) {
	t := spirvType{nodes: 1}
	switch in.Op {
	case spirv.OpTypeBool:
		t.Type = scalarType(Int, 1)
	case spirv.OpTypeInt:
		t.Type = scalarType(Int, ceilPowerOfTwo(int(in.Args[0]+7)/8))
	case spirv.OpTypeFloat:
		t.Type = scalarType(Float, ceilPowerOfTwo(int(in.Args[0]+7)/8))
		r.image.Float64 = r.image.Float64 || t.Size == 8
	case spirv.OpTypeVector:
		lanes := int(in.Args[1])
		if t = arrayOf(r.typeOf(in.Args[0]), uint64(lanes)); t.Kind == Array {
			t.Size = t.Elem.Size * ceilPowerOfTwo(lanes)
			t.Align = t.Size
		}
	case spirv.OpTypeArray:
		length, ok := r.Integer(in.Args[1])
		if t = arrayOf(r.typeOf(in.Args[0]), length); !ok {
			t = opaqueSPIRVType() // a specialization constant decides the size
		}
	case spirv.OpTypeStruct:
		t = r.structOf(in.Args, r.notes[in.ID].packed)
	case spirv.OpTypePointer, spirv.OpTypeUntypedPointerKHR:
		t = r.pointerTo(in.Args[0], in.Args[1:])
	default:
		return
	}
	if t.nodes > maxTypeNodes {
		t = spirvType{&Type{Kind: Bits, Size: t.Size, Align: t.Align}, 1}
	}
	r.types[in.ID] = t
}

func arrayOf(elem spirvType, length uint64) spirvType {
	if elem.Kind == Opaque || length > uint64(maxTypeSize/max(elem.Size, 1)) {
		return opaqueSPIRVType()
	}
	n := int(length)
	return spirvType{&Type{Kind: Array, Size: n * elem.Size, Align: elem.Align, Elem: elem.Type, Len: n}, elem.nodes + 1}
}

// structOf lays members out as C does.
func (r *spirvReader) structOf(members []uint32, packed bool) spirvType {
	t := spirvType{&Type{Kind: Struct, Align: 1, Fields: make([]Field, len(members))}, 1}
	for i, id := range members {
		member := r.typeOf(id)
		if !packed {
			t.Size, t.Align = alignUp(t.Size, member.Align), max(t.Align, member.Align)
		}
		t.Fields[i] = Field{Offset: t.Size, Type: member.Type}
		t.Size += member.Size
		t.nodes += member.nodes
		if member.Kind == Opaque || t.Size > maxTypeSize {
			return opaqueSPIRVType()
		}
	}
	t.Size = alignUp(t.Size, t.Align)
	return t
}

func (r *spirvReader) pointerTo(class uint32, target []uint32) spirvType {
	t := spirvType{pointerType(Pointer), 1}
	if class == spirv.Workgroup {
		t.Kind = Local
	}
	if len(target) > 0 {
		if elem := r.typeOf(target[0]); elem.Kind != Opaque && elem.nodes < maxTypeNodes {
			t.Elem, t.nodes = elem.Type, elem.nodes+1
		}
	}
	return t
}

func (r *spirvReader) paramType(param spirv.Inst) *Type {
	notes, declared := r.notes[param.ID], r.Def(param.Type)
	switch {
	case !notes.byValue:
		return r.withPointee(r.typeOf(param.Type).Type, param.ID)
	case declared.Op != spirv.OpTypePointer:
		return opaqueType() // an untyped pointer does not tell the size
	}
	t := *r.typeOf(declared.Args[1]).Type
	if t.Kind != Opaque && notes.align != 0 && t.Size%int(notes.align) == 0 {
		t.Align = max(t.Align, int(notes.align))
	}
	return &t
}

// withPointee gives a pointer to bytes, or to nothing, the element that the code
// uses it for. Clang declares bytes wherever it has made an index a byte offset.
func (r *spirvReader) withPointee(declared *Type, param uint32) *Type {
	isPointer := declared.Kind == Pointer || declared.Kind == Local
	if !isPointer || declared.Elem != nil && !isBytes(declared.Elem) {
		return declared
	}
	if r.pointees == nil {
		r.pointees = r.FindPointees()
	}
	id, ok := r.pointees.Of(param)
	used := r.typeOf(id)
	if !ok || used.Kind == Opaque || used.nodes >= maxTypeNodes {
		return declared
	}
	// The elements may lie at any offset, so they tell nothing of the pointer's alignment.
	elem := *used.Type
	elem.Align = 1
	pointer := *declared
	pointer.Elem = &elem
	return &pointer
}

// isBytes reports whether t is a byte, or an array of them. A vector of bytes,
// which is more aligned, is what the source declared.
func isBytes(t *Type) bool {
	for t.Kind == Array && t.Align == 1 {
		t = t.Elem
	}
	return t.Kind == Int && t.Size == 1
}

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
