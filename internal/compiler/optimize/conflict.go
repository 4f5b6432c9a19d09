package optimize

import (
	"math/big"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// class is what a barrier needs to know about an access.
type class struct {
	space            ir.Type
	writes, byLeader bool
	// memory is an *ir.Object or a Param, or nil for any of the space. Only then is the rest zero.
	memory    any
	low, high int64
	pattern   *pattern
	start     int64
	size      int
}

// isShared reports whether v touches memory that another item could change, or could see it change.
func isShared(v *ir.Value) bool {
	return v.Op.Has(ir.Reads|ir.Writes) && v.Args[0].Type != ir.Private && !v.Constant && v.Op != ir.Poll && !v.Region.In(ir.Failure)
}

func (l *locator) classify(v *ir.Value, b *block) class {
	// An acquiring load orders the reads that follow, as if it wrote what they read.
	c := class{space: v.Args[0].Type, writes: v.Op.Has(ir.Writes | ir.Atomic), byLeader: v.Region.In(ir.Leader)}
	if c.space == ir.Global {
		return c // Any two buffers may overlap.
	}
	a := l.locate(v, b)
	if a.root == nil {
		return c
	}
	c.memory, c.low, c.high, c.pattern, c.start, c.size = a.root, a.low, a.high, a.pattern, a.start, a.Size
	if a.root.Op == ir.Address {
		c.memory = a.root.Object
	}
	return c
}

// conflicts reports whether two accesses may be by different items, and to one location that either writes.
func (c class) conflicts(d class) bool {
	switch {
	case c.space != d.space, !c.writes && !d.writes, c.byLeader && d.byLeader:
		return false
	case c.memory == nil || d.memory == nil:
		return true
	case c.memory != d.memory, c.high <= d.low, d.high <= c.low:
		return false
	case c.pattern == nil || c.pattern != d.pattern:
		return true
	}
	both := max(c.start+int64(c.size), d.start+int64(d.size)) - min(c.start, d.start)
	return both > c.pattern.spacing
}

// classes numbers those of a kernel, so that a set of them is bits.
type classes struct {
	numbers map[class]int
	all     []class
	// rivals has the set that each conflicts with.
	rivals []*big.Int
}

// maxClasses is the number after which further accesses count as being anywhere in their space.
const maxClasses = 512

func (cs *classes) number(c class) int {
	n, known := cs.numbers[c]
	if known {
		return n
	}
	if len(cs.all) >= maxClasses && c.memory != nil {
		return cs.number(class{space: c.space, writes: c.writes, byLeader: c.byLeader})
	}
	n = len(cs.all)
	cs.numbers[c] = n
	cs.all, cs.rivals = append(cs.all, c), append(cs.rivals, new(big.Int))
	for i, other := range cs.all {
		if c.conflicts(other) {
			cs.rivals[i].SetBit(cs.rivals[i], n, 1)
			cs.rivals[n].SetBit(cs.rivals[n], i, 1)
		}
	}
	return n
}

func (cs *classes) conflict(a, b *big.Int) bool {
	var both big.Int
	for i := range a.BitLen() {
		if a.Bit(i) == 1 && both.And(cs.rivals[i], b).Sign() != 0 {
			return true
		}
	}
	return false
}
