package program

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/hoist-gpu/hoist/devices"
)

// Grid is a kernels.Grid.
type Grid struct{ spec Spec }

// Spec returns what g asks for, to be read or changed.
func (g *Grid) Spec() *Spec { return &g.spec }

// Spec is the shape of a launch, as the user gave it.
type Spec struct {
	// Extent counts what Unit says. Group is zero if it is to be chosen.
	Extent, Group          [3]int
	ThreadLimit, TeamLimit int
	Unit                   Unit
	Cooperative            bool
	// Flaw is what was wrong with the calls that made the grid.
	Flaw Flaw
}

// equals is ==, which the compiler would make two calls of.
func (s *Spec) equals(o *Spec) bool {
	return s.Extent[0] == o.Extent[0] && s.Extent[1] == o.Extent[1] && s.Extent[2] == o.Extent[2] &&
		s.Group[0] == o.Group[0] && s.Group[1] == o.Group[1] && s.Group[2] == o.Group[2] &&
		s.ThreadLimit == o.ThreadLimit && s.TeamLimit == o.TeamLimit && s.Unit == o.Unit && s.Cooperative == o.Cooperative && s.Flaw == o.Flaw
}

// Unit is what a grid's extent counts.
type Unit uint8

// The units. The zero Grid has none.
const (
	Items Unit = iota + 1
	Groups
	Teams
)

// Flaw is a mistake in making a grid.
type Flaw uint8

// The flaws.
const (
	BadDimensions Flaw = iota + 1
	BadGroup
	BadLimit
)

var flaws = [...]string{
	BadDimensions: "a grid and a group have 1 to 3 dimensions",
	BadGroup:      "each axis of a group has at least one item",
	BadLimit:      "a thread or team limit is negative",
}

// shape is the geometry that a kernel got for a grid.
type shape struct {
	kernel       uint64 // the id of its Bound
	spec         Spec
	local        int
	limits       uint32 // Limits.Changes of the engine
	groups, size [3]uint32
}

// find leaves s as it was if it fails.
func (s *shape) find(b *Bound, g *Spec, local int) error {
	found := shape{kernel: b.id, spec: *g, local: local, limits: b.dev.Engine.Limits.Changes.Load()}
	groups, size, err := b.geometry(g)
	if err != nil {
		return b.refuse(err)
	}
	for axis := range 3 {
		found.groups[axis], found.size[axis] = uint32(groups[axis]), uint32(size[axis])
	}
	if g.Cooperative && groups[0] > 0 {
		if !b.dev.Props.Cooperative {
			return fmt.Errorf("%w: kernel %s: %s has no cooperative launch", devices.ErrUnsupported, b.Name, b.dev.Props.ID)
		}
		most, err := b.residentGroups(found.size, local)
		if err != nil {
			return err
		}
		if g.Unit == Teams && g.Extent[0] == 0 && most > 0 {
			found.groups[0] = uint32(min(groups[0], most))
		} else if float64(groups[0])*float64(groups[1])*float64(groups[2]) > float64(most) {
			return b.refuse(fmt.Errorf("a cooperative launch of %v groups is more than the %d that run at once on %s", groups, most, b.dev.Props.ID))
		}
	}
	*s = found
	return nil
}

// Geometry returns the groups of a launch over grid that has no local memory
// among its arguments, and their size. An empty grid has no groups.
func (b *Bound) Geometry(grid *Grid) (groups, size [3]int, err error) {
	var s shape
	err = s.find(b, &grid.spec, 0)
	for axis := range 3 {
		groups[axis] = int(s.groups[axis])
		size[axis] = int(s.size[axis])
	}
	return groups, size, err
}

// geometry returns no groups for an empty grid.
func (b *Bound) geometry(g *Spec) (groups, size [3]int, err error) {
	switch {
	case g.Flaw != 0:
		return groups, size, errors.New(flaws[g.Flaw])
	case g.Unit == 0:
		return groups, size, errors.New("the grid is the zero Grid: make one with kernels.Over")
	case g.Extent[0]|g.Extent[1]|g.Extent[2] < 0:
		return groups, size, fmt.Errorf("the grid %v is negative", g.Extent)
	}
	limits, info := &b.dev.Engine.Limits, &b.dev.Props
	limit := cmp.Or(g.ThreadLimit, int(limits.Threads.Load()))
	groups, size = g.Extent, g.Group
	if size[0] == 0 {
		size = b.defaultGroup(limit)
	}
	given := size[0] != 0
	if given {
		if err := b.checkGroup(size); err != nil {
			return groups, size, err
		}
		limit = itemsOf(size)
		if g.ThreadLimit > 0 && limit > g.ThreadLimit {
			return groups, size, fmt.Errorf("the group %v is over the launch's thread limit of %d", size, g.ThreadLimit)
		}
	}
	switch {
	case g.Unit == Teams:
		teams, threads := b.teams(g.Extent[0], limit)
		if groups[0] = teams; !given {
			size = [3]int{threads, 1, 1}
		}
		if most := cmp.Or(g.TeamLimit, int(limits.Teams.Load())); most > 0 {
			groups[0] = min(teams, most)
		}
	case g.TeamLimit > 0:
		return groups, size, errors.New("a team limit would leave out items: it is for kernels.Teams")
	case groups[0] == 0 || groups[1] == 0 || groups[2] == 0:
		return [3]int{}, size, nil
	case g.Unit == Groups && !given:
		size = [3]int{b.preferred(limit), 1, 1}
	case g.Unit == Items:
		if !given {
			size = b.cover(g.Extent, b.preferred(limit))
		}
		for axis, n := range g.Extent {
			if n > 1 {
				groups[axis] = (n-1)/size[axis] + 1
			}
		}
	}
	for axis, n := range groups {
		if n > info.MaxGroups[axis] {
			return groups, size, fmt.Errorf("the grid has %d groups along axis %d, and %s allows %d", n, axis, info.ID, info.MaxGroups[axis])
		}
	}
	return groups, size, nil
}

func (b *Bound) checkGroup(size [3]int) error {
	info := &b.dev.Props
	if required := b.Limits.Required; required[0] != 0 && size != required {
		return fmt.Errorf("the group is %v, and the kernel requires %v", size, required)
	}
	for axis, n := range size {
		if n < 1 || n > info.MaxGroupSize[axis] {
			return fmt.Errorf("the group has %d items along axis %d, and %s allows 1 to %d", n, axis, info.ID, info.MaxGroupSize[axis])
		}
	}
	items := itemsOf(size)
	if most := itemsOf(b.maxGroup); most > 0 && items > most {
		return fmt.Errorf("the group has %d items, and the kernel allows %d, since its .maxntid is %v", items, most, b.maxGroup)
	}
	if items > b.Limits.MaxItems {
		return fmt.Errorf("the group has %d items, and on %s the kernel allows %d", items, info.ID, b.Limits.MaxItems)
	}
	return nil
}

// setMaxGroup takes the largest group that the kernel's image allows, or zeros.
// One that the device cannot run is a mere bound, and no default.
func (b *Bound) setMaxGroup(size [3]int) {
	// A float cannot overflow, whatever the image claims.
	items := float64(size[0]) * float64(size[1]) * float64(size[2])
	if items > 0 && items < float64(b.Limits.MaxItems) {
		b.Limits.MaxItems = int(items)
	}
	if b.checkGroup(size) == nil {
		b.maxGroup = size
	}
}

// defaultGroup returns the group of a launch that states none, or zeros if it is
// to be chosen. Some compilers state the only group that works as a maximum, so
// that is taken whole, unless the user has asked for less with a thread limit.
func (b *Bound) defaultGroup(limit int) [3]int {
	switch {
	case b.Limits.Required[0] != 0:
		return b.Limits.Required
	case limit > 0 && limit < itemsOf(b.maxGroup):
		return [3]int{}
	}
	return b.maxGroup
}

func itemsOf(size [3]int) int { return size[0] * size[1] * size[2] }

// preferred is the largest group that is chosen.
func (b *Bound) preferred(limit int) int {
	size := min(b.dev.Traits.GroupItems, b.Limits.MaxItems, b.dev.Props.MaxGroupSize[0])
	if limit > 0 {
		size = min(size, limit)
	}
	return floorPow2(size)
}

// Preferred is the group size that a large launch gets.
func (b *Bound) Preferred() int {
	limit := int(b.dev.Engine.Limits.Threads.Load())
	return cmp.Or(itemsOf(b.defaultGroup(limit)), b.preferred(limit))
}

func floorPow2(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// cover chooses a group for a grid of items. Each axis is a power of two or
// the grid's whole extent, so that round grids are covered exactly.
func (b *Bound) cover(extent [3]int, budget int) (size [3]int) {
	info := &b.dev.Props
	// A small grid takes smaller groups, to reach every compute unit.
	total := float64(extent[0]) * float64(extent[1]) * float64(extent[2])
	if share := total / float64(2*info.ComputeUnits); share < float64(budget) {
		budget = min(budget, floorPow2(max(int(share), 2*b.Limits.Multiple)))
	}
	if extent[1] == 1 && extent[2] == 1 {
		return [3]int{min(extent[0], budget), 1, 1}
	}
	// Neighbours along the first axis are neighbours in memory, so it comes first and last.
	size[0] = min(extent[0], budget, floorPow2(max(b.Limits.Multiple, budget/16)))
	size[1] = min(extent[1], floorPow2(min(budget/size[0], info.MaxGroupSize[1])))
	size[2] = min(extent[2], floorPow2(min(budget/(size[0]*size[1]), info.MaxGroupSize[2])))
	size[0] = min(extent[0], max(size[0], floorPow2(budget/(size[1]*size[2]))))
	return size
}

// oversubscription is how many times a chosen number of teams fills the device.
const oversubscription = 4

// teams chooses what is zero of teams and limit, as LLVM's Level Zero plugin does.
func (b *Bound) teams(teams, limit int) (count, size int) {
	info := &b.dev.Props
	subgroup, most := b.Limits.Subgroup, min(b.Limits.MaxItems, info.MaxGroupSize[0])
	step := min(most, max(b.Limits.Multiple, 2*subgroup))
	threads := func(size int) int { return (size + subgroup - 1) / subgroup }
	size = min(limit, most)
	if teams > 0 {
		return teams, cmp.Or(size, step)
	}
	if size == 0 {
		// The largest group that leaves none of a unit's threads over.
		for size = most; size > step && info.ThreadsPerUnit%threads(size) != 0; {
			size -= step
		}
	}
	perUnit := (info.ThreadsPerUnit + threads(size) - 1) / threads(size)
	return min(info.ComputeUnits*perUnit*oversubscription, info.MaxGroups[0]), size
}
