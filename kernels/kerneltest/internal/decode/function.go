package decode

type function struct {
	// body starts with the OpFunction.
	body   []instruction
	params []instruction
	// blocks has the index in body of each label.
	blocks map[uint32]int
	// types has the type of each result.
	types map[uint32]*dataType
	// used reports whether the result of an atomic or a call is the operand of any instruction.
	used map[uint32]bool
}

// addFunction takes the function that code starts with, and returns its length.
func (m *Module) addFunction(code []instruction) int {
	f := &function{blocks: map[uint32]int{}, types: map[uint32]*dataType{}}
	for i, in := range code {
		switch {
		case in.op == opFunctionEnd:
			f.body = code[:i]
			f.used = m.findUsed(f)
			m.functions[code[0].args[1]] = f
			return i + 1
		case in.op == opLabel:
			f.blocks[in.args[0]] = i
		case len(in.args) >= 2 && m.types[in.args[0]] != nil:
			// Only an instruction with a result starts with a type.
			f.types[in.args[1]] = m.types[in.args[0]]
		}
		if in.op == opFunctionParameter {
			f.params = append(f.params, in)
		}
	}
	panic("a function has no end")
}

// findUsed returns what becomes f.used.
func (m *Module) findUsed(f *function) map[uint32]bool {
	used := map[uint32]bool{}
	for _, in := range f.body {
		if atomicUpdates[in.op] != nil && in.op != opAtomicStore || in.op == opFunctionCall {
			used[in.args[1]] = false
		}
	}
	for _, in := range f.body {
		for _, id := range m.operandsOf(in) {
			if _, wanted := used[id]; wanted {
				used[id] = true
			}
		}
	}
	return used
}

// operandsOf returns the ids that an instruction uses. It knows the literals in
// those that the compiler of Go kernels writes. In others, one may pass for an id.
func (m *Module) operandsOf(in instruction) []uint32 {
	switch {
	case in.op == opStore:
		return in.args[:2]
	case in.op == opLoad || in.op == opCompositeExtract:
		return in.args[2:3]
	case in.op == opVariable:
		return in.args[3:]
	case in.op == opExtInst:
		return in.args[4:]
	case len(in.args) >= 2 && m.types[in.args[0]] != nil:
		return in.args[2:]
	}
	return in.args
}
