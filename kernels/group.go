package kernels

import (
	"fmt"
	"iter"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/program"
)

// Group is the first parameter of a kernel written in Go, which is called once
// for each work-group. Groups run concurrently, in no order.
//
//	func Saxpy(g kernels.Group, a float32, x, y []float32) {
//		for it := range g.Items() {
//			if i := it.Global(); i < len(y) {
//				y[i] += a * x[i]
//			}
//		}
//	}
//
// A kernel must not keep its Group or its slices after it returns. Only a launch
// makes a Group: the zero one panics. Package kerneltest runs a kernel in a test.
type Group program.Group

// LocalSlice is a Go kernel's parameter for a [Local] argument.
type LocalSlice[T any] []T

const zeroGroup = "kernels: the zero Group has no items: to call a kernel from a test, " +
	"use Compare in github.com/hoist-gpu/hoist/kernels/kerneltest"

// at costs an item loop nothing, since its test takes the place of the one for a nil pointer.
func (g Group) at() *driver.Group {
	at := program.Group(g).State()
	if at == nil {
		panic(zeroGroup)
	}
	return at
}

func axesOf(v *[3]int) (x, y, z int) { return v[0], v[1], v[2] }

// Items yields the group's items. The end of the loop is the group's barrier:
// what follows sees all that every item wrote.
func (g Group) Items() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		at := g.at()
		x0, y0, z0 := at.ID[0]*at.Size[0], at.ID[1]*at.Size[1], at.ID[2]*at.Size[2]
		x1, y1, z1 := x0+at.Size[0], y0+at.Size[1], z0+at.Size[2]
		for z := z0; z < z1; z++ {
			for y := y0; y < y1; y++ {
				for x := x0; x < x1; x++ {
					if !yield(Item{at, x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// Indices is an item loop over the numbers from 0 to n-1, also known as a
// grid-stride loop. It yields each number together with the item that handles it.
// An item gets its own [Item.Global] first, and then steps by the number of items
// along the grid's first axis. So a grid of any size covers every number.
func (g Group) Indices(n int) iter.Seq2[int, Item] {
	return func(yield func(int, Item) bool) {
		at := g.at()
		x0, y0, z0 := at.ID[0]*at.Size[0], at.ID[1]*at.Size[1], at.ID[2]*at.Size[2]
		y1, z1 := y0+at.Size[1], z0+at.Size[2]
		for z := z0; z < z1; z++ {
			for y := y0; y < y1; y++ {
				for from := x0; from < n; from += at.Count[0] * at.Size[0] {
					for i, end := from, min(from+at.Size[0], n); i < end; i++ {
						if !yield(i, Item{at, x0 + i - from, y, z}) {
							return
						}
					}
				}
			}
		}
	}
}

// RequireSize states that the code around it needs groups of x items in one
// dimension. It is [Group.RequireSize3] of x, 1 and 1.
func (g Group) RequireSize(x int) { g.RequireSize3(x, 1, 1) }

// RequireSize3 states, in constants, the group size that the calling code needs. A
// kernel that hoist gen compiles, and that can reach the call, runs only with that
// size, as if its directive had group=. In a kernel that was not compiled, the call
// panics if the group has another size.
func (g Group) RequireSize3(x, y, z int) {
	if size := g.at().Size; size != [3]int{x, y, z} {
		panic(wrongSize([3]int{x, y, z}, size))
	}
}

func wrongSize(wanted, size [3]int) string {
	return fmt.Sprintf("kernels: the kernel requires groups of %v items, and these have %v: launch it with Grid.Group", wanted, size)
}

// Len returns the number of items in the group, which is the product of the three
// sizes from [Group.Size3]. [Group.Size] counts only the first axis.
func (g Group) Len() int {
	size := &g.at().Size
	return size[0] * size[1] * size[2]
}

// ID returns the group's index along the first axis.
func (g Group) ID() int { return g.at().ID[0] }

// ID3 returns the group's index along each axis.
func (g Group) ID3() (x, y, z int) { return axesOf(&g.at().ID) }

// Size returns the number of the group's items along the first axis.
func (g Group) Size() int { return g.at().Size[0] }

// Size3 returns the number of the group's items along each axis.
func (g Group) Size3() (x, y, z int) { return axesOf(&g.at().Size) }

// Count returns the number of the grid's groups along the first axis.
func (g Group) Count() int { return g.at().Count[0] }

// Count3 returns the number of the grid's groups along each axis.
func (g Group) Count3() (x, y, z int) { return axesOf(&g.at().Count) }

// Item is one work-item of a [Group].
type Item struct {
	// With no more than four fields, the compiler keeps an Item in registers.
	group   *driver.Group
	x, y, z int
}

// Global returns the item's index in the grid, along the first axis.
func (it Item) Global() int { return it.x }

// Global3 returns the item's index in the grid, along each axis.
func (it Item) Global3() (x, y, z int) { return it.x, it.y, it.z }

// Local returns the item's index in its group, along the first axis.
func (it Item) Local() int { return it.x - it.group.ID[0]*it.group.Size[0] }

// Local3 returns the item's index in its group, along each axis.
func (it Item) Local3() (x, y, z int) {
	g := it.group
	return it.x - g.ID[0]*g.Size[0], it.y - g.ID[1]*g.Size[1], it.z - g.ID[2]*g.Size[2]
}

// Rank returns the item's index among all those of its group, from 0 to below
// [Group.Len]. The first axis counts fastest.
func (it Item) Rank() int {
	x, y, z := it.Local3()
	return x + it.group.Size[0]*(y+it.group.Size[1]*z)
}
