// Package decode turns the kernels of a SPIR-V module into compact code for a
// register machine, which package interp runs.
//
// Every call is inlined, and every composite value is split into its scalars.
// A register holds one scalar: an integer extended with zeros, a bool as 0 or 1,
// the bits of a float, or a pointer as [PointerTo] describes.
//
// The module has passed the checks of package images, so its form is trusted.
// What it asks for may still be more than this package knows, and is then refused.
package decode

import "github.com/hoist-gpu/hoist/kernels/kerneltest/internal/race"

// Kernel is the code of one entry point.
type Kernel struct {
	Name string
	Code []Inst
	// Registers has the first value of every register, constants included.
	Registers []uint64
	// Live has, for each place in Code where an item can be resumed, the
	// registers that it may still read. Those places are the targets of backward
	// jumps, and the instructions that follow a Pause, a Barrier, a Vote or a Shuffle.
	Live [][]Reg

	Params []Param
	// Objects lists all that a pointer can point into. The first is what null points to.
	Objects []Object
	// ItemBytes is the size of an item's own objects, and GroupBytes that of the
	// objects of a group, without its arguments.
	ItemBytes, GroupBytes int

	// SubgroupSize is the number of consecutive items in a sub-group. A group's last one may have fewer.
	SubgroupSize int

	// Instructions refer to these by their Arg.
	Sites       []Site
	Funcs       []Func
	Atomics     []Atomic
	Assumptions []Assumption

	// Mapped reports that the module has a source map, and so came from Go.
	Mapped bool
}

// Reg is the number of a register.
type Reg uint32

// The registers that tell an item its place. Each but Zero and Rank is the first of three, one for each axis.
const (
	Zero       Reg = 0
	Rank       Reg = 1 // the item's number in its group
	LocalID    Reg = 2
	GlobalID   Reg = 5
	GroupID    Reg = 8
	GroupSize  Reg = 11
	GroupCount Reg = 14
	GlobalSize Reg = 17
	GridOffset Reg = 20 // always zero
	firstFree  Reg = 23
)

// Inst is one instruction. It reads A, B and C, and writes Dst. Those that it does not use are Zero.
type Inst struct {
	Op Op
	// Spare is the number of bits by which an integer operand is narrower than a register.
	Spare uint8
	// Size is the number of bytes that a Load or Store moves.
	Size uint8
	// Aligned is set if the address of a Load or Store must be a multiple of its size.
	Aligned      bool
	Dst, A, B, C Reg
	Arg          uint32
}

// Op is an operation.
type Op uint8

// The operations. Those that are frequent have a number of their own, and the rest are a Call.
const (
	Move Op = iota
	Select
	Add
	Sub
	Mul
	And
	Or
	Xor
	ShiftLeft
	ShiftRight
	ShiftRightSigned
	Extend // A's sign fills the register
	Equal
	NotEqual
	Less
	LessEqual
	LessSigned
	LessEqualSigned
	Add32
	Sub32
	Mul32
	Add64
	Sub64
	Mul64
	Call // Funcs[Arg](A, B, C)

	Index       // the pointer A, moved on by B elements of Arg bytes
	ToAddress   // the device's address of the pointer A
	FromAddress // the pointer for the address A
	Load        // from A, at Sites[Arg]
	Store       // B to A, at Sites[Arg]
	Copy        // C bytes from B to A, at Sites[Arg]
	Update      // Atomics[Arg] on A, with the operands B and C
	Assume      // Assumptions[Arg] holds if A does; B and C are its operands

	Jump       // to Arg
	JumpIf     // to Arg, if A
	JumpUnless // to Arg, unless A
	Pause      // lets the other items and groups run first
	Barrier
	Vote    // whether A holds for any item of the group; it orders no memory
	Shuffle // the A of lane B of the sub-group, at Sites[Arg]; it orders no memory
	Return
	Unreachable
)

// Func computes a register from up to three others.
type Func func(a, b, c uint64) uint64

// Site is a place in the Go source.
type Site struct {
	// Stack has a line such as "sum.go:12", and one for each call that led
	// there. It is empty if the module does not tell.
	Stack string
	// Group is set where items act for their group.
	Group bool
}

// Atomic describes an atomic access.
type Atomic struct {
	Site uint32
	Size int
	// Next returns the new value from the old one and the operands. It is nil for a load.
	Next Func
	// Compares is set if nothing is stored unless the old value is the second operand.
	Compares bool
	// Overwrites is set if the old value matters to nobody.
	Overwrites bool
	// Order is what it does for other accesses, and FailureOrder is that if its comparison fails.
	Order, FailureOrder race.Order
}

// Assumption is a check that an unchecked kernel leaves out.
type Assumption struct {
	Site   uint32
	Reason string
	// Form is for report.Operands.
	Form uint32
}

// Param says where an argument goes.
type Param struct {
	// Object is the index of what a pointer points to, or zero for a value.
	Object int
	Parts  []Part
}

// Part is one scalar of a value that is an argument.
type Part struct {
	Reg          Reg
	Offset, Size int
}

// Object is memory that a kernel can name.
type Object struct {
	Class Class
	// Name is that of a variable or a parameter, or else a phrase.
	Name string
	// Element is the size of its elements, or zero if it has none that are known.
	Element int
	// Hidden marks what the compiler has added for its reports.
	Hidden bool
	// Size is that of a variable.
	Size int
	// At is the offset of an ItemVariable in the item's memory, or the index of a
	// ModuleVariable in the module's Globals.
	At int
}

// Class says where an Object lives.
type Class uint8

// The classes.
const (
	Nowhere Class = iota
	BufferArgument
	GroupArgument
	ModuleVariable
	GroupVariable
	ItemVariable
)

// offsetBits leaves so much room between two objects that only an index of
// trillions could lead from one into the other.
const offsetBits = 44

// MaxObjects is how many objects pointers can tell apart.
const MaxObjects = 1 << (63 - offsetBits)

// PointerTo returns the pointer to the start of an object. Adding a number of
// bytes to it, which may be negative, gives a pointer that still names the object.
func PointerTo(object int) uint64 { return uint64(object) << offsetBits }

// Split returns the object that a pointer names, and its distance from the start of that.
func Split(pointer uint64) (object, offset int) {
	object = int((pointer + 1<<(offsetBits-1)) >> offsetBits)
	return object, int(pointer - PointerTo(object))
}
