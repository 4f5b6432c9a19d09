package segments

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// reduceOnCPU makes a share of each fold.Block steps.
func reduceOnCPU[T kernels.Number](c *call.Call, dst fold.Results[T], src memory.Buffer[T], offsets memory.Buffer[int32]) {
	shares := sharesOf(dst.Len(), src.Len(), fold.Block)
	carried := newCarries[T](c, dst.Kind, shares)
	call.Run(c, "reduceShares", reduceShares[T], min(shares, c.Units),
		fold.Optional(dst.Values), fold.Optional(carried.Values), fold.Optional(dst.Positions), fold.Optional(carried.Positions),
		fold.Optional(carried.owners), src, offsets, dst.Kind)
	carried.joinOnCPU(c, dst, src)
}

func (cs carries[T]) joinOnCPU(c *call.Call, dst fold.Results[T], src memory.Buffer[T]) {
	switch {
	case cs.Len() == 0:
	case dst.Kind.IsArg():
		call.Run(c, "joinPositions", joinPositions[T], 1, dst.Positions, cs.Positions, cs.owners, src, dst.Kind)
	default:
		call.Run(c, "joinValues", joinValues[T], 1, dst.Values, cs.Values, cs.owners, dst.Kind)
	}
}

func reduceShares[T kernels.Number](g kernels.Group, values, carriedValues []T, positions, carriedPositions, owners []int32,
	src []T, offsets []int32, kind fold.Kind) {
	p, identity := newPath(offsets, len(offsets)-1, len(src)), fold.Identity[T](kind)
	shares := int((p.length-1)/fold.Block) + 1
	if g.ID() == 0 {
		for i := shares; i < len(owners); i++ {
			owners[i] = -1
		}
	}
	from, to := call.Share(g, shares)
	for share := from; share < to; share++ {
		low := int64(share) * fold.Block
		reducePart := func(values []T, positions []int32, at, segment int) {
			from, to := p.within(segment, low, low+fold.Block)
			switch {
			case !kind.IsArg():
				values[at] = fold.Value(kind, identity, src[from:to])
			case from == to:
				positions[at] = -1
			default:
				positions[at] = int32(from + fold.Position(kind, src[from:to]))
			}
		}
		first, last := p.before(low), p.before(low+fold.Block)
		if len(owners) > 0 {
			owners[share] = p.owner(first, low)
		}
		if first > 0 {
			reducePart(carriedValues, carriedPositions, share, first-1)
		}
		if first >= last {
			continue
		}
		// Only the last segment can go on beyond the share.
		if kind.IsArg() {
			positionsInWhole(positions[first:last-1], src, offsets[first:last], kind)
		} else {
			valuesOfWhole(values[first:last-1], src, offsets[first:last], kind, identity)
		}
		reducePart(values, positions, last-1, last-1)
	}
}

// segmentOf repeats check, which Go would not inline where it compiles these loops, in the user's package.
func segmentOf[T any](src []T, from, to int32) []T {
	if uint(from) > uint(len(src)) || uint(to) > uint(len(src)) {
		panic("an offset is out of range: it is negative, or beyond the end of src")
	}
	if from > to {
		panic("the offsets decrease")
	}
	return src[from:to]
}

func valuesOfWhole[T kernels.Number](dst, src []T, offsets []int32, kind fold.Kind, identity T) {
	from, ends := offsets[0], offsets[1:][:len(dst)]
	switch kind {
	case fold.Sum:
		for i, to := range ends {
			dst[i] = fold.Total(segmentOf(src, from, to))
			from = to
		}
	case fold.Min:
		for i, to := range ends {
			dst[i] = fold.Least(identity, segmentOf(src, from, to))
			from = to
		}
	default:
		for i, to := range ends {
			dst[i] = fold.Greatest(identity, segmentOf(src, from, to))
			from = to
		}
	}
}

func positionsInWhole[T kernels.Number](dst []int32, src []T, offsets []int32, kind fold.Kind) {
	from := offsets[0]
	for i, to := range offsets[1:][:len(dst)] {
		at := -1
		if x := segmentOf(src, from, to); len(x) > 0 {
			if kind == fold.ArgMin {
				at = fold.FirstLeast(x)
			} else {
				at = fold.FirstGreatest(x)
			}
			if fold.IsFloatZero(x[at]) {
				at = fold.BestZero(kind, x, at)
			}
			at += int(from)
		}
		dst[i] = int32(at)
		from = to
	}
}

// joinValues and joinPositions pass over what is out of range. After bad offsets
// the first pass has left anything there, and its failure is the one to report.
func joinValues[T kernels.Number](_ kernels.Group, dst, carried []T, owners []int32, kind fold.Kind) {
	for i, owner := range owners {
		if inRange(owner, dst) {
			dst[owner] = fold.Combine(kind, dst[owner], carried[i])
		}
	}
}

func joinPositions[T kernels.Number](_ kernels.Group, dst, carried, owners []int32, src []T, kind fold.Kind) {
	for i, owner := range owners {
		if !inRange(owner, dst) || !inRange(dst[owner], src) || !inRange(carried[i], src) {
			continue
		}
		if fold.Position(kind, []T{src[dst[owner]], src[carried[i]]}) == 1 {
			dst[owner] = carried[i]
		}
	}
}

func inRange[T any](i int32, s []T) bool { return uint(i) < uint(len(s)) }
