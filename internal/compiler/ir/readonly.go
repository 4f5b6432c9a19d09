package ir

// Change is an instruction that may change Global memory.
type Change struct {
	By *Value
	// Of has the Params, Addresses and Pointers that its pointer may start from.
	Of []*Value
}

// GlobalChanges lists those of the kernel's own code, in order. An atomic load is none.
func (k *Kernel) GlobalChanges() (changes []Change) {
	sources := k.pointerSources()
	for _, v := range k.Code {
		isLoad := v.Op == AtomicOr && v.Args[1].Is(0)
		if v.Op.Has(Writes) && !isLoad && v.Args[0].Type == Global && !v.Region.In(Failure|Print) {
			changes = append(changes, Change{v, sources.roots(v.Args[0])})
		}
	}
	return changes
}
