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
	load(i int) P
	store(i int, result P)
}

type sums[T call.Addend] struct{ values []T }

func (s sums[T]) load(i int) T       { return s.values[i] }
func (s sums[T]) store(i int, sum T) { s.values[i] = sum }

// choices has either values, or positions in src.
type choices[U call.Bits] struct {
	op        fold.Chooser[U]
	values    []U
	positions []int32
	src       []U
}

func (c choices[U]) load(i int) fold.Best[U] {
	if len(c.values) > 0 {
		return c.op.Of(c.values[i], 0)
	}
	if at := uint32(c.positions[i]); uint(at) < uint(len(c.src)) {
		return c.op.Of(c.src[at], at)
	}
	return c.op.Empty()
}

func (c choices[U]) store(i int, best fold.Best[U]) {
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

func teamOf(class int) fold.Team {
	switch class {
	case 0:
		return 0
	case 1:
		return 3
	case 2:
		return fold.SubGroup
	}
	return fold.Whole
}

// census has 16 bits for the number of a batch's segments in each class.
type census uint64

func (c census) of(class int) int { return int(c >> (16 * class & 63) & 0xffff) }

// starts returns for each class the total of those before it.
func (c census) starts() census { return c<<16 + c<<32 + c<<48 }

// task is the part of a segment that lies in a group's share.
type task struct{ segment, from, to int32 }

// reduceShare takes the segments of the group's share in batches. It sorts each
// batch by class, and gives each segment to a team of the size that suits it.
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
	var tasks [fold.Items]task
	for batch := max(0, first-1); batch < last; batch += fold.Items {
		all := sortBatch(g, &tasks, p, batch, last, low, low+share)
		//hoist:unroll 1
		for class := range classes {
			reduceTasks(g, op, src, &tasks, all.starts().of(class), all.of(class), teamOf(class), func(segment int, result P) {
				if segment < first {
					carried.store(g.ID(), result)
				} else {
					dst.store(segment, result)
				}
			})
		}
	}
}

// sortBatch lists by class the segments from first on, up to last or one for each item.
func sortBatch(g kernels.Group, tasks *[fold.Items]task, p path, first, last int, low, high int64) census {
	own, earlier := kernels.PerItem[task](g), kernels.PerItem[census](g)
	for it := range g.Items() {
		if segment := first + it.Local(); segment < last {
			from, to := p.within(segment, low, high)
			*own.Of(it) = task{int32(segment), int32(from), int32(to)}
			*earlier.Of(it) = 1 << (16 * classOf(to-from))
		}
	}
	all := kernels.ExclusiveScan(g, earlier)
	for it := range g.Items() {
		if t := *own.Of(it); first+it.Local() < last {
			tasks[uint8((all.starts() + *earlier.Of(it)).of(classOf(int(t.to-t.from))))] = t
		}
	}
	return all
}

// reduceTasks does the n tasks from start on, with teams of one size.
func reduceTasks[T, P any, O fold.Op[T, P]](g kernels.Group, op O, src []T, tasks *[fold.Items]task, start, n int, team fold.Team, store func(segment int, result P)) {
	//hoist:unroll 1
	for done := 0; done < n; done += team.PerGroup() {
		parts := kernels.PerItem[P](g)
		for it := range g.Items() {
			if own, lane := team.Of(it); done+own < n {
				t := tasks[uint8(start+done+own)]
				*parts.Of(it) = fold.Stretch(op, src, int(t.from), int(t.to), 0, lane, team)
			}
		}
		fold.Join(g, op, parts, team)
		for it := range g.Items() {
			if own, lane := team.Of(it); lane == 0 && done+own < n {
				store(int(tasks[uint8(start+done+own)].segment), *parts.Of(it))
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
			*parts.Of(it) = op.Combine(*parts.Of(it), carried.load(i))
		}
	}
	all := kernels.Reduce(g, parts, op.Combine)
	for it := range g.Items() {
		if it.Local() == 0 {
			dst.store(int(owner), op.Combine(dst.load(int(owner)), all))
		}
	}
}
