// Package writes finds the parameters through which a SPIR-V kernel writes.
//
// It starts at the pointer of each store and atomic, and follows it back through
// address arithmetic, calls and variables to the parameters that it may come
// from. It follows the flow of control, but does not evaluate conditions.
package writes

// Shown reports, for each of a kernel's parameters, whether the module has a write
// through it. A pointer that goes where it cannot be followed counts as only read.
// ok is false if the module has no such kernel.
func Shown(spirv []byte, kernel string) (written []bool, ok bool) {
	return find(spirv, kernel, (*module).writtenBy)
}

// Possible is Shown, except that a pointer that cannot be followed counts as
// written. For the output of hoist gen, which uses a variable that holds a pointer
// only in plain loads and stores, every other parameter is proved to be only read.
func Possible(spirv []byte, kernel string) (written []bool, ok bool) {
	return find(spirv, kernel, func(m *module, in instruction) []uint32 {
		return append(m.writtenBy(in), m.lostBy(in)...)
	})
}

// Atomic is Shown for atomic operations alone, loads among them.
func Atomic(spirv []byte, kernel string) (atomic []bool, ok bool) {
	return find(spirv, kernel, func(_ *module, in instruction) []uint32 { return usedAtomicallyBy(in) })
}

// find follows back the pointers that starts picks from each instruction.
func find(spirv []byte, kernel string, starts func(*module, instruction) []uint32) ([]bool, bool) {
	m, ok := parse(spirv)
	if !ok {
		return nil, false
	}
	function, ok := m.kernels[kernel]
	if !ok {
		return nil, false
	}
	s := search{module: m, written: map[uint32]bool{}, searched: map[place]bool{}}
	for _, in := range m.code {
		s.add(starts(m, in)...)
	}
	s.run()
	var written []bool
	for _, param := range m.params[function] {
		written = append(written, s.written[param])
	}
	return written, true
}

// writtenBy returns the pointer that an instruction writes through, if any.
func (m *module) writtenBy(in instruction) []uint32 {
	if _, stores := m.vectorAccess(in); stores {
		return in.operands[6:7] // It follows the value and the index.
	}
	switch {
	case in.op == opStore, in.op == opCopyMemory, in.op == opCopyMemorySized:
		return []uint32{in.operands[0]}
	case in.op == opAtomicLoad:
		return nil
	case in.op == opAtomicOr && m.isBelow(in.operands[5], 1):
		return nil // This is how Go's atomic loads are compiled.
	}
	return usedAtomicallyBy(in)
}

// usedAtomicallyBy returns the pointer of an atomic instruction.
func usedAtomicallyBy(in instruction) []uint32 {
	switch {
	case in.op == opAtomicStore, in.op == opAtomicFlagClear:
		return []uint32{in.operands[0]}
	case in.op >= opAtomicLoad && in.op <= opAtomicXor,
		in.op == opAtomicFlagTestAndSet, in.op == opAtomicFMin, in.op == opAtomicFMax, in.op == opAtomicFAdd:
		return []uint32{in.operands[2]}
	}
	return nil
}

// lostBy returns the operands that an instruction may take where no search finds them.
func (m *module) lostBy(in instruction) []uint32 {
	if from := sources(in); from != nil {
		if _, yieldsPointer := m.pointers[in.operands[1]]; yieldsPointer {
			return nil
		}
		return from
	}
	switch in.op {
	case opStore:
		if m.isVariable(in.operands[0]) {
			return nil
		}
		return in.operands[1:2]
	case opExtInst:
		if loads, stores := m.vectorAccess(in); loads || stores {
			return nil // They move only numbers.
		}
		return in.operands[4:]
	case opLoad, opAtomicLoad, opAtomicOr:
		return nil // They yield only what the pointer points to.
	case opConvertPtrToU:
		if m.tested[in.operands[1]] {
			return nil // This is how hoist gen finds which way to copy, and whether a slice is aligned.
		}
	case opFunction, opFunctionParameter, opVariable, opCompositeExtract, opLine, opLoopMerge:
		return nil // Their operands are no pointers, though a literal may look like one.
	}
	return in.operands
}

// sources returns the operands that an instruction makes a pointer from.
func sources(in instruction) []uint32 {
	switch in.op {
	case opAccessChain, opInBoundsAccessChain, opPtrAccessChain, opInBoundsPtrAccessChain,
		opCopyObject, opPtrCastToGeneric, opGenericCastToPtr, opBitcast:
		return in.operands[2:3]
	case opSelect:
		return in.operands[3:]
	case opPhi:
		return in.operands[2:] // The labels among them are no pointers, and so are passed over.
	}
	return nil
}

// search marks the pointers that a written one may come from.
type search struct {
	*module
	written map[uint32]bool
	// todo holds the written pointers that have not been followed yet.
	todo     []uint32
	searched map[place]bool
}

// place is a variable's value on reaching an instruction.
type place struct {
	variable uint32
	at       int
}

// add marks those of ids that are pointers.
func (s *search) add(ids ...uint32) {
	for _, id := range ids {
		if _, isPointer := s.pointers[id]; isPointer && !s.written[id] {
			s.written[id] = true
			s.todo = append(s.todo, id)
		}
	}
}

func (s *search) run() {
	for len(s.todo) > 0 {
		pointer := s.todo[len(s.todo)-1]
		s.todo = s.todo[:len(s.todo)-1]
		at := s.pointers[pointer]
		switch in := s.code[at]; {
		case in.op == opFunctionParameter:
			s.add(s.arguments[pointer]...)
		case in.op == opLoad && s.isVariable(in.operands[2]):
			s.addValues(in.operands[2], at)
		default:
			s.add(sources(in)...)
		}
	}
}

// addValues marks each pointer that a variable may hold on reaching an instruction.
// Earlier values do not count, so a kernel may read one slice through a variable
// and then write another.
func (s *search) addValues(variable uint32, at int) {
	todo := []int{at}
	for len(todo) > 0 {
		from := place{variable, todo[len(todo)-1]}
		todo = todo[:len(todo)-1]
		if s.searched[from] {
			continue
		}
		s.searched[from] = true
		if in := s.storeOrLabelBefore(from); in.op == opStore {
			s.add(in.operands[1])
		} else {
			todo = append(todo, s.jumps[in.operands[0]]...)
		}
	}
}

// storeOrLabelBefore returns the last store to the variable within the block, or else the block's label.
func (s *search) storeOrLabelBefore(p place) instruction {
	for at := p.at - 1; at > 0; at-- {
		in := s.code[at]
		if in.op == opLabel || in.op == opStore && in.operands[0] == p.variable {
			return in
		}
	}
	return s.code[0] // No jump leads to a function, so the search ends here.
}
