package kernels

import (
	"math"

	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/program"
)

// Grid is the shape of a launch. Make one with [Over], [Groups] or [Teams].
// A mistake in making it is reported by the launch.
type Grid program.Grid

// Over is a grid of items, in one to three dimensions. An empty one does
// nothing. Only whole groups run, so the kernel must ignore items past the end.
//
// Unless [Grid.Group] gives it, the group is chosen. Along each axis it is
// then a power of two, on a GPU at most 256, or else the whole of a small grid.
// A PTX kernel that declares .maxntid gets that group instead.
func Over(items ...int) Grid { return newGrid(program.Items, items) }

// Groups is a grid of work-groups, in one to three dimensions. An empty one
// does nothing. Unless [Grid.Group] gives it, the group has [Limits.GroupItems].
func Groups(groups ...int) Grid { return newGrid(program.Groups, groups) }

// Teams is a row of n groups for a kernel that strides over its work, and so
// is right with any number. If n is zero, it is chosen to fill the device. The
// size of a group is chosen too, within the thread limit.
func Teams(n int) Grid { return newGrid(program.Teams, []int{n}) }

func newGrid(unit program.Unit, extent []int) (g Grid) {
	spec := g.spec()
	spec.Unit, spec.Extent = unit, axes(spec, extent)
	return g
}

func (g *Grid) spec() *program.Spec { return (*program.Grid)(g).Spec() }

func axes(spec *program.Spec, given []int) [3]int {
	switch len(given) {
	case 1:
		return [3]int{given[0], 1, 1}
	case 2:
		return [3]int{given[0], given[1], 1}
	case 3:
		return [3]int(given)
	}
	spec.Flaw = program.BadDimensions
	return [3]int{1, 1, 1}
}

// Group returns g with groups of that many items along each axis.
func (g Grid) Group(size ...int) Grid {
	spec := g.spec()
	if spec.Group = axes(spec, size); min(spec.Group[0], spec.Group[1], spec.Group[2]) < 1 {
		spec.Flaw = program.BadGroup
	}
	return g
}

// ThreadLimit returns g with at most n items in a group. Zero means the engine's limit.
func (g Grid) ThreadLimit(n int) Grid {
	if g.spec().ThreadLimit = n; n < 0 {
		g.spec().Flaw = program.BadLimit
	}
	return g
}

// TeamLimit returns g, a grid of [Teams], with at most n of them. Zero means the engine's limit.
func (g Grid) TeamLimit(n int) Grid {
	if g.spec().TeamLimit = n; n < 0 {
		g.spec().Flaw = program.BadLimit
	}
	return g
}

// Cooperative returns g with all its groups running at the same time, so that
// they can wait for one another. [Kernel.Occupancy] bounds their number.
func (g Grid) Cooperative() Grid {
	g.spec().Cooperative = true
	return g
}

// LocalMemory is an argument that gives each group some Ts of its own. Make one with [Local].
type LocalMemory[T any] program.Local

// Local returns the argument for n elements of group-local memory, whose
// contents start unspecified. It suits a __local pointer of OpenCL C and a
// [LocalSlice]. For CUDA's extern __shared__ array, pass it after the others.
func Local[T any](n int) LocalMemory[T] {
	size := layout.Size[T]()
	if n < 0 || n > math.MaxInt/max(1, size) {
		return LocalMemory[T](program.LocalOf(-1))
	}
	return LocalMemory[T](program.LocalOf(n * size))
}
