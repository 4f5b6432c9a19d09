package spirv

import "strings"

// uses collects what a checked module does with its pointers.
//
// Two kinds of id stand for more than themselves: a function for what it
// returns, and a function's variable for whatever is stored in it.
type uses struct {
	*Module
	// types has what an access of each type would claim. Other types hold anything.
	types map[uint32]claim
	// imports has the names of the functions that have no body here.
	imports  map[uint32]string
	params   map[uint32][]Inst
	function uint32

	claims   map[uint32]claim
	sources  map[uint32][]uint32 // the ids that each id may be made from
	accesses []access
	integers integers
}

// An access moves value to or from memory. Whether it proves its claim depends
// on what the rest of the code does with the value.
type access struct {
	pointer, value uint32
	claim          claim
}

func newUses(m *Module) *uses {
	return &uses{
		Module: m, types: map[uint32]claim{}, imports: map[uint32]string{}, params: map[uint32][]Inst{},
		claims: map[uint32]claim{}, sources: map[uint32][]uint32{}, integers: newIntegers(m),
	}
}

func (u *uses) read(in Inst) {
	switch {
	case in.Op == OpDecorate:
		if in.Args[1] == LinkageAttributes && in.Args[len(in.Args)-1] == Import {
			u.imports[in.Args[0]] = String(in.Args[2:])
		}
	case in.Op == OpEntryPoint:
		for _, param := range u.paramsOf(in.Args[1]) {
			u.integers.mark(param.ID, computed) // It is declared as a number.
		}
	case in.isType():
		u.readType(in)
	case in.Op == OpFunction:
		u.function = in.ID
	case u.function == 0:
	case in.syntax == nil:
		u.lose(in.Args...)
	case !u.isRemark(in):
		u.readCode(in)
	}
}

func (u *uses) readType(in Inst) {
	switch in.Op {
	case OpTypeInt, OpTypeFloat:
		u.types[in.ID] = claim{op: in.Op, width: in.Args[0], elem: in.ID, whole: in.ID}
	case OpTypeStruct:
		u.types[in.ID] = claim{op: in.Op, elem: in.ID, whole: in.ID, proven: true}
	case OpTypeVector, OpTypeArray:
		c, ok := u.types[in.Args[0]]
		if !ok {
			return
		}
		if in.Op == OpTypeVector {
			c.whole = in.ID
		}
		u.types[in.ID] = c
	}
}

func (u *uses) readCode(in Inst) {
	args := in.Args
	switch op := in.Op; op {
	case opLoad:
		u.load(in)
	case opStore:
		u.store(in)
	case opAccessChain, opInBoundsAccessChain, opPtrAccessChain, opInBoundsPtrAccessChain:
		u.chain(in, u.target(args[0]), args[0], args[1:])
	case opUntypedAccessChainKHR, opUntypedInBoundsAccessChainKHR, opUntypedPtrAccessChainKHR, opUntypedInBoundsPtrAccessChainKHR:
		u.chain(in, args[0], args[1], args[2:])
	case opBitcast, opPtrCastToGeneric, opGenericCastToPtr, opGenericCastToPtrExplicit, opConvertPtrToU:
		u.cast(in)
	case opCopyObject:
		u.move(args[0], in.ID)
	case opSelect:
		u.move(args[1], in.ID)
		u.move(args[2], in.ID)
	case opPhi:
		for i := 0; i < len(args); i += 2 {
			u.move(args[i], in.ID)
		}
	case opFunctionCall:
		u.call(in)
	case opReturnValue:
		u.move(args[0], u.function)
	case opExtInst:
		u.builtin(in)
	case opAtomicStore:
		u.access(args[0], args[3], u.Def(args[3]).Type)
		u.lose(args[3])
	case opGroupAsyncCopy:
		u.access(args[1], 0, u.target(args[1]))
		u.access(args[2], 0, u.target(args[2]))
	case opPtrEqual, opPtrNotEqual, opPtrDiff, opLifetimeStart, opLifetimeStop:
		// They reach no memory.
	default:
		u.readOther(in)
	}
}

func (u *uses) readOther(in Inst) {
	switch op := in.Op; {
	case opAtomicLoad <= op && op <= opAtomicXor, op == opAtomicFAddEXT, op == opAtomicFMinEXT, op == opAtomicFMaxEXT:
		u.atomic(in, in.Args[0], in.Args[3:], op >= opAtomicIIncrement)
	case opIEqual <= op && op <= opSLessThanEqual:
		// Before SPIR-V 1.4, pointers are compared as integers. That loses none.
		u.integers.operation(in, in.Args)
	default:
		operands := u.operands(in)
		u.integers.operation(in, operands)
		u.lose(operands...)
	}
}

// operands returns the ids among an instruction's operands.
func (u *uses) operands(in Inst) (ids []uint32) {
	// The checks have read the same operands without an error.
	_ = u.readOperands(in, func(id uint32, _ operandKind) error {
		ids = append(ids, id)
		return nil
	})
	return ids
}

func (u *uses) load(in Inst) {
	if variable := u.variable(in.Args[0]); variable != 0 {
		u.sources[in.ID] = append(u.sources[in.ID], variable)
		u.integers.join(variable, in.ID)
		return
	}
	if pointer := u.Def(u.Def(in.Args[0]).Type); len(pointer.Args) > 0 && pointer.Args[0] == storageInput {
		u.integers.mark(in.ID, computed) // It is a built-in, such as the item's index.
		return
	}
	u.access(in.Args[0], in.ID, in.Type)
	u.checkAlignment(in.Args[0], in.ID, in.Args[1:])
}

func (u *uses) store(in Inst) {
	pointer, value := in.Args[0], in.Args[1]
	if variable := u.variable(pointer); variable != 0 {
		u.move(value, variable)
		return
	}
	u.access(pointer, value, u.Def(value).Type)
	u.checkAlignment(pointer, value, in.Args[2:])
	u.lose(value)
}

// checkAlignment notices an integer that is wider than its memory's alignment,
// which is how an optimiser moves several smaller things at once.
func (u *uses) checkAlignment(pointer, value uint32, memoryOperands []uint32) {
	const aligned = 2
	if len(memoryOperands) < 2 || memoryOperands[0]&aligned == 0 {
		return
	}
	if c := u.types[u.Def(value).Type]; c.op == OpTypeInt && memoryOperands[1] < c.width/8 {
		u.integers.mark(value, reinterpreted)
		u.lose(pointer)
	}
}

// access records that a value of a type is read or written. The value is zero if it has no id.
func (u *uses) access(pointer, value, typeID uint32) {
	c, ok := u.types[typeID]
	if !ok || c.isBytes() || u.variable(pointer) != 0 {
		u.lose(pointer)
		return
	}
	u.accesses = append(u.accesses, access{pointer, value, c})
}

// chain reads address arithmetic in steps of a type. Steps of bytes say nothing.
func (u *uses) chain(in Inst, step, base uint32, indices []uint32) {
	for _, index := range indices {
		u.integers.mark(index, computed)
	}
	u.lose(indices...)
	c, ok := u.types[step]
	switch {
	case !ok || u.variable(base) != 0:
		u.lose(base)
	case c.isBytes():
		u.derive(base, in.ID)
	case c.op == OpTypeStruct && entersElement(in.Op, len(indices)):
		// What is done with a field says nothing more about the struct.
		u.claims[base] = u.claims[base].and(c)
	default:
		u.derive(base, in.ID)
		u.claims[in.ID] = u.claims[in.ID].and(c)
	}
}

// entersElement reports whether an access chain leads to a part of an element.
// The first index of a pointer's chain only steps over whole ones.
func entersElement(op uint32, indices int) bool {
	switch op {
	case opPtrAccessChain, opInBoundsPtrAccessChain, opUntypedPtrAccessChainKHR, opUntypedInBoundsPtrAccessChainKHR:
		return indices > 1
	}
	return indices > 0
}

func (u *uses) cast(in Inst) {
	if u.variable(in.ID) != 0 {
		return // Each use of the result counts as one of the variable.
	}
	u.derive(in.Args[0], in.ID)
	if _, isNumber := u.types[in.Type]; isNumber && in.Op == opBitcast {
		u.integers.mark(in.Args[0], reinterpreted)
		u.integers.mark(in.ID, reinterpreted)
	}
}

func (u *uses) call(in Inst) {
	callee, args := in.Args[0], in.Args[1:]
	name, imported := u.imports[callee]
	if !imported {
		params := u.paramsOf(callee)
		for i := range min(len(params), len(args)) {
			u.move(args[i], params[i].ID)
		}
		u.move(callee, in.ID)
		return
	}
	// Clang leaves some atomics to the driver, and may declare those with bytes too.
	base, mangled := unmangle(name)
	operation, isAtomic := strings.CutPrefix(base, "atomic_")
	if !isAtomic {
		operation, isAtomic = strings.CutPrefix(base, "atom_")
	}
	if mangled && isAtomic && len(args) > 0 {
		moves := strings.HasSuffix(operation, "xchg") || strings.HasPrefix(operation, "exchange") || strings.HasPrefix(operation, "load")
		u.atomic(in, args[0], args[1:], !moves)
		return
	}
	if IsBuiltin(name) {
		u.integers.compute(in.ID, args)
	}
	u.lose(args...)
}

// atomic reads an operation whose result is what the memory held.
func (u *uses) atomic(in Inst, pointer uint32, operands []uint32, computes bool) {
	u.access(pointer, in.ID, in.Type)
	for _, operand := range operands {
		// Constants may be orders and scopes, which are not the memory's values.
		if !u.Def(operand).isConstant() {
			u.integers.join(operand, in.ID)
		}
	}
	if computes {
		u.integers.mark(in.ID, computed)
	}
	u.lose(operands...)
}

// builtin reads a function of OpenCL C. Those that take a pointer, such as vloadn
// and sincos, read or write what it is declared to point to.
func (u *uses) builtin(in Inst) {
	function, operands := in.Args[1], u.operands(in)
	if function == openCLPrefetch {
		return
	}
	// vstoren has no result, and takes its value first.
	value := in.ID
	if u.Def(in.Type).Op == opTypeVoid && len(operands) > 0 {
		value = operands[0]
	}
	takesPointer := false
	for _, operand := range operands {
		if target := u.target(operand); target != 0 && function != openCLPrintf {
			takesPointer = true
			u.access(operand, value, target)
		} else {
			u.lose(operand)
		}
	}
	if !takesPointer {
		u.integers.compute(in.ID, operands)
	}
}

// move records that to may have the very value of from.
func (u *uses) move(from, to uint32) {
	u.derive(from, to)
	u.integers.join(from, to)
}

// derive records that, if to is an address, it may be in the same memory as from.
func (u *uses) derive(from, to uint32) {
	if u.variable(from) != 0 {
		u.lose(from) // What the variable holds can now be reached by another way.
		return
	}
	u.sources[to] = append(u.sources[to], from)
}

// lose records that ids, if they are addresses, go where they cannot be followed.
func (u *uses) lose(ids ...uint32) {
	for _, id := range ids {
		if variable := u.variable(id); variable != 0 {
			id = variable
		}
		u.claims[id] = anything
	}
}

// variable returns the function's variable whose address is id, or zero.
func (u *uses) variable(id uint32) uint32 {
	const maxCasts = 4 // This bounds the work. One more cast loses the variable.
	for range maxCasts + 1 {
		switch in := u.Def(id); {
		case in.isVariable() && in.Args[0] == storageFunction:
			return id
		case in.Op == opBitcast, in.Op == opPtrCastToGeneric:
			id = in.Args[0]
		default:
			return 0
		}
	}
	return 0
}

// target returns the type that a value is declared to point to, or zero.
func (u *uses) target(id uint32) uint32 {
	if t := u.Def(u.Def(id).Type); t.Op == OpTypePointer {
		return t.Args[1]
	}
	return 0
}

func (u *uses) paramsOf(function uint32) []Inst {
	params, ok := u.params[function]
	if !ok {
		params = u.Params(u.Def(function))
		u.params[function] = params
	}
	return params
}
