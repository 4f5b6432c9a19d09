package segments

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/kernels"
)

//hoist:kernel separate types=uint8,uint16,uint32,uint64,float32,float64
func sumSegments[T call.Addend](g kernels.Group, dst, carried []T, owners []int32, src kernels.ReadOnly[T],
	offsets, count kernels.ReadOnly[int32], second bool) {
	if second {
		joinCarries(g, fold.Adder[T]{}, sums[T]{dst}, sums[T]{carried}, owners)
		return
	}
	reduceShare(g, fold.Adder[T]{}, sums[T]{dst}, sums[T]{carried}, owners, src, offsets, count)
}

//hoist:kernel separate types=uint8,uint16,uint32,uint64
func chooseInSegments[U call.Bits](g kernels.Group, values, carriedValues []U, positions, carriedPositions, owners []int32, src kernels.ReadOnly[U],
	offsets, count kernels.ReadOnly[int32], ranking fold.Ranking, second bool) {
	op := fold.NewChooser[U](ranking)
	dst, carried := choices[U]{op, values, positions, src}, choices[U]{op, carriedValues, carriedPositions, src}
	if second {
		joinCarries(g, op, dst, carried, owners)
		return
	}
	reduceShare(g, op, dst, carried, owners, src, offsets, count)
}

// table keeps results in buffers.
type table[P any] interface {
	Load(i int) P
	Store(i int, result P)
}

type sums[T call.Addend] struct{ values []T }

func (s sums[T]) Load(i int) T       { return s.values[i] }
func (s sums[T]) Store(i int, sum T) { s.values[i] = sum }

// choices has either values, or positions in src.
type choices[U call.Bits] struct {
	op        fold.Chooser[U]
	values    []U
	positions []int32
	src       []U
}

func (c choices[U]) Load(i int) fold.Best[U] {
	if len(c.values) > 0 {
		return c.op.Of(c.values[i], 0)
	}
	if at := uint32(c.positions[i]); uint(at) < uint(len(c.src)) {
		return c.op.Of(c.src[at], at)
	}
	return c.op.Empty()
}

func (c choices[U]) Store(i int, best fold.Best[U]) {
	if len(c.values) > 0 {
		c.values[i] = c.op.Bits(best)
	} else {
		c.positions[i] = int32(best.Position)
	}
}

// The longest segments that are left to one item, to eight, and to a sub-group. The rest take a whole group.
const (
	Tiny   = fold.Step
	Small  = 8 * fold.Step
	Medium = 128 * fold.Step

	classes = 4
)

// classOf returns which of those four kinds a segment is of.
func classOf(length int) int {
	switch {
	case length <= Tiny:
		return 0
	case length <= Small:
		return 1
	case length <= Medium:
		return 2
	}
	return 3
}

// teamOf has no switch, with which Intel's CPU runtime gets the shuffles wrong: see docs/internals/test-drivers.md.
func teamOf(class int) fold.Team {
	const teams = 3<<4 | fold.SubGroup<<8 | fold.Whole<<12
	return teams >> (4 * class) & 15
}

// task is the part of a segment that lies in a group's share.
type task struct{ segment, from, to int32 }

// batch lists some segments by class. A list's order varies from run to run, and no result depends on it.
// Tiny segments are the most numerous, so they are not counted: the first list has a place for each item, which may be vacant.
type batch struct {
	tasks [classes][fold.Items]task
	sizes [classes]int32
}

// vacant is the segment of a task that is none.
const vacant = -1

// reduceShare takes the segments of the group's share in batches, and gives each to a team of the size that suits it.
func reduceShare[T, P any, O fold.Op[T, P], R table[P]](g kernels.Group, op O, dst, carried R, owners []int32, src []T, offsets, count []int32) {
	segments := len(offsets) - 1
	if len(count) > 0 {
		segments = max(0, min(segments, int(count[0])))
	}
	p := newPath(offsets, segments, len(src))
	share := int64(uint64(p.length-1)/uint64(g.Count())) + 1
	low := int64(g.ID()) * share
	var ends [2]int
	for it := range g.Items() {
		if it.Local() < len(ends) {
			ends[it.Local()] = p.before(low + int64(it.Local())*share)
		}
	}
	first, last := ends[0], ends[1]
	for it := range g.Items() {
		if it.Local() == 0 && len(owners) > 0 {
			owners[g.ID()] = p.owner(first, low)
		}
	}
	var b batch
	for next := max(0, first-1); next < last; next += fold.Items {
		b.list(g, p, next, last, low, low+share)
		//hoist:unroll 1
		for class := range classes {
			reduceTasks(g, op, src, &b.tasks[class], int(b.sizes[class]), teamOf(class), func(segment int, result P) {
				if segment < first {
					carried.Store(g.ID(), result)
				} else {
					dst.Store(segment, result)
				}
			})
		}
	}
}

// list takes the segments from first on, up to last or one for each item.
func (b *batch) list(g kernels.Group, p path, first, last int, low, high int64) {
	b.sizes = [classes]int32{fold.Items}
	for it := range g.Items() {
		b.tasks[0][it.Local()] = task{segment: vacant}
		if segment := first + it.Local(); segment < last {
			from, to := p.within(segment, low, high)
			class, place := classOf(to-from), int32(it.Local())
			if class > 0 {
				place = kernels.AtomicAdd(&b.sizes[class], 1)
			}
			b.tasks[class][uint8(place)] = task{int32(segment), int32(from), int32(to)}
		}
	}
}

// reduceTasks does the first n tasks, with teams of one size.
func reduceTasks[T, P any, O fold.Op[T, P]](g kernels.Group, op O, src []T, tasks *[fold.Items]task, n int, team fold.Team, store func(segment int, result P)) {
	//hoist:unroll 1
	for done := 0; done < n; done += team.PerGroup() {
		parts := kernels.PerItem[P](g)
		for it := range g.Items() {
			if own, lane := team.Of(it); done+own < n {
				t := tasks[uint8(done+own)]
				*parts.Of(it) = fold.Stretch(op, src, int(t.from), int(t.to), 0, lane, team)
			}
		}
		fold.Join(g, op, parts, team)
		for it := range g.Items() {
			own, lane := team.Of(it)
			if segment := tasks[uint8(done+own)].segment; lane == 0 && done+own < n && segment != vacant {
				store(int(segment), *parts.Of(it))
			}
		}
	}
}

// joinCarries leaves all the carries of a segment, which are neighbours, to the group that has the first.
func joinCarries[T, P any, O fold.Op[T, P], R table[P]](g kernels.Group, op O, dst, carried R, owners []int32) {
	owner := owners[g.ID()]
	if owner < 0 || g.ID() > 0 && owners[g.ID()-1] == owner {
		return
	}
	parts := kernels.PerItem[P](g)
	for it := range g.Items() {
		*parts.Of(it) = op.Empty()
		//hoist:unroll 1
		for i := g.ID() + it.Local(); i < len(owners) && owners[i] == owner; i += fold.Items {
			*parts.Of(it) = op.Combine(*parts.Of(it), carried.Load(i))
		}
	}
	all := kernels.Reduce(g, parts, op.Combine)
	for it := range g.Items() {
		if it.Local() == 0 {
			dst.Store(int(owner), op.Combine(dst.Load(int(owner)), all))
		}
	}
}
