package product

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// The CPU makes the result in patches, which workers take in turn. It copies a slab of
// each factor into an order in which the innermost loop reads straight ahead.
const (
	patchRows, patchCols = 64, 128
	slabDepth            = 128
)

// slabs has the left factor's lines two by two, and the right one's four by four.
type slabs[T sum] struct {
	left  [patchRows / 2][slabDepth][2]T
	right [patchCols / 4][slabDepth][4]T
	// line is one line on its way there.
	line [slabDepth]T
}

func multiplyOnCPU[T sum, E any](c *call.Call, dst targetBuffer[T], left, right factorBuffer[E]) {
	patches := call.Ceil(dst.Rows, patchRows) * call.Ceil(dst.Cols, patchCols)
	workers := min(patches, c.Parts(dst.Rows*dst.Cols*min(left.Depth, 1<<10)))
	call.Run(c, "multiplyPatches", multiplyPatches[T, E], workers, dst, left, right)
}

func multiplyPatches[T sum, E any](g kernels.Group, dst target[T], left, right factor[E]) {
	var s slabs[T]
	across := call.Ceil(dst.Cols, patchCols)
	for patch := g.ID(); patch < across*call.Ceil(dst.Rows, patchRows); patch += g.Count() {
		row, col := patch/across*patchRows, patch%across*patchCols
		part := target[T]{dst.Data[row*dst.Stride+col:], min(patchRows, dst.Rows-row), min(patchCols, dst.Cols-col), dst.Stride}
		for i := range part.Rows {
			clear(part.Data[i*part.Stride:][:part.Cols])
		}
		for k := 0; k < left.Depth; k += slabDepth {
			line := s.line[:min(slabDepth, left.Depth-k)]
			for i := range part.Rows {
				readLine(line, left, row+i, k)
				for at, v := range line {
					s.left[i/2][at][i%2] = v
				}
			}
			for j := range part.Cols {
				readLine(line, right, col+j, k)
				for at, v := range line {
					s.right[j/4][at][j%4] = v
				}
			}
			s.addTo(part, len(line))
		}
	}
}

// readLine converts the elements of one line, from k on.
func readLine[T sum, E any](dst []T, f factor[E], line, k int) {
	switch src := any(f.Data[line*f.LineStep+k*f.DepthStep:]).(type) {
	case []T:
		for i := range dst {
			dst[i] = src[i*f.DepthStep]
		}
	case []int8:
		for i := range dst {
			dst[i] = T(src[i*f.DepthStep])
		}
	case []kernels.Float16:
		for i := range dst {
			dst[i] = T(src[i*f.DepthStep].Float32())
		}
	}
}

// addTo adds the slabs' product to dst. Lines beyond its edges hold leftovers, whose sums are dropped.
func (s *slabs[T]) addTo(dst target[T], depth int) {
	for j := 0; j < dst.Cols; j += 4 {
		for i := 0; i < dst.Rows; i += 2 {
			sums := twoByFour(s.left[i/2][:depth], s.right[j/4][:depth])
			for r := range min(2, dst.Rows-i) {
				line := dst.Data[(i+r)*dst.Stride+j:][:min(4, dst.Cols-j)]
				for c := range line {
					line[c] += sums[r][c]
				}
			}
		}
	}
}

// twoByFour has as many sums as leave registers for the factors.
func twoByFour[T sum](left [][2]T, right [][4]T) [2][4]T {
	var s00, s01, s02, s03, s10, s11, s12, s13 T
	right = right[:len(left)]
	for k := range left {
		a, b := &left[k], &right[k]
		s00 += a[0] * b[0]
		s01 += a[0] * b[1]
		s02 += a[0] * b[2]
		s03 += a[0] * b[3]
		s10 += a[1] * b[0]
		s11 += a[1] * b[1]
		s12 += a[1] * b[2]
		s13 += a[1] * b[3]
	}
	return [2][4]T{{s00, s01, s02, s03}, {s10, s11, s12, s13}}
}
