package decode

// DefaultSubgroupSize is for a kernel that requires no size.
const DefaultSubgroupSize = 32

func (m *Module) subgroupSize(kernel string) int {
	size, required := m.subgroupSizes[m.entries[kernel]]
	if !required {
		return DefaultSubgroupSize
	}
	if size < 1 || size > 64 {
		refuse("requires sub-groups of %d items", size)
	}
	return size
}

// shuffle translates one component of a shuffle. The operands are a value and a lane.
func (t *translator) shuffle(operands []Reg) Reg {
	return t.compute(Inst{Op: Shuffle, A: operands[0], B: operands[1], Arg: t.source.site})
}

// subgroupBuiltins computes the built-in variables of sub-groups, by their numbers,
// from an item's rank, the number of items in its group, and the size of a full sub-group.
var subgroupBuiltins = map[uint32]Func{
	36: func(rank, items, size uint64) uint64 { return min(size, items-rank/size*size) }, // SubgroupSize
	37: func(_, _, size uint64) uint64 { return size },                                   // SubgroupMaxSize
	38: countSubgroups,                                                                   // NumSubgroups
	39: countSubgroups,                                                                   // NumEnqueuedSubgroups
	40: func(rank, _, size uint64) uint64 { return rank / size },                         // SubgroupId
	41: func(rank, _, size uint64) uint64 { return rank % size },                         // SubgroupLocalInvocationId
}

func countSubgroups(_, items, size uint64) uint64 { return (items + size - 1) / size }

func (t *translator) subgroupBuiltin(f Func) Reg {
	plane := t.compute(Inst{Op: Mul, A: GroupSize, B: GroupSize + 1})
	items := t.compute(Inst{Op: Mul, A: plane, B: GroupSize + 2})
	return t.call(f, Rank, items, t.constant(uint64(t.kernel.SubgroupSize)))
}
