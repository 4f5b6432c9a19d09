package ir

// Retry changes a float atomically, by a loop that compares and swaps its bits.
// It orders nothing, stores nothing if they would not change, and returns the old value.
func (b *Builder) Retry(addr *Value, t Type, origin *Origin, next func(old *Value) *Value) *Value {
	bits := I32
	if t == F64 {
		bits = I64
	}
	access := func(op Op, operands ...*Value) *Value {
		return b.Emit(&Value{Op: op, Type: bits, Args: append([]*Value{addr}, operands...), Size: t.Bits() / 8, Origin: origin})
	}
	seen := b.NewVar(bits)
	b.Set(seen, access(AtomicLoad))
	b.Loop(func(top *Label) {
		old := b.Get(seen)
		wanted := b.Bitcast(next(b.Bitcast(old, t)), bits)
		b.If(b.Compare(Ne, wanted, old, false), func() {
			found := access(AtomicCAS, old, wanted)
			b.Set(seen, found)
			b.If(b.Compare(Ne, found, old, false), func() { b.Jump(top) })
		})
	})
	return b.Bitcast(b.Get(seen), t)
}

// RetryAdd is Retry for a sum.
func (b *Builder) RetryAdd(addr, addend *Value, origin *Origin) *Value {
	return b.Retry(addr, addend.Type, origin, func(old *Value) *Value {
		return b.Emit(&Value{Op: Add, Type: old.Type, Args: []*Value{old, addend}, Rounded: true})
	})
}
