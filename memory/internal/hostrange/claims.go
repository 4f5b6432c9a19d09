package hostrange

import (
	"cmp"
	"slices"
	"sync"
)

// Claims keeps the ranges of each claimant from overlapping. Its zero value has none.
type Claims struct {
	mu sync.Mutex // guards ranges
	// ranges has each claimant's, in rising order.
	ranges map[string][]Range
}

func byStart(r Range, start uintptr) int { return cmp.Compare(r.Start, start) }

// Claim adds r, and reports false if it overlaps a range that the claimant has.
func (c *Claims) Claim(claimant string, r Range) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.ranges[claimant]
	i, _ := slices.BinarySearchFunc(taken, r.Start, byStart)
	if i > 0 && taken[i-1].End > r.Start || i < len(taken) && taken[i].Start < r.End {
		return false
	}
	if c.ranges == nil {
		c.ranges = map[string][]Range{}
	}
	c.ranges[claimant] = slices.Insert(taken, i, r)
	return true
}

// Free undoes a Claim that succeeded.
func (c *Claims) Free(claimant string, r Range) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, _ := slices.BinarySearchFunc(c.ranges[claimant], r.Start, byStart)
	c.ranges[claimant] = slices.Delete(c.ranges[claimant], i, i+1)
}
