// Package workgroup is the CPU's side of what a group's items keep and exchange.
// The kernel compiler's package support has the forms for GPUs, which combine
// values in the same order.
package workgroup

import (
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// Var is a kernels.ItemVar.
type Var[T any] struct {
	// With no more than four fields and four words, the compiler keeps a Var in registers.
	values []T
	// An item's value is at x + y*row + z*plane - first, for its place in the grid.
	// The sum may wrap around, since the result is small. The CPU's groups have
	// at most 16,384 items, so row and plane fit.
	row, plane uint16
	first      uint32
}

// maxSlabBytes bounds what a worker keeps for one type. A group that makes
// variables in a long loop leaves each full slab to the collector.
const maxSlabBytes = 32 << 20

// slab is the memory that a worker's groups cut their variables of one type from.
type slab[T any] struct {
	values []T
	used   int
	// launch and group say who is using it.
	launch *driver.Group
	group  [3]int
}

func slabOf[T any](g *driver.Group) *slab[T] {
	for _, kept := range g.Kept {
		if s, ok := kept.(*slab[T]); ok {
			return s
		}
	}
	s := new(slab[T])
	g.Kept = append(g.Kept, s)
	return s
}

// cut returns n zeros.
func (s *slab[T]) cut(n int) []T {
	if s.used+n > len(s.values) {
		most := maxSlabBytes / max(1, int(unsafe.Sizeof(s.values[0])))
		s.values = make([]T, max(n, min(2*len(s.values), most)))
		s.used = 0
	}
	part := s.values[s.used:][:n:n]
	s.used += n
	clear(part)
	return part
}

// NewVar returns a zero for each item of g.
func NewVar[T any](g *driver.Group) Var[T] {
	s := slabOf[T](g)
	if s.launch != g || s.group != g.ID {
		s.launch, s.group = g, g.ID
		s.used = 0
	}
	row, plane := g.Size[0], g.Size[0]*g.Size[1]
	first := g.ID[0]*g.Size[0] + g.ID[1]*g.Size[1]*row + g.ID[2]*g.Size[2]*plane
	return Var[T]{s.cut(plane * g.Size[2]), uint16(row), uint16(plane), uint32(first)}
}

// At returns the value of the item that has that place in the grid.
func (v Var[T]) At(x, y, z int) *T {
	return &v.values[uint32(x)+uint32(y)*uint32(v.row)+uint32(z)*uint32(v.plane)-v.first]
}

// All returns the items' values, by rank.
func (v Var[T]) All() []T {
	if v.values == nil {
		panic("kernels: this ItemVar is zero: make it with PerItem")
	}
	return v.values
}
