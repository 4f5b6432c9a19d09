package optimize

// dominators says which blocks lie on every way to another. It holds until blocks are added or numbered anew.
type dominators struct {
	// parent has the nearest for each block, or nil.
	parent []*block
	// A block dominates those whose first is from its own to below its own plus size.
	first, size []int
}

func (g *graph) dominators() *dominators {
	return g.dominatorsBy(func(_, _ *block) bool { return true })
}

// usualDominators is for a group in which nothing fails.
func (g *graph) usualDominators() *dominators {
	return g.dominatorsBy(func(from, to *block) bool { return !to.isRejoinedBy(from) })
}

// dominatorsBy needs only one pass, since a loop is entered only at its top.
func (g *graph) dominatorsBy(counts func(from, to *block) bool) *dominators {
	n := len(g.blocks)
	d := &dominators{parent: make([]*block, n), first: make([]int, n), size: make([]int, n)}
	for _, b := range g.blocks[1:] {
		var parent *block
		for _, p := range b.from {
			if !b.isLoopedBy(p) && counts(p, b) {
				parent = d.common(parent, p)
			}
		}
		if parent == nil {
			parent = g.blocks[0]
		}
		d.parent[b.index] = parent
	}
	for i := n - 1; i > 0; i-- {
		d.size[i]++
		d.size[d.parent[i].index] += d.size[i]
	}
	d.size[0]++
	taken := make([]int, n)
	for i := 1; i < n; i++ {
		parent := d.parent[i].index
		d.first[i] = d.first[parent] + 1 + taken[parent]
		taken[parent] += d.size[i]
	}
	return d
}

func (d *dominators) common(a, b *block) *block {
	for a != nil && a != b {
		if a.index > b.index {
			a = d.parent[a.index]
		} else {
			b = d.parent[b.index]
		}
	}
	return b
}

// dominates is true of a block and itself.
func (d *dominators) dominates(a, b *block) bool {
	after := d.first[b.index] - d.first[a.index]
	return after >= 0 && after < d.size[a.index]
}
