package spirv

// memoryProblem checks variables, and the instructions that go through pointers.
func (c *checker) memoryProblem(in Inst) string {
	if in.Op == OpVariable {
		return c.variableProblem(in)
	}
	result, pointer := c.shape(in.Type), c.Def(in.Args[0]).Type
	if !c.shape(pointer).is(OpTypePointer, 1) {
		return "needs a pointer"
	}
	target := c.shape(c.pointee(pointer))
	switch op := in.Op; {
	case op == opLoad:
		return unless(target.matches(result) && result.isStorable() && validAccess(in.Args[1:]), mistyped)
	case op == opStore:
		return unless(target.matches(c.valueShape(in.Args[1])) && validAccess(in.Args[2:]), mistyped)
	case op == opCopyMemory:
		return unless(c.valueShape(in.Args[1]).is(OpTypePointer, 1) && validAccess(in.Args[2:]), mistyped)
	case op == opCopyMemorySized:
		return unless(c.valueShape(in.Args[1]).is(OpTypePointer, 1) && c.valueShape(in.Args[2]).is(OpTypeInt, 1) &&
			validAccess(in.Args[3:]), mistyped)
	case op == opAccessChain, op == opInBoundsAccessChain:
		return c.chainProblem(in, in.Args[1:])
	case op == opPtrAccessChain, op == opInBoundsPtrAccessChain:
		if !c.isIndex(in.Args[1], result) {
			return mistyped
		}
		return c.chainProblem(in, in.Args[2:])
	case opAtomicExchange <= op && op <= opAtomicXor && len(in.Args) > 3:
		return unless(result.matches(c.valueShape(in.Args[len(in.Args)-1])), mistyped)
	}
	return ""
}

func validAccess(operands []uint32) bool {
	const aligned = 2
	return len(operands) < 2 || operands[0]&aligned == 0 || validAlignment(operands[1])
}

func (c *checker) variableProblem(in Inst) string {
	class, target := in.Args[0], c.shape(c.pointee(in.Type))
	switch {
	case !c.isPointerType(in.Type) || !target.isStorable():
		return "does not suit its type"
	case c.function != 0 && (class != storageFunction || c.shape(in.Type).width != class):
		return "has a storage class that is not for this place"
	case len(in.Args) == 1:
		return ""
	}
	value := c.Def(in.Args[1])
	return unless(value.at == 0 || value.Type != 0 && target.matches(c.shape(value.Type)), "has an initializer of the wrong type")
}

// isIndex takes a vector only in a chain that gives a vector of pointers.
func (c *checker) isIndex(id uint32, result shape) bool {
	index := c.valueShape(id)
	return index.of(OpTypeInt) && (index.lanes == 1 || index.hasLanesOf(result))
}

// chainProblem follows an access chain's indices into its base's target.
func (c *checker) chainProblem(in Inst, indices []uint32) string {
	base := c.Def(in.Args[0]).Type
	t := c.pointee(base)
	if !c.shape(t).isStorable() {
		return mistyped
	}
	for _, id := range indices {
		index, constant := c.Integer(id)
		isStruct := c.Def(t).Op == OpTypeStruct
		isArray := c.Def(t).Op == OpTypeArray
		var count int64
		t, count = c.member(t, index)
		switch {
		case !c.isIndex(id, c.shape(in.Type)), isStruct && c.valueShape(id).width != 32:
			return mistyped
		case count == 0 && !isArray, isStruct && (!constant || count > 0 && index >= uint64(count)):
			return "picks a member that does not exist"
		}
	}
	return unless(c.shape(in.Type).element().matches(c.shape(base)), mistyped)
}
