package decode

// frame is one inlined call of a function.
type frame struct {
	function *function
	caller   *frame
	values   map[uint32][]Reg
	// inRegisters has the variables that need no address.
	inRegisters map[uint32][]Reg
	// phiInputs has, for each phi, the registers that a block fills before it
	// jumps. They are not the phi's own, which another phi may still need.
	phiInputs map[uint32][]Reg
	labelOf   map[uint32]uint32
	// block is the id of the block that is being translated, and next that of
	// the block which follows the current instruction, if one does.
	block, next uint32
	// A return fills returned, and jumps to the label exit.
	returned []Reg
	exit     uint32
}

func newFrame(f *function, caller *frame) *frame {
	return &frame{
		function: f, caller: caller, values: map[uint32][]Reg{},
		inRegisters: map[uint32][]Reg{}, phiInputs: map[uint32][]Reg{}, labelOf: map[uint32]uint32{},
	}
}

// body translates the current frame's function.
func (t *translator) body() {
	body := t.function.body
	for i, in := range body {
		t.next = 0
		if i+1 < len(body) && body[i+1].op == opLabel {
			t.next = body[i+1].args[0]
		}
		if in.op == opLabel {
			t.block = in.args[0]
			t.place(t.label(t.block))
		}
		if t.caller == nil {
			t.followSource(i)
		}
		if in.op != opLabel {
			t.instruction(in)
		}
	}
}

// inline translates a call of target, whose result is id.
func (t *translator) inline(result *dataType, id, target uint32, args []uint32) []Reg {
	callee := t.functions[target]
	if len(callee.blocks) == 0 {
		name, _ := t.linkName(target)
		return t.callDriver(result, id, name, args)
	}
	for f := t.frame; f != nil; f = f.caller {
		if f.function == callee {
			refuse("has a recursive call")
		}
	}
	called := newFrame(callee, t.frame)
	for i, param := range callee.params {
		called.values[param.args[1]] = t.argument(param.args[1], args[i])
	}
	called.returned = t.newRegs(result)
	called.exit = t.newLabel()
	t.frame = called
	t.body()
	t.frame = called.caller
	t.place(called.exit)
	return t.snapshot(called.returned)
}

func (t *translator) newLabel() uint32 {
	t.labels = append(t.labels, 0)
	return uint32(len(t.labels) - 1)
}

// label returns the label of a block of the current frame.
func (t *translator) label(block uint32) uint32 {
	if _, ok := t.labelOf[block]; !ok {
		t.labelOf[block] = t.newLabel()
	}
	return t.labelOf[block]
}

func (t *translator) place(label uint32) { t.labels[label] = uint32(len(t.kernel.Code)) }

func (op Op) jumps() bool { return op == Jump || op == JumpIf || op == JumpUnless }

// link replaces each jump's label with its place.
func (t *translator) link() {
	for i := range t.kernel.Code {
		if in := &t.kernel.Code[i]; in.Op.jumps() {
			in.Arg = t.labels[in.Arg]
		}
	}
}

func (t *translator) endBlock(in instruction) {
	switch in.op {
	case opBranch:
		t.feedPhis(in.args[0])
		t.jump(in.args[0])
	case opBranchConditional:
		t.branch(t.scalar(in.args[0]), in.args[1], in.args[2])
	case opSwitch:
		t.choose(in.args[0], in.args[1], in.args[2:])
	case opUnreachable:
		t.emit(Inst{Op: Unreachable})
	case opReturnValue:
		t.move(t.returned, t.value(in.args[0]))
		t.leave()
	default:
		t.leave()
	}
}

func (t *translator) leave() {
	if t.caller == nil {
		t.emit(Inst{Op: Return})
	} else {
		t.emit(Inst{Op: Jump, Arg: t.exit})
	}
}

func (t *translator) jump(block uint32) {
	if block != t.next {
		t.emit(Inst{Op: Jump, Arg: t.label(block)})
	}
}

func (t *translator) branch(condition Reg, yes, no uint32) {
	t.feedPhis(yes)
	t.feedPhis(no)
	if yes == t.next {
		t.emit(Inst{Op: JumpUnless, A: condition, Arg: t.label(no)})
		return
	}
	t.emit(Inst{Op: JumpIf, A: condition, Arg: t.label(yes)})
	t.jump(no)
}

// choose translates a switch. Each case is a literal of the selector's width, and a block.
func (t *translator) choose(selector, otherwise uint32, cases []uint32) {
	of := t.typeOf(selector)
	for words := (of.size + 3) / 4; len(cases) > 0; cases = cases[words+1:] {
		literal := uint64(cases[0]) | uint64(cases[words-1])<<32
		matches := t.compute(Inst{Op: Equal, A: t.scalar(selector), B: t.constant(literal & of.mask())})
		t.feedPhis(cases[words])
		t.emit(Inst{Op: JumpIf, A: matches, Arg: t.label(cases[words])})
	}
	t.feedPhis(otherwise)
	t.jump(otherwise)
}

// feedPhis gives the phis of a block the values that they take from the current one.
func (t *translator) feedPhis(block uint32) {
	for _, in := range t.function.body[t.function.blocks[block]+1:] {
		if in.op == opLine || in.op == opNoLine || in.op == opExtInst {
			continue // Debug information may stand among the phis.
		}
		if in.op != opPhi {
			return
		}
		for pairs := in.args[2:]; len(pairs) > 0; pairs = pairs[2:] {
			if pairs[1] == t.block {
				t.move(t.phiInput(in.args[1]), t.value(pairs[0]))
			}
		}
	}
}

func (t *translator) phiInput(id uint32) []Reg {
	if t.phiInputs[id] == nil {
		t.phiInputs[id] = t.newRegs(t.typeOf(id))
	}
	return t.phiInputs[id]
}

func (t *translator) needGroupScope(scope uint32) {
	if t.scalarConstant(scope) != scopeWorkgroup {
		refuse("has a barrier or a vote that is not of a whole group")
	}
}

// vote translates OpGroupAny and OpGroupAll.
func (t *translator) vote(op uint32, args []uint32) Reg {
	t.needGroupScope(args[0])
	ballot := t.scalar(args[1])
	if op == opGroupAny {
		return t.compute(Inst{Op: Vote, A: ballot})
	}
	anyAgainst := t.compute(Inst{Op: Vote, A: t.not(ballot)})
	return t.not(anyAgainst)
}

func (t *translator) not(condition Reg) Reg { return t.compute(Inst{Op: Equal, A: condition, B: Zero}) }
