package spirv

// A flow collects the control flow of the current function. Blocks go by the
// offset of their label.
type flow struct {
	entries map[uint32]bool // the module's kernels

	signature []uint32 // the result type, then the parameter types
	params    int
	blocks    []uint32
	edges     []edge
	phis      []phi
	uses      []use
	pastPhis  bool // the block has had another kind of instruction

	inDebugScope bool
}

type edge struct{ from, to uint32 }

type phi struct{ at, block uint32 }

// A use is an instruction's need for a value from another block.
type use struct{ at, defined, used uint32 }

// flowProblem checks functions, calls and branches.
func (c *checker) flowProblem(in Inst) string {
	f := &c.flow
	afterOthers := f.pastPhis
	f.pastPhis = in.Op != opLabel && in.Op != opPhi
	switch in.Op {
	case OpFunction:
		t := c.Def(in.Args[1])
		*f = flow{entries: f.entries, signature: t.Args, blocks: f.blocks[:0], edges: f.edges[:0], phis: f.phis[:0], uses: f.uses[:0]}
		return unless(t.Op == opTypeFunction && c.shape(t.Args[0]).matches(c.shape(in.Type)), "does not suit its type")
	case OpFunctionParameter:
		f.params++
		return unless(f.params < len(f.signature) && c.shape(f.signature[f.params]).matches(c.shape(in.Type)),
			"does not suit its function's type")
	case opFunctionEnd:
		id := c.instAt(c.function).ID
		if len(f.blocks) == 0 && (f.entries[id] || !c.imported[id]) {
			return "ends a function that has no body and is not imported"
		}
		return unless(f.params+1 == len(f.signature), "ends a function with too few parameters")
	case opFunctionCall:
		return c.callProblem(in)
	case opLabel:
		f.blocks = append(f.blocks, in.at)
	case opPhi:
		f.phis = append(f.phis, phi{in.at, c.block})
		return unless(!afterOthers, "is not at the start of its block")
	case opReturn:
		return unless(c.shape(f.signature[0]).op == opTypeVoid, "returns no value")
	case opReturnValue:
		return unless(c.shape(f.signature[0]).matches(c.valueShape(in.Args[0])), mistyped)
	case opLoopMerge:
		return unless(c.isLabel(in.Args[0]) && c.isLabel(in.Args[1]), "names no block")
	case opSelectionMerge:
		return unless(c.isLabel(in.Args[0]), "names no block")
	case opBranch, opBranchConditional, opSwitch:
		return c.branchProblem(in)
	}
	return ""
}

func (c *checker) callProblem(in Inst) string {
	callee := c.Def(in.Args[0])
	if callee.Op != OpFunction {
		return "names no function"
	}
	t := c.Def(callee.Args[1])
	if t.Op != opTypeFunction || len(t.Args) != len(in.Args) {
		return "has the wrong number of arguments"
	}
	for i := 1; i < len(in.Args); i++ {
		if !c.shape(t.Args[i]).matches(c.valueShape(in.Args[i])) {
			return mistyped
		}
	}
	return unless(c.shape(t.Args[0]).matches(c.shape(in.Type)), mistyped)
}

func (c *checker) isLabel(id uint32) bool {
	return c.Def(id).Op == opLabel && c.definition(id).function == c.function
}

func (c *checker) branchProblem(in Inst) string {
	ok := true
	branch := func(label uint32) {
		to := c.definition(label).at
		ok = ok && c.isLabel(label) && to != c.flow.blocks[0]
		c.flow.edges = append(c.flow.edges, edge{c.block, to})
	}
	switch selector := c.valueShape(in.Args[0]); in.Op {
	case opBranch:
		branch(in.Args[0])
	case opBranchConditional:
		if c.isLabel(in.Args[0]) || !selector.is(OpTypeBool, 1) || len(in.Args) != 3 && len(in.Args) != 5 {
			return mistyped
		}
		branch(in.Args[1])
		branch(in.Args[2])
	case opSwitch:
		stride := int(selector.width+31)/32 + 1
		if selector.op != OpTypeInt || selector.lanes != 1 || (len(in.Args)-2)%stride != 0 {
			return mistyped
		}
		for i := 1; i < len(in.Args); i += stride {
			branch(in.Args[i])
		}
	}
	return unless(ok, "leads to no block that it may enter")
}

// checkGraph checks, at the end of a function, that every value reaches the
// instructions that use it.
func (c *checker) checkGraph() error {
	f := &c.flow
	if len(f.blocks) < 2 && len(f.phis) == 0 {
		return nil
	}
	g := newGraph(f.blocks, f.edges)
	for _, p := range f.phis {
		in := c.instAt(p.at)
		if problem := c.phiProblem(in, p.block, g); problem != "" {
			return in.errorf("%s", problem)
		}
	}
	for _, u := range f.uses {
		if !g.dominates(u.defined, u.used) {
			return c.instAt(u.at).errorf("uses a value that is not computed on every path to it")
		}
	}
	return nil
}

func (c *checker) phiProblem(in Inst, block uint32, g *graph) string {
	const wrongBlocks = "does not list the blocks that lead to it"
	listed := map[uint32]bool{}
	for i := 0; i < len(in.Args); i += 2 {
		value, from := in.Args[i], c.definition(in.Args[i+1]).at
		switch defined := c.definition(value).block; {
		case !g.edges[edge{from, block}]:
			return wrongBlocks
		case c.isLabel(value) || !c.valueShape(value).matches(c.shape(in.Type)):
			return mistyped
		case defined != 0 && !g.dominates(defined, from):
			return "uses a value that is not computed on every path to it"
		}
		listed[from] = true
	}
	return unless(len(listed) == len(g.nodes[g.index[block]].predecessors), wrongBlocks)
}
