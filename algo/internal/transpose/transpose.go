// Package transpose copies a matrix from one layout to another.
package transpose

//go:generate go tool hoist gen

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// shape describes the source as rows of neighbouring elements.
type shape struct {
	Rows, Cols           int
	DstStride, SrcStride int
	// Flip says that the destination's neighbours are those of a column.
	Flip bool
}

// Copy enqueues setting each element of dst to that of src. They have one shape.
func Copy[T any](c *call.Call, dst, src call.Matrix[T]) {
	if !c.OK() || src.Data.Len() == 0 {
		return
	}
	if src.ColumnMajor {
		dst, src = dst.Transposed(), src.Transposed()
	}
	// A lone row may have any stride, and multiples of that could overflow.
	s := shape{src.Rows, src.Cols, min(dst.Stride, dst.Data.Len()), min(src.Stride, src.Data.Len()), dst.ColumnMajor}
	n := s.Rows * s.Cols
	whole := dst.Data.Len() == n && src.Data.Len() == n && (!s.Flip || s.Rows == 1 || s.Cols == 1)
	switch {
	case c.CPU && whole:
		call.Run(c, "copyWhole", copyWhole[T], c.Parts(n), dst.Data, src.Data)
	case c.CPU:
		call.Run(c, "copyBlocks", copyBlocks[T], c.Parts(n), dst.Data, src.Data, s)
	case whole:
		// Any rows will do, so take those that fill the tiles. The kernel stops at the end
		// of the data, which it needs to be that of a quad if a row is whole quads.
		cols := items - min(1, n%4)
		launch(c, dst, src, shape{call.Ceil(n, cols), cols, cols, cols, false})
	default:
		launch(c, dst, src, s)
	}
}

func launch[T any](c *call.Call, dst, src call.Matrix[T], s shape) {
	// Tiles are square, unless a thin matrix would leave most of each empty.
	width := tileBits / 2
	if s.Cols < Side {
		width = max(bits.Len(uint(s.Cols-1)), narrowest)
	} else if s.Rows < Side {
		width = tileBits - max(bits.Len(uint(s.Rows-1)), narrowest)
	}
	across, down := call.Ceil(s.Cols, 1<<width), call.Ceil(s.Rows, tile>>width)
	call.Launch(c, LoadKernels, "copyTiles"+call.BitsName[T](), kernels.Groups(across*down),
		call.AsBits(c, dst.Data), call.AsBits(c, src.Data), s, uint32(across), uint32(width))
}
