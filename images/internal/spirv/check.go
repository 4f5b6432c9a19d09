package spirv

// A checker makes the second pass, when every id has its definition. It goes
// in order, so a type is checked before any instruction relies on its shape.
type checker struct {
	*Module
	position
	in       Inst
	promised map[uint32]bool // pointer types that are declared ahead
	imported map[uint32]bool
	kernels  map[string]bool
	shapes   map[uint32]shape
	shapeIDs map[string]uint32
	flow     flow
}

func (m *Module) checkInstructions() error {
	c := &checker{
		Module: m, promised: map[uint32]bool{}, imported: map[uint32]bool{}, kernels: map[string]bool{},
		shapes: map[uint32]shape{}, shapeIDs: map[string]uint32{}, flow: flow{entries: map[uint32]bool{}},
	}
	visit := c.checkReference
	for c.in = range m.All() {
		in := c.in
		if in.syntax == nil {
			continue
		}
		if in.Op == opTypeForwardPointer {
			c.promised[in.Args[0]] = true
		}
		if in.syntax.hasType {
			if err := c.checkResultType(); err != nil {
				return err
			}
		}
		if err := m.readOperands(in, visit); err != nil {
			return err
		}
		if err := c.checkMeaning(); err != nil {
			return err
		}
		if err := m.advance(&c.position, in); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkResultType() error {
	t := c.Def(c.in.Type)
	if t.at == 0 && c.open || t.isType() && (t.at < c.in.at || c.promised[t.ID]) {
		return nil
	}
	return c.in.errorf("has the result type %d, which is not a type declared before it", c.in.Type)
}

// checkReference checks that the current instruction may refer to id.
func (c *checker) checkReference(id uint32, kind operandKind) error {
	in, d := c.in, c.definition(id)
	if d.at == 0 {
		if c.open && id != 0 && id < c.bound() {
			return nil
		}
		return in.errorf("refers to the undefined id %d", id)
	}
	if s, outside := moduleSection(in); outside && s < declarations || c.isRemark(in) {
		return nil
	}
	target := c.instAt(d.at)
	switch {
	case d.function != 0 && d.function != c.function:
		return in.errorf("refers to the id %d, which belongs to another function", id)
	case d.at >= in.at && !c.mayFollow(target, d):
		return in.errorf("refers to the id %d before its definition", id)
	case kind == scopeOperand && !c.valueShape(id).is(OpTypeInt, 1):
		return in.errorf("needs an integer for its scope or semantics")
	case c.block != 0 && !c.mayUse(target):
		return in.errorf("cannot use the id %d, which is an %s", id, target.syntax.name)
	}
	if d.block != 0 && d.block != c.block && target.Op != opLabel && in.Op != opPhi {
		c.flow.uses = append(c.flow.uses, use{at: in.at, defined: d.block, used: c.block})
	}
	return nil
}

// mayFollow reports whether target may be defined after the current instruction.
func (c *checker) mayFollow(target Inst, d definition) bool {
	switch {
	case c.function != 0:
		// llvm-spirv writes blocks before their dominators.
		return d.block != c.block || c.in.Op == opPhi
	case c.in.isType():
		return c.promised[target.ID] && (c.in.Op == opTypeForwardPointer || target.at != c.in.at)
	}
	return (target.isVariable() || target.Op == OpFunction) && target.at != c.in.at
}

// mayUse reports whether target can be an operand of the current instruction,
// which is inside a block.
func (c *checker) mayUse(target Inst) bool {
	switch op := c.in.Op; {
	case op >= firstVendorValue, target.Op >= firstVendorValue:
		return true
	case target.Op == opLabel:
		return opPhi <= op && op <= opSwitch
	case target.Op == OpFunction:
		return op == opFunctionCall || opEnqueueKernel <= op && op <= opGetKernelPreferredWorkGroupSizeMultiple ||
			op == opGetKernelLocalSizeForSubgroupCount || op == opGetKernelMaxNumSubgroups
	}
	return target.Type != 0 && c.shape(target.Type).op != opTypeVoid
}

// checkMeaning checks that the operands suit the instruction.
func (c *checker) checkMeaning() error {
	in := c.in
	var problem string
	switch s, outside := moduleSection(in); {
	case outside && s < declarations:
		problem = c.preambleProblem(in)
	case in.isType():
		problem = c.typeProblem(in)
	case in.isConstant():
		problem = c.constantProblem(in)
	case in.Op == opLine:
		problem = unless(c.Def(in.Args[0]).Op == opString, "names no file")
	case c.isRemark(in):
		problem = c.debugProblem(in)
	default:
		if problem = c.flowProblem(in); problem == "" {
			problem = c.operationProblem(in)
		}
	}
	if problem != "" {
		return in.errorf("%s", problem)
	}
	if in.Op == opFunctionEnd {
		return c.checkGraph()
	}
	return nil
}

// unless returns the problem unless all is well.
func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}
