// Package ir is the small typed language between Go and the two emitters.
//
// A kernel is one flat list of instructions, as each work-item runs it, with
// every call inlined. An instruction is also its result, which is used only
// where it dominates. What changes lives in a [Var]. Integers have no sign,
// which is in the operations, and those narrower than 32 bits exist only in memory.
package ir

// Type is that of a value.
type Type uint8

// The types. A pointer's type is its address space.
const (
	Void Type = iota
	Bool
	I32
	I64
	F32
	F64
	Global
	Local
	Private
)

// Bits is the width of a number.
func (t Type) Bits() int {
	if t == I32 || t == F32 {
		return 32
	}
	return 64
}

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// IsPointer reports whether t is an address space.
func (t Type) IsPointer() bool { return t >= Global }

// Op is an operation.
type Op uint8

// The operations. Where an operation has a signed and an unsigned form, Value.Signed picks one.
const (
	Const   Op = iota // Bits; in no list
	Param             // number Bits; in no list
	Address           // of Object
	Builtin           // a Position in Bits/3, along axis Bits%3; an I32
	Get               // Var

	Add
	Sub
	Mul
	Div // by neither 0 nor, if signed, -1
	Rem
	And // also of Bool, as are Or, Xor, Eq and Ne
	Or
	Xor
	Shl // by an I32 below the width
	Shr
	Neg // of a float
	Eq
	Ne // true for NaN, unlike the other comparisons
	Lt
	Le
	Select
	Convert // between numbers, Signed being of the source, or of the result if the source is a float
	Bitcast
	Offset  // a pointer plus an I64 of bytes
	Pointer // to Global memory, from an I64

	Sqrt
	Rsqrt
	Abs
	Floor
	Ceil
	Trunc
	RoundEven
	FMA
	LeadingZeros // of the operand's type, as is OnesCount
	OnesCount

	Load // of Size bytes

	Store     // (pointer, value) of Size bytes
	CopyWide  // (to, from) 16 aligned bytes of Global memory
	AtomicAdd // each returns the old value
	AtomicAnd
	AtomicOr
	AtomicSwap
	AtomicCAS // (pointer, expected, new)
	Set       // Var
	// Barrier waits for the group, and orders its memory. With an operand, it
	// returns whether that was true for any item.
	Barrier
	Mark   // Labels[0] is here
	Jump   // to Labels[0]
	Branch // to Labels[0] if the operand is true, and else to Labels[1]
	Return
)

// IsAtomic reports whether op is an atomic access.
func (op Op) IsAtomic() bool { return op >= AtomicAdd && op <= AtomicCAS }

// Position is something that an item knows about its place.
type Position uint64

// The positions.
const (
	LocalID Position = iota
	GroupID
	GroupSize
	GroupCount
)

// Value is an instruction.
type Value struct {
	Op     Op
	Type   Type
	Args   []*Value
	Bits   uint64
	Signed bool
	Size   int
	// Rounded forbids fusing a product into a sum.
	Rounded bool
	// Fault marks the store that reports a failed check, which orders nothing.
	Fault  bool
	Var    *Var
	Object *Object
	Labels []*Label
	// Max bounds an integer, taken as unsigned.
	Max uint64
}

// Var is a register that can be set.
type Var struct{ Type Type }

// Label is a place in a kernel. A Mark follows only a Jump, Branch or Return.
type Label struct {
	reached bool
	// known is what holds on every way here so far.
	known facts
}

// Object is memory with a static size.
type Object struct {
	// Name is set for Global memory.
	Name        string
	Space       Type
	Size, Align int
	// Data is the start of a Global's first value. The rest is zero.
	Data []byte
	// Exported is set if the host can look it up. Otherwise a Global never changes.
	Exported bool
}

// Kernel is an entry point.
type Kernel struct {
	Name   string
	Params []*Value
	// Group is the only size that it runs with, or zeros.
	Group [3]int
	Code  []*Value
	// Ordered reports that the kernel looks at the result of an atomic. If it
	// does not, it cannot tell in what order they took effect.
	Ordered bool
}

// Module is kernels and the Global objects that they may use.
type Module struct {
	Kernels []*Kernel
	Globals []*Object
}

// UsesFloat64 reports whether k has any F64.
func (k *Kernel) UsesFloat64() bool {
	for _, v := range k.Code {
		if v.Type == F64 {
			return true
		}
		for _, arg := range v.Args {
			if arg.Type == F64 {
				return true
			}
		}
	}
	return false
}

// Objects returns those that k uses, in the order of their first use.
func (k *Kernel) Objects() (objects []*Object) {
	seen := map[*Object]bool{nil: true}
	for _, v := range k.Code {
		if !seen[v.Object] {
			seen[v.Object], objects = true, append(objects, v.Object)
		}
	}
	return objects
}
