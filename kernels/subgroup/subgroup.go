// Package subgroup exchanges values within small runs of a group's items, which
// a GPU does with shuffles, and with no barrier.
//
// A sub-group is a run of items of consecutive [kernels.Item.Rank]. Its size is
// the kernel's choice, and the same on every device. If that does not divide the
// group, the last is shorter. An item's place in its sub-group is its lane.
//
// The functions are called between item loops, as a group's collectives are. Each
// sub-group has a result of its own, so they leave it in the items' variables.
package subgroup

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/internal/workgroup"
	"github.com/hoist-gpu/hoist/kernels"
)

// Split is a division of a group into sub-groups. Make one with [Of] or [OfSize].
type Split struct {
	group kernels.Group
	// shift is the logarithm of the size.
	shift uint8
}

// Of divides g into sub-groups of 32 items.
func Of(g kernels.Group) Split { return OfSize(g, workgroup.Lanes) }

// OfSize divides g into sub-groups of 1, 2, 4, 8, 16 or 32 items. It panics for any other size.
func OfSize(g kernels.Group, size int) Split {
	if size < 1 || size > workgroup.Lanes || size&(size-1) != 0 {
		panic("subgroup.OfSize: the size must be 1, 2, 4, 8, 16 or 32")
	}
	return Split{g, uint8(bits.TrailingZeros32(uint32(size)))}
}

// Size returns the number of items in a sub-group that is full.
func (s Split) Size() int { return 1 << s.shift }

// Count returns the number of sub-groups.
func (s Split) Count() int { return (s.group.Len() + s.Size() - 1) >> s.shift }

// ID returns the index of the item's sub-group.
func (s Split) ID(it kernels.Item) int { return it.Rank() >> s.shift }

// Lane returns the item's index in its sub-group.
func (s Split) Lane(it kernels.Item) int { return it.Rank() & (s.Size() - 1) }
