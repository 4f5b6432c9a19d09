package hostrange

import (
	"cmp"
	"slices"
	"sync"
)

// Claims keeps ranges from overlapping, each with its holder. Each space has ranges of its own. The zero value has none.
type Claims[Holder any] struct {
	mu sync.Mutex // guards spaces
	// spaces has the claims of each, in rising order.
	spaces map[string][]claim[Holder]
}

type claim[Holder any] struct {
	Range
	holder Holder
}

func (c *Claims[Holder]) searchLocked(space string, r Range) int {
	i, _ := slices.BinarySearchFunc(c.spaces[space], r.Start, func(known claim[Holder], start uintptr) int { return cmp.Compare(known.Start, start) })
	return i
}

// Claim adds r. If that overlaps a range of the space, it returns that range's holder and false instead.
func (c *Claims[Holder]) Claim(space string, r Range, holder Holder) (Holder, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken, i := c.spaces[space], c.searchLocked(space, r)
	if i > 0 && taken[i-1].End > r.Start {
		return taken[i-1].holder, false
	}
	if i < len(taken) && taken[i].Start < r.End {
		return taken[i].holder, false
	}
	if c.spaces == nil {
		c.spaces = map[string][]claim[Holder]{}
	}
	c.spaces[space] = slices.Insert(taken, i, claim[Holder]{r, holder})
	return holder, true
}

// Free undoes a Claim that succeeded.
func (c *Claims[Holder]) Free(space string, r Range) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.searchLocked(space, r)
	c.spaces[space] = slices.Delete(c.spaces[space], i, i+1)
}
