package fold

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

const (
	// Items is the size of a group.
	Items = 1 << Whole
	// Step is the number of elements that an item loads before it uses any.
	Step = 4 * quads
	// quads is the number of wide loads in a step.
	quads = 4
)

// Team is the binary logarithm of the number of neighbouring items that reduce
// one stretch together. It is at most SubGroup, or else Whole.
type Team uint32

const (
	// SubGroup is the largest team that needs no barrier.
	SubGroup Team = 5
	// Whole is all of a group.
	Whole = 8
)

// Size returns the number of a team's items.
func (t Team) Size() int { return 1 << (t & 15) }

// PerGroup returns the number of a group's teams.
func (t Team) PerGroup() int { return Items >> (t & 15) }

// Of returns which of the group's teams an item is in, and its place there.
func (t Team) Of(it kernels.Item) (team, lane int) {
	return it.Local() >> (t & 15), it.Local() & (t.Size() - 1)
}

// Stretch returns one lane's part of the result of src[from:to]. Positions count from origin.
func Stretch[T, P any, O Op[T, P]](op O, src []T, from, to, origin, lane int, team Team) P {
	result := op.Empty()
	// Wide loads start at multiples of four, where they are aligned if src is.
	first, last := (from+3)>>2, to>>2
	inQuads := 4 * max(0, last-first)
	//hoist:unroll 1
	for i := from + lane; i < to-inQuads; i += team.Size() {
		at := i
		if i >= 4*first {
			at += inQuads
		}
		result = op.Combine(result, op.Of(src[at], uint32(at-origin)))
	}
	next, apart := first+lane, team.Size()
	//hoist:unroll 1
	for ; next+(quads-1)*apart < last; next += quads * apart {
		var loaded [quads][4]T
		for q := range quads {
			loaded[q] = [4]T(src[4*(next+q*apart):])
		}
		for q := range quads {
			result = op.Combine(result, ofQuad(op, loaded[q], uint32(4*(next+q*apart)-origin)))
		}
	}
	//hoist:unroll 1
	for ; next < last; next += apart {
		result = op.Combine(result, ofQuad(op, [4]T(src[4*next:]), uint32(4*next-origin)))
	}
	return result
}

func ofQuad[T, P any, O Op[T, P]](op O, q [4]T, position uint32) P {
	front := op.Combine(op.Of(q[0], position), op.Of(q[1], position+1))
	back := op.Combine(op.Of(q[2], position+2), op.Of(q[3], position+3))
	return op.Combine(front, back)
}

// Join leaves the combination of each team's parts in its first lane.
func Join[T, P any, O Op[T, P]](g kernels.Group, op O, parts kernels.ItemVar[P], team Team) {
	g.RequireSize(Items)
	if team == Whole {
		all := kernels.Reduce(g, parts, op.Combine)
		for it := range g.Items() {
			*parts.Of(it) = all
		}
		return
	}
	s := subgroup.Of(g)
	other, partner := kernels.PerItem[P](g), kernels.PerItem[int](g)
	//hoist:unroll 1
	for distance := 1; distance < team.Size(); distance *= 2 {
		for it := range g.Items() {
			*other.Of(it) = *parts.Of(it)
			*partner.Of(it) = s.Lane(it) ^ distance
		}
		subgroup.Shuffle(s, other, partner)
		for it := range g.Items() {
			*parts.Of(it) = op.Combine(*parts.Of(it), *other.Of(it))
		}
	}
}
