package decode

// load translates a load of the given type.
func (t *translator) load(of *dataType, from uint32) []Reg {
	if regs := t.inRegisters[from]; regs != nil {
		return t.snapshot(regs)
	}
	if operands, ok := t.decorated(from, decorationBuiltIn); ok {
		return t.builtin(from, operands[0], of)
	}
	return t.loadAt(of, t.scalar(from))
}

func (t *translator) builtin(id, number uint32, of *dataType) (regs []Reg) {
	if f := subgroupBuiltins[number]; f != nil {
		return []Reg{t.subgroupBuiltin(f)}
	}
	first, ok := builtins[number]
	if !ok {
		name, _ := t.linkName(id)
		refuse("reads the built-in variable %d (%s)", number, name)
	}
	for axis := range min(of.scalars, 3) {
		regs = append(regs, first+Reg(axis))
	}
	return regs
}

func (t *translator) loadAt(of *dataType, from Reg) (regs []Reg) {
	for _, leaf := range of.leaves() {
		bits := t.compute(Inst{Op: Load, Size: uint8(leaf.size), A: t.offset(from, leaf.offset), Arg: t.source.site})
		regs = append(regs, t.fromMemory(leaf.dataType, bits))
	}
	return regs
}

// fromMemory returns the value of a scalar whose bytes have been loaded.
func (t *translator) fromMemory(of *dataType, bits Reg) Reg {
	switch of.kind {
	case pointer:
		return t.compute(Inst{Op: FromAddress, A: bits})
	case boolean:
		return t.compute(Inst{Op: NotEqual, A: bits, B: Zero})
	}
	return bits
}

// toMemory returns the bytes that stand for a scalar in memory.
func (t *translator) toMemory(of *dataType, value Reg) Reg {
	if of.kind == pointer {
		return t.compute(Inst{Op: ToAddress, A: value})
	}
	return value
}

func (t *translator) store(to uint32, value []Reg) {
	if regs := t.inRegisters[to]; regs != nil {
		t.move(regs, value)
		return
	}
	t.storeAt(t.typeOf(to).elem, t.scalar(to), value)
}

func (t *translator) storeAt(of *dataType, to Reg, value []Reg) {
	for i, leaf := range of.leaves() {
		bits := t.toMemory(leaf.dataType, value[i])
		t.emit(Inst{Op: Store, Size: uint8(leaf.size), A: t.offset(to, leaf.offset), B: bits, Arg: t.source.site})
	}
}

func (t *translator) copyMemory(in instruction) {
	size := t.constant(uint64(t.typeOf(in.args[0]).elem.size))
	if in.op == opCopyMemorySized {
		size = t.scalar(in.args[2])
	}
	t.emit(Inst{Op: Copy, A: t.scalar(in.args[0]), B: t.scalar(in.args[1]), C: size, Arg: t.source.site})
}

// offset returns a pointer that is moved on by a number of bytes.
func (t *translator) offset(base Reg, bytes int) Reg {
	if bytes == 0 {
		return base
	}
	if start, ok := t.known(base); ok {
		return t.constant(start + uint64(bytes))
	}
	return t.compute(Inst{Op: Add, A: base, B: t.constant(uint64(bytes))})
}

// index returns a pointer that is moved on by a signed number of elements.
func (t *translator) index(base Reg, count uint32, stride int) Reg {
	spare, reg := t.typeOf(count).spare(), t.scalar(count)
	if n, ok := t.known(reg); ok {
		return t.offset(base, int(signed(n, spare))*stride)
	}
	return t.compute(Inst{Op: Index, Spare: spare, A: base, B: reg, Arg: uint32(stride)})
}

// descend returns a pointer to the part of a composite that a path of indices leads to.
func (t *translator) descend(base Reg, composite *dataType, path []uint32) Reg {
	for _, i := range path {
		if composite.kind == structure {
			f := composite.fields[t.scalarConstant(i)]
			base = t.offset(base, f.offset)
			composite = f.dataType
		} else {
			composite = composite.elem
			base = t.index(base, i, composite.size)
		}
	}
	return base
}
