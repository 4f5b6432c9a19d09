package transpose

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// block is the number of elements that the CPU moves while their cache lines are at hand.
const block = 64 * 64

func copyWhole[T any](g kernels.Group, dst, src []T) {
	from, to := call.Share(g, len(src))
	copy(dst[from:to], src[from:to])
}

func copyBlocks[T any](g kernels.Group, dst, src []T, s shape) {
	width := min(s.Cols, block)
	if s.Flip {
		width = min(s.Cols, block/min(s.Rows, 64))
	}
	height, across := block/width, call.Ceil(s.Cols, width)
	from, to := call.Share(g, across*call.Ceil(s.Rows, height))
	for i := from; i < to; i++ {
		row, col := i/across*height, i%across*width
		part := s
		part.Rows, part.Cols = min(height, s.Rows-row), min(width, s.Cols-col)
		if s.Flip {
			flipBlock(dst[col*s.DstStride+row:], src[row*s.SrcStride+col:], &part)
		} else {
			copyBlock(dst[row*s.DstStride+col:], src[row*s.SrcStride+col:], &part)
		}
	}
}

func copyBlock[T any](dst, src []T, s *shape) {
	if s.Cols <= 2 {
		for col := range s.Cols {
			copyLine(dst[col:], src[col:], s.Rows, s.DstStride, s.SrcStride)
		}
		return
	}
	for row := range s.Rows {
		copy(dst[row*s.DstStride:][:s.Cols], src[row*s.SrcStride:])
	}
}

func flipBlock[T any](dst, src []T, s *shape) {
	if s.Rows < 8 {
		for row := range s.Rows {
			spread(dst[row:], src[row*s.SrcStride:][:s.Cols], s.DstStride)
		}
		return
	}
	col := 0
	for ; col+4 <= s.Cols; col += 4 {
		flipFour(dst[col*s.DstStride:], src[col:], s.Rows, s.DstStride, s.SrcStride)
	}
	for ; col < s.Cols; col++ {
		copyLine(dst[col*s.DstStride:], src[col:], s.Rows, 1, s.SrcStride)
	}
}

// flipFour moves four columns at once, since a stride that is a power of two lets few rows stay in the nearest cache.
func flipFour[T any](dst, src []T, rows, dstStride, srcStride int) {
	a, b, c, d := dst[:rows], dst[dstStride:][:rows], dst[2*dstStride:][:rows], dst[3*dstStride:][:rows]
	for row := range a {
		at := row * srcStride
		four := src[at : at+4 : at+4]
		a[row], b[row], c[row], d[row] = four[0], four[1], four[2], four[3]
	}
}

// spread and copyLine would have too few registers if they were inlined.
//
//go:noinline
func spread[T any](dst, src []T, step int) {
	at := 0
	for _, v := range src {
		dst[at] = v
		at += step
	}
}

//go:noinline
func copyLine[T any](dst, src []T, n, dstStep, srcStep int) {
	for i := range n {
		dst[i*dstStep] = src[i*srcStep]
	}
}
