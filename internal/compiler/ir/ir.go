// Package ir is the small typed language between Go and the two emitters.
//
// A kernel is a list of instructions, as each work-item runs it, with every call
// inlined. Runs of the list form a tree of [Region]s: loops, branches and item
// loops. An instruction is also its result, which is used only where it dominates.
// What changes lives in a [Var]. Integers have no sign, which is in the
// operations, and those narrower than 32 bits exist only in memory.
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
	// Order is that of an atomic.
	Order Order
	// Run is set for a Load or a Store that is one of several which Go makes as one.
	Run *Run
	// Rounded forbids fusing a product into a sum. It is set on either.
	Rounded bool
	// Constant is set for a load from memory that nothing changes while the kernel runs.
	Constant bool
	// ReadOnly is set for a Param whose memory nothing changes while the kernel runs.
	ReadOnly bool
	Var      *Var
	Object   *Object
	Labels   []*Label
	// Max bounds an integer, taken as unsigned.
	Max uint64
	// Region is the innermost one around the instruction.
	Region *Region
	// Origin is set for an access to memory, an Assume and a View.
	Origin *Origin
}

// Order says what an atomic orders besides itself.
type Order uint8

// The orders, as in C++.
const (
	Relaxed Order = iota
	Acquire
	Release
	Sequential
)

// Run is neighbouring numbers of one size that one instruction could move.
type Run struct{ Count int }

// Origin is the Go source of an instruction.
type Origin struct {
	// Stack has a line for the place, and one for each call that led there.
	Stack string
	// Reason and Form are those of an Assume's check, as package report has them.
	Reason string
	Form   uint32
}

// Name is how Go source knows some memory.
type Name struct {
	// Text is a variable's name, or a phrase. It is empty for what the compiler has added.
	Text string
	// Element is the size of an array's or a slice's elements, or else zero.
	Element int
}

// Var is a register that can be set.
type Var struct {
	Type Type
	// Region is where it was declared.
	Region *Region
	// PerItem is set if it is declared outside item loops, and yet differs among the items.
	PerItem bool
}

// Label is a place in a kernel. A Mark follows only a Jump, Branch or Return.
type Label struct {
	reached bool
	// known is what holds on every way here so far.
	known facts
}

// Object is memory with a static size.
type Object struct {
	// Symbol is set for Global memory.
	Symbol      string
	Name        Name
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
	// Names has those of the Params that point to a slice's elements.
	Names map[*Value]Name
	// Lengths has the Param that counts those elements.
	Lengths map[*Value]*Value
	// Group is the only size that it runs with, or zeros.
	Group [3]int
	Code  []*Value
	// Registers bounds those of an item, unless it is 0.
	Registers int
	// Passed has the Local objects that a launch provides, since an image cannot declare so much.
	Passed []*Object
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
		for _, arg := range v.Args {
			if !seen[arg.Object] {
				seen[arg.Object] = true
				objects = append(objects, arg.Object)
			}
		}
	}
	return objects
}

// marks returns the position of each label in the code.
func (k *Kernel) marks() map[*Label]int {
	marks := map[*Label]int{}
	for i, v := range k.Code {
		if v.Op == Mark {
			marks[v.Labels[0]] = i
		}
	}
	return marks
}
