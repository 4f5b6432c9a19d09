package support

import "github.com/hoist-gpu/hoist/kernels"

// Each exported function here is the GPU's form of one in package subgroup, and
// takes the size of a sub-group after the group. It combines values in the order
// that package workgroup does on the CPU.

// place is that of an item in its sub-group.
type place struct {
	lane int
	// width is the number of the sub-group's items, and start the place of its first among the hardware's lanes.
	width, start int
}

func placeOf(g kernels.Group, it kernels.Item, size int) place {
	lane, start := it.Rank()&(size-1), it.Rank()&(lanes-size)
	if surely(g.Len()&(size-1) == 0) {
		return place{lane, size, start}
	}
	return place{lane, min(size, g.Len()-it.Rank()+lane), start}
}

// own keeps the bits of the item's sub-group in a mask of the hardware's lanes.
func (p place) own(mask uint32) uint32 { return mask >> uint(p.start) & p.everyone() }

func (p place) everyone() uint32 { return ^uint32(0) >> uint(lanes-p.width) }

// valueOf returns v of a lane that the sub-group has.
func valueOf[T any](p place, v T, lane int) T { return shuffle(v, p.start+lane) }

// valueOrOwn is valueOf for a lane that the sub-group may lack.
func valueOrOwn[T any](p place, v T, lane int) T {
	if uint(lane) >= uint(p.width) {
		lane = p.lane
	}
	return valueOf(p, v, lane)
}

func add[T kernels.Number](a, b T) T      { return a + b }
func least[T kernels.Number](a, b T) T    { return min(a, b) }
func greatest[T kernels.Number](a, b T) T { return max(a, b) }

// tree leaves the combination of each sub-group in its first lane. If f commutes
// and cannot fail, all lanes take part, and so all of a full sub-group get the result.
func tree[T any](g kernels.Group, size int, v kernels.ItemVar[T], f func(a, b T) T, commutes bool) {
	for step := 1; step < size && !surely(step >= g.Len()); step *= 2 {
		for it := range g.Items() {
			p, own := placeOf(g, it, size), v.Of(it)
			partner := p.lane ^ step
			other := valueOf(p, *own, min(partner, p.width-1))
			if partner < p.width && (commutes || p.lane&(2*step-1) == 0) {
				callable(f)
				*own = f(*own, other)
			}
		}
	}
}

// ladder gives each lane the combination of those up to it.
func ladder[T any](g kernels.Group, size int, v kernels.ItemVar[T], f func(a, b T) T) {
	for step := 1; step < size && !surely(step >= g.Len()); step *= 2 {
		for it := range g.Items() {
			p, own := placeOf(g, it, size), v.Of(it)
			other := valueOf(p, *own, max(p.lane-step, 0))
			if p.lane >= step {
				callable(f)
				*own = f(other, *own)
			}
		}
	}
}

// stepBack turns the result of ladder into the combination of first and the lanes before.
func stepBack[T any](p place, own *T, first T, f func(a, b T) T) {
	before := valueOf(p, *own, max(p.lane-1, 0))
	*own = first
	if p.lane > 0 {
		callable(f)
		*own = f(first, before)
	}
}

func combineAll[T any](g kernels.Group, size int, v kernels.ItemVar[T], f func(a, b T) T) {
	tree(g, size, v, f, true)
	if !surely(g.Len()&(size-1) == 0) {
		SubgroupBroadcast(g, size, v, 0)
	}
}

func SubgroupSum[T kernels.Number](g kernels.Group, size int, v kernels.ItemVar[T]) {
	combineAll(g, size, v, add[T])
}

func SubgroupMin[T kernels.Number](g kernels.Group, size int, v kernels.ItemVar[T]) {
	combineAll(g, size, v, least[T])
}

func SubgroupMax[T kernels.Number](g kernels.Group, size int, v kernels.ItemVar[T]) {
	combineAll(g, size, v, greatest[T])
}

func SubgroupReduce[T any](g kernels.Group, size int, v kernels.ItemVar[T], f func(a, b T) T) {
	tree(g, size, v, f, false)
	SubgroupBroadcast(g, size, v, 0)
}

func SubgroupExclusiveScan[T kernels.Number](g kernels.Group, size int, v kernels.ItemVar[T]) {
	SubgroupExclusiveScanFunc(g, size, v, 0, add[T])
}

func SubgroupInclusiveScan[T kernels.Number](g kernels.Group, size int, v kernels.ItemVar[T]) {
	ladder(g, size, v, add[T])
}

func SubgroupExclusiveScanFunc[T any](g kernels.Group, size int, v kernels.ItemVar[T], first T, f func(a, b T) T) {
	ladder(g, size, v, f)
	for it := range g.Items() {
		stepBack(placeOf(g, it, size), v.Of(it), first, f)
	}
}

func SubgroupBroadcast[T any](g kernels.Group, size int, v kernels.ItemVar[T], lane int) {
	for it := range g.Items() {
		*v.Of(it) = valueOrOwn(placeOf(g, it, size), *v.Of(it), lane)
	}
}

func SubgroupShuffle[T any](g kernels.Group, size int, v kernels.ItemVar[T], from kernels.ItemVar[int]) {
	for it := range g.Items() {
		*v.Of(it) = valueOrOwn(placeOf(g, it, size), *v.Of(it), *from.Of(it))
	}
}

func SubgroupAny(g kernels.Group, size int, v kernels.ItemVar[bool]) {
	for it := range g.Items() {
		*v.Of(it) = placeOf(g, it, size).own(ballot(*v.Of(it))) != 0
	}
}

func SubgroupAll(g kernels.Group, size int, v kernels.ItemVar[bool]) {
	for it := range g.Items() {
		*v.Of(it) = placeOf(g, it, size).own(ballot(!*v.Of(it))) == 0
	}
}

func SubgroupBallot(g kernels.Group, size int, masks kernels.ItemVar[uint32], v kernels.ItemVar[bool]) {
	for it := range g.Items() {
		*masks.Of(it) = placeOf(g, it, size).own(ballot(*v.Of(it)))
	}
}

func SubgroupMatch[T kernels.Integer](g kernels.Group, size int, masks kernels.ItemVar[uint32], v kernels.ItemVar[T]) {
	for it := range g.Items() {
		*masks.Of(it) = placeOf(g, it, size).own(match(*v.Of(it)))
	}
}
