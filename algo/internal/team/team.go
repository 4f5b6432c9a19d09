// Package team shares the rows of a matrix among a GPU's items, which hold them in
// registers, for algorithms that measure a row and then rewrite it.
//
// A team is 1, 2, 4 and so on up to all of a group's items, and holds one row. A row
// that is too long for a group is cut into pieces, and takes three launches: one
// measures each piece, one merges the measures of each row, and one rewrites the pieces.
package team

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

const (
	// Items is the size of a group.
	Items = 256
	// Quads is the number of fours of elements that an item holds.
	Quads = 4
	// Longest is the number of elements in the longest piece.
	Longest = 4 * Quads * Items

	lanes = 32
)

// Pass is what a launch does with each piece.
type Pass uint8

// A row that is one piece is measured and rewritten in one pass.
const (
	Measure Pass = 1 << iota
	Rewrite
	Both = Measure | Rewrite
)

// Team is the logarithm of the number of a team's items.
type Team uint8

// Of returns the least team that has n items, or else the greatest.
func Of(n int) Team { return Team(bits.Len(uint(min(n, Items) - 1))) }

// Size returns the number of items. The mask tells the compiler that it is small.
func (t Team) Size() int { return 1 << (t & 15) }

// Grid returns the grid that has n teams.
func (t Team) Grid(n int) kernels.Grid { return kernels.Groups(call.Ceil(n, Items/t.Size())) }

// ID returns the index of the item's team in the grid.
func (t Team) ID(it kernels.Item) int { return it.Global() >> (t & 15) }

// Lane returns the item's index in its team.
func (t Team) Lane(it kernels.Item) int { return it.Local() & (t.Size() - 1) }

// Reduce gives each item the combination by f of its team's values. f must commute.
// This is much shorter than a subgroup.Reduce whose size is not a constant.
func Reduce[V any](g kernels.Group, t Team, v kernels.ItemVar[V], f func(a, b V) V) {
	g.RequireSize(Items)
	other, from := kernels.PerItem[V](g), kernels.PerItem[int](g)
	for level := range 5 {
		if 1<<level < t.Size() {
			for it := range g.Items() {
				*other.Of(it), *from.Of(it) = *v.Of(it), it.Local()%lanes^1<<level
			}
			subgroup.Shuffle(subgroup.Of(g), other, from)
			for it := range g.Items() {
				*v.Of(it) = f(*v.Of(it), *other.Of(it))
			}
		}
	}
	if t.Size() > lanes {
		reduceRuns(g, t.Size()/lanes, v, f)
	}
}

// reduceRuns combines the values of each n sub-groups, within which they are equal.
func reduceRuns[V any](g kernels.Group, n int, v kernels.ItemVar[V], f func(a, b V) V) {
	var runs [Items / lanes]V
	for it := range g.Items() {
		if it.Local()%lanes == 0 {
			runs[it.Local()/lanes] = *v.Of(it)
		}
	}
	for it := range g.Items() {
		// Each item combines the same tree, with some branches exchanged.
		run := it.Local() / lanes
		pair := func(i int) V { return f(runs[run^i], runs[run^i^1]) }
		*v.Of(it) = pair(0)
		if n > 2 {
			*v.Of(it) = f(*v.Of(it), pair(2))
		}
		if n > 4 {
			*v.Of(it) = f(*v.Of(it), f(pair(4), pair(6)))
		}
	}
}

// Sum gives each item the sum of its team's values.
func Sum[T kernels.Number](g kernels.Group, t Team, v kernels.ItemVar[T]) {
	Reduce(g, t, v, func(a, b T) T { return a + b })
}
