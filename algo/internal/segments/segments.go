// Package segments computes the sum, the minimum, the maximum or its position for each segment of a buffer.
//
// The work is laid out as one path, and cut into equal shares, as in Merrill and
// Garland's merge-based product of a sparse matrix and a vector. The share in which
// a segment starts writes its result. What a later share finds for it is that
// share's carry, and a second pass combines the carries with the results.
package segments

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

const (
	// Share is the least part of the path that is worth a GPU's group.
	Share = 8192
	// groupsPerUnit is a multiple of what a unit holds at once, which is four or six.
	groupsPerUnit = 12
)

// Reduce enqueues reducing each src[offsets[i]:offsets[i+1]] to element i of dst, which has one fewer than offsets.
func Reduce[T kernels.Number](c *call.Call, dst fold.Results[T], src memory.Buffer[T], offsets memory.Buffer[int32]) {
	switch {
	case !c.OK() || dst.Len() == 0:
	case c.CPU:
		reduceOnCPU(c, dst, src, offsets)
	default:
		plan(c, dst, src).launch(c, offsets, memory.Buffer[int32]{})
	}
}

// carries has an element for each share, or none if there is one share.
type carries[T kernels.Number] struct {
	fold.Results[T]
	// owners has the segment that each carry belongs to, or -1 if the share has none.
	owners memory.Buffer[int32]
}

func newCarries[T kernels.Number](c *call.Call, kind fold.Kind, shares int) carries[T] {
	switch {
	case shares == 1:
		return carries[T]{}
	case kind.IsArg():
		return carries[T]{fold.Positions[T](kind, call.Temp[int32](c, shares)), call.Temp[int32](c, shares)}
	}
	return carries[T]{fold.Values(kind, call.Temp[T](c, shares)), call.Temp[int32](c, shares)}
}

// sharesOf returns how many shares of the given size the longest path takes.
func sharesOf(segments, elements, size int) int {
	return int((longest(segments, elements) + int64(size) - 1) / int64(size))
}

// work is a reduction on a GPU that has taken its temporaries.
type work[T kernels.Number] struct {
	dst     fold.Results[T]
	src     memory.Buffer[T]
	carried carries[T]
	groups  int
}

// plan takes the temporaries for reducing src to as many results as dst has, or fewer. dst is not empty.
func plan[T kernels.Number](c *call.Call, dst fold.Results[T], src memory.Buffer[T]) work[T] {
	groups := min(sharesOf(dst.Len(), src.Len(), Share), c.Units*groupsPerUnit)
	return work[T]{dst, src, newCarries[T](c, dst.Kind, groups), groups}
}

// launch enqueues the work. If count has an element, only that many segments are reduced.
func (w work[T]) launch(c *call.Call, offsets, count memory.Buffer[int32]) {
	w.pass(c, offsets, count, false)
	if w.groups > 1 {
		w.pass(c, offsets, count, true)
	}
}

func (w work[T]) pass(c *call.Call, offsets, count memory.Buffer[int32], second bool) {
	grid, owners := kernels.Groups(w.groups), fold.Optional(w.carried.owners)
	if w.dst.Kind != fold.Sum {
		call.Launch(c, LoadKernels, "chooseInSegments"+call.BitsName[T](), grid,
			fold.OptionalBits(c, w.dst.Values), fold.OptionalBits(c, w.carried.Values),
			fold.Optional(w.dst.Positions), fold.Optional(w.carried.Positions), owners,
			call.AsBits(c, w.src), offsets, fold.Optional(count), fold.RankingOf[T](w.dst.Kind), second)
		return
	}
	var carried any
	if w.groups > 1 {
		carried = call.AsAddends(c, w.carried.Values)
	}
	call.Launch(c, LoadKernels, "sumSegments"+call.AddendName[T](), grid,
		call.AsAddends(c, w.dst.Values), carried, owners, call.AsAddends(c, w.src), offsets, fold.Optional(count), second)
}
