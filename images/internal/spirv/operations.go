package spirv

const mistyped = "has operands or a result of the wrong type"

// operationProblem checks the types of an instruction that computes a value
// or touches memory. Those that kernels rarely hold go unchecked.
func (c *checker) operationProblem(in Inst) string {
	result := c.shape(in.Type)
	switch op := in.Op; {
	case op == opUndef:
		return unless(result.isStorable(), mistyped)
	case op == opExtInst:
		return unless(c.openCLCallFits(in), mistyped)
	case OpVariable <= op && op <= opInBoundsPtrAccessChain, opAtomicLoad <= op && op <= opAtomicXor,
		op == opLifetimeStart, op == opLifetimeStop:
		return c.memoryProblem(in)
	case opVectorExtractDynamic <= op && op <= opCopyObject:
		return c.compositeOperationProblem(in)
	case opConvertFToU <= op && op <= opBitcast:
		return unless(conversionFits(op, c.valueShape(in.Args[0]), result), mistyped)
	case opSNegate <= op && op <= opBitCount:
		return unless(c.arithmeticFits(in), mistyped)
	}
	return ""
}

func conversionFits(op uint32, from, to shape) bool {
	between := func(a, b uint32) bool { return from.of(a) && to.of(b) && from.hasLanesOf(to) }
	switch op {
	case opConvertFToU, opConvertFToS:
		return between(OpTypeFloat, OpTypeInt)
	case opConvertSToF, opConvertUToF:
		return between(OpTypeInt, OpTypeFloat)
	case opUConvert, opSConvert, opSatConvertSToU, opSatConvertUToS:
		return between(OpTypeInt, OpTypeInt)
	case opFConvert:
		return between(OpTypeFloat, OpTypeFloat)
	case opConvertPtrToU:
		return between(OpTypePointer, OpTypeInt)
	case opConvertUToPtr:
		return between(OpTypeInt, OpTypePointer)
	case opBitcast:
		if from.op == OpTypePointer && to.op == OpTypePointer {
			return from == to // other instructions change the storage class
		}
		size := func(s shape) uint32 {
			if s.op == OpTypePointer {
				return 64 * s.lanes
			}
			return s.width * s.lanes
		}
		return from.matches(to) || size(from) == size(to) && size(from) != 0
	}
	return between(OpTypePointer, OpTypePointer)
}

func (c *checker) arithmeticFits(in Inst) bool {
	result, a, b := c.shape(in.Type), c.valueShape(in.Args[0]), c.valueShape(in.Args[len(in.Args)-1])
	uniform := func(op uint32) bool { return result.of(op) && a.matches(result) && b.matches(result) }
	compares := func(op uint32) bool {
		return result.of(OpTypeBool) && a.of(op) && a.matches(b) && a.hasLanesOf(result)
	}
	switch op := in.Op; op {
	case opFNegate, opFAdd, opFSub, opFMul, opFDiv, opFRem, opFMod:
		return uniform(OpTypeFloat)
	case opSNegate, opIAdd, opISub, opIMul, opUDiv, opSDiv, opUMod, opSRem, opSMod, opBitReverse,
		opBitwiseOr, opBitwiseXor, opBitwiseAnd, opNot:
		return uniform(OpTypeInt) || uniform(OpTypeBool) // to LLVM, a boolean is an integer
	case opLogicalEqual, opLogicalNotEqual, opLogicalOr, opLogicalAnd, opLogicalNot:
		return uniform(OpTypeBool)
	case opShiftRightLogical, opShiftRightArithmetic, opShiftLeftLogical:
		return result.of(OpTypeInt) && a.matches(result) && b.of(OpTypeInt) && b.hasLanesOf(a) || uniform(OpTypeBool)
	case opBitCount:
		return result.of(OpTypeInt) && a.of(OpTypeInt) && a.hasLanesOf(result)
	case opVectorTimesScalar:
		return result.of(OpTypeFloat) && a.matches(result) && b.matches(a.element())
	case opDot:
		return result.of(OpTypeFloat) && a.matches(b) && result.matches(a.element())
	case opIAddCarry, opISubBorrow, opUMulExtended, opSMulExtended:
		return result.of(OpTypeStruct) && a.of(OpTypeInt) && a.matches(b)
	case opAny, opAll:
		return result.is(OpTypeBool, 1) && a.of(OpTypeBool)
	case opSelect:
		return a.of(OpTypeBool) && (a.lanes == 1 || a.hasLanesOf(result)) &&
			result.matches(b) && result.matches(c.valueShape(in.Args[1]))
	case opMatrixTimesScalar, opVectorTimesMatrix, opMatrixTimesVector, opMatrixTimesMatrix, opOuterProduct:
		return a.unknown() || b.unknown()
	default:
		switch {
		case opIEqual <= op && op <= opSLessThanEqual:
			return compares(OpTypeInt) || compares(OpTypePointer) || compares(OpTypeBool)
		case op <= opFUnordGreaterThanEqual:
			return compares(OpTypeFloat)
		}
	}
	return true
}

// openCLCallFits checks a call of OpenCL's built-in library, whose functions
// are numbered in runs by kind.
func (c *checker) openCLCallFits(in Inst) bool {
	const (
		lastFloat                 = 111 // mathematical, common and geometric
		firstInteger, lastInteger = 141, 170
		firstLoad, lastStore      = 171, 181
		printf                    = 184
		firstUnsigned             = 201
		ilogb, nan                = 33, 46
	)
	result, args := c.shape(in.Type), in.Args[2:]
	first := c.valueShape(args[0])
	switch n := in.Args[1]; {
	case n == ilogb:
		return result.of(OpTypeInt) && first.of(OpTypeFloat)
	case n == nan:
		return result.of(OpTypeFloat) && first.of(OpTypeInt)
	case n <= lastFloat:
		return result.of(OpTypeFloat) && first.element().matches(result.element())
	case firstInteger <= n && n <= lastInteger, n >= firstUnsigned:
		for _, id := range args {
			if !c.valueShape(id).of(OpTypeInt) {
				return false
			}
		}
		return result.of(OpTypeInt)
	case firstLoad <= n && n <= lastStore:
		if result.op == opTypeVoid && len(args) > 2 {
			args = args[1:] // a store has its data first
		}
		return c.valueShape(args[0]).is(OpTypeInt, 1) && c.valueShape(args[1]).is(OpTypePointer, 1)
	case n == printf:
		return result.is(OpTypeInt, 1) && first.is(OpTypePointer, 1)
	}
	return true
}

func (c *checker) compositeOperationProblem(in Inst) string {
	result := c.shape(in.Type)
	arg := func(i int) shape { return c.valueShape(in.Args[i]) }
	switch in.Op {
	case opVectorExtractDynamic:
		return unless(arg(0).lanes != 1 && arg(0).element().matches(result) && arg(1).is(OpTypeInt, 1), mistyped)
	case opVectorInsertDynamic:
		return unless(result.lanes != 1 && arg(0).matches(result) && arg(1).matches(result.element()) &&
			arg(2).is(OpTypeInt, 1), mistyped)
	case opVectorShuffle:
		const undefinedLane = 0xffffffff
		a, b, lanes := arg(0), arg(1), in.Args[2:]
		for _, lane := range lanes {
			if lane != undefinedLane && lane >= a.lanes+b.lanes {
				return "picks a lane that does not exist"
			}
		}
		return unless(result.lanes == uint32(len(lanes)) && c.Def(c.Def(in.Args[0]).Type).Op == OpTypeVector &&
			a.element() == result.element() && b.element() == result.element(), mistyped)
	case opCompositeConstruct:
		if result.lanes == 1 {
			return c.compositeProblem(in)
		}
		lanes := uint32(0)
		for i := range in.Args {
			if !arg(i).element().matches(result.element()) {
				return mistyped
			}
			lanes += arg(i).lanes
		}
		return unless(result.unknown() || lanes == result.lanes, mistyped)
	case opCompositeExtract:
		return c.selectionProblem(in.Args[0], in.Args[1:], result)
	case opCompositeInsert:
		if !arg(1).matches(result) {
			return mistyped
		}
		return c.selectionProblem(in.Args[1], in.Args[2:], arg(0))
	}
	return unless(arg(0).matches(result), mistyped)
}

// selectionProblem checks that indices lead to a member of the wanted shape.
func (c *checker) selectionProblem(composite uint32, indices []uint32, want shape) string {
	t := c.Def(composite).Type
	for _, index := range indices {
		// llvm-spirv reads a fourth lane of three for get_global_size(3).
		inVector := c.Def(t).Op == OpTypeVector
		var count int64
		if t, count = c.member(t, uint64(index)); count >= 0 && int64(index) >= count && !inVector {
			return "picks a member that does not exist"
		}
	}
	return unless(len(indices) > 0 && c.shape(t).matches(want), mistyped)
}
