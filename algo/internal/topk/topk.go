// Package topk finds the best few elements of each row of a matrix.
//
// A pass cuts each row into tiles, and writes the best k of each in order. Those
// are the rows of the next pass, until one tile is left. Equal elements keep their
// order throughout, so a tie goes to the lower position.
//
// If k is more than a GPU's group can sort, the first pass only sorts small tiles,
// and in the others a tile is two sorted runs, which are merged.
package topk

//go:generate go tool hoist gen

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// pass is the shapes in one launch, and a kernel's argument.
type pass struct {
	Rows, Cols, K, Tile                    int
	SrcStride, ValueStride, PositionStride int
	// Run is the length of the sorted runs in src if they are to be merged, and otherwise zero.
	Run int
}

func (p pass) tiles() int { return (p.Cols-1)/p.Tile + 1 }

// winners returns the length of a row of results. The last tile may have fewer than K elements.
func (p pass) winners() int {
	full := p.tiles() - 1
	return full*p.K + min(p.K, p.Cols-full*p.Tile)
}

// Selector selects from matrices of one width. It takes its temporaries once, however often it is used.
type Selector[T kernels.Number] struct {
	c     *call.Call
	least bool
	// stages has an element for each pass but the last.
	stages []stage[T]
	// last lacks the strides of the results.
	last pass
}

// stage is a pass and the temporaries that it writes.
type stage[T any] struct {
	pass
	values    memory.Buffer[T]
	positions memory.Buffer[int32]
}

// New returns a Selector of the greatest k of cols elements in up to that many rows.
// T must be a float if it is to select the least. Either way, NaN is last.
func New[T kernels.Number](c *call.Call, rows, cols, k int, least bool) *Selector[T] {
	s := &Selector[T]{c: c, least: least}
	if !c.OK() || rows == 0 || k == 0 {
		return s
	}
	p := pass{Cols: cols, K: k, Tile: Tile}
	merge := !c.CPU && k > Most
	if merge {
		p.K, p.Tile = Most, Most
	} else if c.CPU {
		p.Tile = tileOnCPU(c, rows, cols, k)
	}
	for p.Cols > p.Tile {
		winners := p.winners()
		p.ValueStride, p.PositionStride = winners, winners
		s.addStage(p, rows*winners)
		p.Cols = winners
		if merge {
			p.Run = p.K
			p.Tile = p.Run + min(p.Run, p.Cols-p.Run)
			p.K = min(k, p.Tile)
		} else if c.CPU {
			p.Tile = p.Cols
		}
	}
	s.last = p
	return s
}

// addStage reuses the temporaries of the stage before the last, since rows never grow.
func (s *Selector[T]) addStage(p pass, elements int) {
	next := stage[T]{pass: p}
	if n := len(s.stages); n >= 2 {
		next.values, next.positions = s.stages[n-2].values, s.stages[n-2].positions
	} else {
		next.values, next.positions = call.Temp[T](s.c, elements), call.Temp[int32](s.c, elements)
	}
	s.stages = append(s.stages, next)
}

// Select enqueues writing the best of each row of src in order, and where in the row they are.
func (s *Selector[T]) Select(values call.Matrix[T], positions call.Matrix[int32], src call.Matrix[T]) {
	if !s.c.OK() || values.Rows == 0 || values.Cols == 0 {
		return
	}
	from, origins, stride := src.Data, any(nil), src.Stride
	for _, next := range s.stages {
		next.Rows, next.SrcStride = src.Rows, stride
		s.launch(next, from, origins)
		from, origins, stride = next.values, next.positions, next.ValueStride
	}
	last := stage[T]{s.last, values.Data, positions.Data}
	last.Rows, last.SrcStride = src.Rows, stride
	last.ValueStride, last.PositionStride = values.Stride, positions.Stride
	s.launch(last, from, origins)
}

func orderOf[T kernels.Number](least bool) order.Order {
	if least {
		return order.Of[T]().Reversed()
	}
	return order.Of[T]()
}

func (s *Selector[T]) launch(to stage[T], src memory.Buffer[T], origins any) {
	c, p, values, positions := s.c, to.pass, to.values, to.positions
	switch {
	case c.CPU:
		call.Run(c, "bestByHeap", bestByHeap[T], min(p.Rows*p.tiles(), c.Parts(p.Rows*p.Cols)), values, positions, src, origins, p, s.least)
	case p.Run > 0:
		call.Launch(c, LoadKernels, "mergeRuns"+call.BitsName[T](), kernels.Groups(p.Rows*call.Ceil(p.Cols, items)),
			call.AsBits(c, values), positions, call.AsBits(c, src), origins, p, orderOf[T](s.least))
	case origins == nil && short(c, p):
		call.Launch(c, LoadKernels, "bestOfShortRows"+call.BitsName[T](), kernels.Groups(call.Ceil(p.Rows, items/lanes)),
			call.AsBits(c, values), positions, call.AsBits(c, src), p, orderOf[T](s.least))
	default:
		// Sorting some spare candidates is quicker than narrowing them down.
		room := min(Most, max(64, 1<<bits.Len(uint(p.K+p.K/4))))
		call.Launch(c, LoadKernels, "bestOfTiles"+call.BitsName[T](), kernels.Groups(p.Rows*p.tiles()),
			call.AsBits(c, values), positions, call.AsBits(c, src), origins, p, orderOf[T](s.least), int32(room))
	}
}

// BytesPerElement bounds the temporaries for selecting k, for each element of the rows.
func BytesPerElement[T any](k int) int {
	both := 2 * (call.Size[T]() + call.Size[int32]())
	if k > Most {
		return both
	}
	// A tile leaves k elements, and so may a last one that is much shorter.
	return max(1, call.Ceil(both*k, Tile))
}
