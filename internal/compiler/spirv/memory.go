package spirv

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// pointerTo casts the first operand of an access.
func (w *writer) pointerTo(stored uint32, v *ir.Value, p uint32) uint32 {
	if v.Size == 1 {
		return p
	}
	return w.compute(opBitcast, w.pointer(storage[v.Args[0].Type], stored), p)
}

func (w *writer) access(v *ir.Value, args []uint32) uint32 {
	t := v.Type
	if v.Op == ir.Store {
		t = v.Args[1].Type
	}
	stored, narrow := w.typeOf(t), v.Size < 4
	if narrow {
		stored = w.integer(v.Size)
	}
	p := w.pointerTo(stored, v, args[0])
	switch v.Op {
	case ir.Poll:
		return w.compute(opLoad, stored, p, accessVolatile|accessAligned, uint32(v.Size))
	case ir.Load:
		loaded := w.compute(opLoad, stored, p, accessAligned, uint32(v.Size))
		if narrow {
			return w.compute(conversion(false, false, v.Signed), w.typeOf(t), loaded)
		}
		return loaded
	}
	if narrow {
		args[1] = w.compute(opUConvert, stored, args[1])
	}
	w.code.add(opStore, p, args[1], accessAligned, uint32(v.Size))
	return 0
}

func (w *writer) atomic(v *ir.Value, args []uint32) uint32 {
	if v.Size == 8 {
		w.need(capInt64Atomics)
	}
	stored, op := w.integer(v.Size), atomics[v.Op].unsigned
	if v.Signed {
		op = atomics[v.Op].signed
	}
	p, scope, order := w.pointerTo(stored, v, args[0]), w.word(scopeDevice), w.word(semantics[v.Order])
	if v.Args[0].Type == ir.Local {
		scope = w.word(scopeWorkgroup)
	}
	switch v.Op {
	case ir.AtomicLoad:
		return w.compute(op, stored, p, scope, order)
	case ir.AtomicStore:
		w.code.add(op, p, scope, order, args[1])
		return 0
	case ir.AtomicCAS:
		return w.compute(op, stored, p, scope, order, order, args[2], args[1])
	}
	return w.compute(op, stored, p, scope, order, args[1])
}

// wideAccess moves a vector of integers. It needs only their own alignment, as
// Intel's GPUs do, so the witness is not looked at.
func (w *writer) wideAccess(v *ir.Value, args []uint32) uint32 {
	count, element := uint32(v.Bits), w.integer(v.Size)
	if count > 4 {
		w.need(capVector16)
	}
	vector := w.intern(opTypeVector, 0, element, count)
	p, first := w.pointerTo(element, v, args[0]), w.operand(ir.Int(0))
	if v.Op == ir.LoadWide {
		return w.compute(opExtInst, vector, w.openCL, loadVector, first, p, count)
	}
	// The compiler in Intel's driver 24.35 crashes on an OpCompositeConstruct of computed values.
	all, parts := w.intern(opConstantNull, vector), args[2:]
	for i, part := range v.Args[2:] {
		switch {
		case part.Type.IsFloat():
			parts[i] = w.compute(opBitcast, element, parts[i])
		case v.Size < 4:
			parts[i] = w.compute(opUConvert, element, parts[i])
		}
		all = w.compute(opCompositeInsert, vector, parts[i], all, uint32(i))
	}
	return w.compute(opExtInst, w.typeOf(ir.Void), w.openCL, storeVector, all, first, p)
}

func (w *writer) part(v *ir.Value, vector uint32) uint32 {
	size := v.Args[0].Size
	part := w.compute(opCompositeExtract, w.integer(size), vector, uint32(v.Bits))
	switch {
	case v.Type.IsFloat():
		return w.compute(opBitcast, w.typeOf(v.Type), part)
	case size < 4:
		return w.compute(conversion(false, false, v.Signed), w.typeOf(v.Type), part)
	}
	return part
}

// copyWide moves a vector, which a driver makes one load and one store of.
func (w *writer) copyWide(to, from uint32) {
	const words, wordSize = 4, 4
	vector := w.intern(opTypeVector, 0, w.integer(wordSize), words)
	pointer := w.pointer(storageCrossWorkgroup, vector)
	from = w.compute(opBitcast, pointer, from)
	to = w.compute(opBitcast, pointer, to)
	loaded := w.compute(opLoad, vector, from, accessAligned, words*wordSize)
	w.code.add(opStore, to, loaded, accessAligned, words*wordSize)
}
