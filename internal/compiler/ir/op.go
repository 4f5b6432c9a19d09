package ir

// Op is an operation.
type Op uint8

// The operations. Where an operation has a signed and an unsigned form, Value.Signed picks one.
const (
	Const   Op = iota // Bits; in no list
	Param             // number Bits; in no list
	Address           // of Object; in no list
	Builtin           // a Position in Bits/3, along axis Bits%3; an I32
	Get               // Var
	Phi               // one operand for each way to its block; only inside the optimizer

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
	Below   // whether a pointer has a lower address than another of its space
	View    // the same pointer, as the start of a string

	Sqrt
	Rsqrt
	Reciprocal // of an F32 whose square is normal, to a few units in the last place
	Abs
	Floor
	Ceil
	Trunc
	RoundEven
	FMA
	LeadingZeros // of the operand's type, as is OnesCount
	OnesCount
	MulHigh   // the upper half of an unsigned product
	AddCarry  // (x, y, carry), where the carry is 0 or 1
	SubBorrow // (x, y, borrow), likewise
	Carry     // the 0 or 1 that an AddCarry or a SubBorrow passes on
	Dot4      // (x, y, sum): the sum plus the products of four bytes
	FromHalf  // an F32 from the bits of a half
	ToHalf    // the bits of the nearest half

	// These are of F32s, are approximate, and may flush subnormals.
	QuickDiv
	QuickSqrt
	QuickExp2
	QuickLog2
	QuickSin
	QuickCos

	// These are among the items of a run of [Lanes] ranks, and order no memory.
	// All the group's items must reach them together.
	Shuffle // (I32, lane): the value of a lane that exists
	Ballot  // a bit for each lane in which the Bool is true
	Match   // a bit for each lane that has the same integer

	Load     // of Size bytes
	Store    // (pointer, value) of Size bytes
	CopyWide // (to, from) 16 aligned bytes of Global memory
	// LoadWide takes (pointer, witness) and StoreWide (pointer, witness, values...), for
	// Bits numbers of Size bytes each. The pointer is aligned for them all if the
	// witness, another pointer, is. A null witness stands for one that is.
	LoadWide
	StoreWide
	Part // number Bits of a LoadWide
	Poll // an I32 that others may write meanwhile, read anew each time
	AtomicLoad
	AtomicStore
	AtomicAdd // of floats too; each from here on returns the old value
	AtomicMin
	AtomicMax
	AtomicAnd
	AtomicOr
	AtomicSwap
	AtomicCAS // (pointer, expected, new)

	// Assume stands for a check that is left out. It takes what must be true, and
	// may take the two I64s that were compared. Only a checking device looks at it.
	Assume
	// Declare takes the Address of a variable that starts here, as zero. The optimizer removes it.
	Declare
	Set // Var
	// Barrier waits for the group, and orders its memory. With an operand, it
	// returns whether that was true for any item.
	Barrier
	Mark   // Labels[0] is here
	Jump   // to Labels[0]
	Branch // to Labels[0] if the operand is true, and else to Labels[1]
	Return

	operationCount
)

// Lanes is the number of items that exchange values in one instruction.
const Lanes = 32

// Property is a set of things that are true of an operation.
type Property uint16

// The properties.
const (
	// Pure operations give a result that depends on their operands alone.
	Pure Property = 1 << iota
	// Removable operations need not run if nothing uses what they give.
	Removable
	// Commutes is set if the operands of the integer form can change places.
	Commutes
	// Narrows is set if the F32 form gives what the F64 form does, once that is rounded.
	Narrows
	// Reads and Writes are of the memory that the first operand points into.
	Reads
	Writes
	Atomic
	// Exchanges is set if the result depends on other items' operands.
	Exchanges
	// Controls is set for operations on variables, labels and the group.
	Controls
	// Leaves is set if the next instruction does not follow.
	Leaves

	arithmetic = Pure | Removable
	update     = Reads | Writes | Atomic
)

var operations = [operationCount]struct {
	name       string
	properties Property
}{
	Const:   {"Const", arithmetic},
	Param:   {"Param", arithmetic},
	Address: {"Address", arithmetic},
	Builtin: {"Builtin", Removable},
	Get:     {"Get", Removable},
	Phi:     {"Phi", Removable},

	Add:     {"Add", arithmetic | Commutes},
	Sub:     {"Sub", arithmetic},
	Mul:     {"Mul", arithmetic | Commutes},
	Div:     {"Div", arithmetic},
	Rem:     {"Rem", arithmetic},
	And:     {"And", arithmetic | Commutes},
	Or:      {"Or", arithmetic | Commutes},
	Xor:     {"Xor", arithmetic | Commutes},
	Shl:     {"Shl", arithmetic},
	Shr:     {"Shr", arithmetic},
	Neg:     {"Neg", arithmetic},
	Eq:      {"Eq", arithmetic | Commutes},
	Ne:      {"Ne", arithmetic | Commutes},
	Lt:      {"Lt", arithmetic},
	Le:      {"Le", arithmetic},
	Select:  {"Select", arithmetic},
	Convert: {"Convert", arithmetic},
	Bitcast: {"Bitcast", arithmetic},
	Offset:  {"Offset", arithmetic},
	Pointer: {"Pointer", arithmetic},
	Below:   {"Below", arithmetic},
	View:    {"View", arithmetic},

	Sqrt:         {"Sqrt", arithmetic | Narrows},
	Rsqrt:        {"Rsqrt", arithmetic},
	Reciprocal:   {"Reciprocal", arithmetic},
	Abs:          {"Abs", arithmetic | Narrows},
	Floor:        {"Floor", arithmetic | Narrows},
	Ceil:         {"Ceil", arithmetic | Narrows},
	Trunc:        {"Trunc", arithmetic | Narrows},
	RoundEven:    {"RoundEven", arithmetic | Narrows},
	FMA:          {"FMA", arithmetic},
	LeadingZeros: {"LeadingZeros", arithmetic},
	OnesCount:    {"OnesCount", arithmetic},
	MulHigh:      {"MulHigh", arithmetic},
	AddCarry:     {"AddCarry", arithmetic},
	SubBorrow:    {"SubBorrow", arithmetic},
	Carry:        {"Carry", arithmetic},
	Dot4:         {"Dot4", arithmetic},
	FromHalf:     {"FromHalf", arithmetic},
	ToHalf:       {"ToHalf", arithmetic},

	QuickDiv:  {"QuickDiv", arithmetic},
	QuickSqrt: {"QuickSqrt", arithmetic},
	QuickExp2: {"QuickExp2", arithmetic},
	QuickLog2: {"QuickLog2", arithmetic},
	QuickSin:  {"QuickSin", arithmetic},
	QuickCos:  {"QuickCos", arithmetic},

	Shuffle: {"Shuffle", Exchanges | Removable},
	Ballot:  {"Ballot", Exchanges | Removable},
	Match:   {"Match", Exchanges | Removable},

	Load:        {"Load", Reads | Removable},
	Store:       {"Store", Writes},
	CopyWide:    {"CopyWide", Reads | Writes},
	LoadWide:    {"LoadWide", Reads | Removable},
	StoreWide:   {"StoreWide", Writes},
	Part:        {"Part", arithmetic},
	Poll:        {"Poll", Reads},
	AtomicLoad:  {"AtomicLoad", Reads | Atomic},
	AtomicStore: {"AtomicStore", Writes | Atomic},
	AtomicAdd:   {"AtomicAdd", update},
	AtomicMin:   {"AtomicMin", update},
	AtomicMax:   {"AtomicMax", update},
	AtomicAnd:   {"AtomicAnd", update},
	AtomicOr:    {"AtomicOr", update},
	AtomicSwap:  {"AtomicSwap", update},
	AtomicCAS:   {"AtomicCAS", update},

	Assume:  {"Assume", 0},
	Declare: {"Declare", 0},
	Set:     {"Set", Controls | Removable},
	Barrier: {"Barrier", Controls},
	Mark:    {"Mark", Controls},
	Jump:    {"Jump", Controls | Leaves},
	Branch:  {"Branch", Controls | Leaves},
	Return:  {"Return", Controls | Leaves},
}

// Has reports whether op has any of the properties.
func (op Op) Has(p Property) bool { return operations[op].properties&p != 0 }

func (op Op) String() string { return operations[op].name }
