package spirv

// A graph answers which blocks of a function dominate which. It uses the
// method of Lengauer and Tarjan, since the simpler ones are quadratic, and no
// recursion, since a function may be a chain of a million blocks.
type graph struct {
	index map[uint32]int // of each block in nodes
	edges map[edge]bool
	nodes []node
	path  []*node // scratch space for lowest
}

type node struct {
	successors, predecessors []*node

	number                      int // in depth-first order from 1; 0 if unreachable
	parent, ancestor, best      *node
	semidominator, dominator    *node
	waiting                     []*node // those whose semidominator this is
	first, size, nextChildFirst int     // the subtree's span in the dominator tree
}

func newGraph(blocks []uint32, edges []edge) *graph {
	g := &graph{index: make(map[uint32]int, len(blocks)), edges: make(map[edge]bool, len(edges)), nodes: make([]node, len(blocks))}
	for i, block := range blocks {
		g.index[block] = i
	}
	for _, e := range edges {
		if !g.edges[e] {
			g.edges[e] = true
			from, to := &g.nodes[g.index[e.from]], &g.nodes[g.index[e.to]]
			from.successors, to.predecessors = append(from.successors, to), append(to.predecessors, from)
		}
	}
	order := g.search()
	g.findDominators(order)
	for i := len(order) - 1; i > 0; i-- {
		order[i].dominator.size += order[i].size
	}
	order[0].nextChildFirst = 1
	for _, n := range order[1:] {
		n.first, n.nextChildFirst = n.dominator.nextChildFirst, n.dominator.nextChildFirst+1
		n.dominator.nextChildFirst += n.size
	}
	return g
}

// search numbers the reachable nodes depth first.
func (g *graph) search() (order []*node) {
	for stack := []*node{&g.nodes[0]}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if n.number != 0 {
			continue
		}
		order = append(order, n)
		n.number, n.semidominator, n.best, n.size = len(order), n, n, 1
		for _, next := range n.successors {
			if next.number == 0 {
				next.parent = n
				stack = append(stack, next)
			}
		}
	}
	return order
}

func (g *graph) findDominators(order []*node) {
	for i := len(order) - 1; i > 0; i-- {
		n := order[i]
		for _, p := range n.predecessors {
			if p.number == 0 {
				continue
			}
			if s := g.lowest(p).semidominator; s.number < n.semidominator.number {
				n.semidominator = s
			}
		}
		n.semidominator.waiting = append(n.semidominator.waiting, n)
		n.ancestor = n.parent
		for _, w := range n.parent.waiting {
			if w.dominator = g.lowest(w); w.dominator.semidominator == w.semidominator {
				w.dominator = n.parent
			}
		}
		n.parent.waiting = nil
	}
	for _, n := range order[1:] {
		if n.dominator != n.semidominator {
			n.dominator = n.dominator.dominator
		}
	}
}

// lowest returns the node with the earliest semidominator among n and its
// linked ancestors, and shortens the path for the next call.
func (g *graph) lowest(n *node) *node {
	g.path = g.path[:0]
	for m := n; m.ancestor != nil && m.ancestor.ancestor != nil; m = m.ancestor {
		g.path = append(g.path, m)
	}
	for i := len(g.path) - 1; i >= 0; i-- {
		m := g.path[i]
		if m.ancestor.best.semidominator.number < m.best.semidominator.number {
			m.best = m.ancestor.best
		}
		m.ancestor = m.ancestor.ancestor
	}
	return n.best
}

// dominates reports whether every path to block b passes through block a.
func (g *graph) dominates(a, b uint32) bool {
	m, n := &g.nodes[g.index[a]], &g.nodes[g.index[b]]
	return n.number == 0 || m.first <= n.first && n.first < m.first+m.size
}
