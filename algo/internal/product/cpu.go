package product

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// The CPU makes the result in patches, which workers take in turn. To each it adds the product of
// one slab of the factors after another, so that the right one's stays in the cache for all rows.
const (
	patchRows, patchCols = 64, 384
	slabDepth            = 32
	// slabStride is an odd number of cache lines of float32, so that the elements of a column do not evict one another.
	slabStride = patchCols + 16
)

// multiplyOnCPU reads the factors where they are, unless they are halves or the right one is column-major.
func multiplyOnCPU[T sum, E any](c *call.Call, dst targetBuffer[T], left, right factorBuffer[E]) {
	name, multiply := "multiplyCopies", any(multiplyCopies[T, E])
	if right.LineStep == 1 {
		switch any(right).(type) {
		case factorBuffer[T]:
			name, multiply = "multiplyInPlace", multiplyInPlace[T, T]
		case factorBuffer[int8]:
			name, multiply = "multiplyInPlace", multiplyInPlace[T, int8]
		}
	}
	patches := call.Ceil(dst.Rows, patchRows) * call.Ceil(dst.Cols, patchCols)
	workers := min(patches, c.Parts(dst.Rows*dst.Cols*min(left.Depth, 1<<10)))
	call.Run(c, name, multiply, workers, dst, left, right)
}

func multiplyInPlace[T sum, E sum | int8](g kernels.Group, dst target[T], left, right factor[E]) {
	eachSlab(g, dst, left, right, addSlabs[T, E])
}

func multiplyCopies[T sum, E any](g kernels.Group, dst target[T], left, right factor[E]) {
	var leftCopy [patchRows * slabDepth]T
	var rightCopy [slabDepth * slabStride]T
	eachSlab(g, dst, left, right, func(patch target[T], left, right factor[E]) {
		a := factor[T]{leftCopy[:], left.Lines, left.Depth, slabDepth, 1}
		b := factor[T]{rightCopy[:], right.Lines, right.Depth, 1, slabStride}
		copySlab(a, left)
		copySlab(b, right)
		addSlabs(patch, a, b)
	})
}

// eachSlab clears each of a worker's patches, and calls add with it and each pair of its slabs.
func eachSlab[T sum, E any](g kernels.Group, dst target[T], left, right factor[E], add func(patch target[T], left, right factor[E])) {
	across := call.Ceil(dst.Cols, patchCols)
	for i := g.ID(); i < across*call.Ceil(dst.Rows, patchRows); i += g.Count() {
		row, col := i/across*patchRows, i%across*patchCols
		patch := target[T]{dst.Data[row*dst.Stride+col:], min(patchRows, dst.Rows-row), min(patchCols, dst.Cols-col), dst.Stride}
		patch.clear()
		for k := 0; k < left.Depth; k += slabDepth {
			add(patch, left.slab(row, patch.Rows, k), right.slab(col, patch.Cols, k))
		}
	}
}

func (t target[T]) clear() {
	if t.Stride == t.Cols {
		clear(t.Data[:t.Rows*t.Cols])
		return
	}
	for i := range t.Rows {
		clear(t.Data[i*t.Stride:][:t.Cols])
	}
}

// slab returns at most slabDepth elements of so many lines, from the given ones on.
func (f factor[E]) slab(line, lines, k int) factor[E] {
	return factor[E]{f.Data[line*f.LineStep+k*f.DepthStep:], lines, min(slabDepth, f.Depth-k), f.LineStep, f.DepthStep}
}

// copySlab converts src to dst, which has its shape.
func copySlab[T sum, E any](dst factor[T], src factor[E]) {
	for line := range src.Lines {
		to := dst.Data[line*dst.LineStep:]
		switch from := any(src.Data[line*src.LineStep:]).(type) {
		case []T:
			for k := range src.Depth {
				to[k*dst.DepthStep] = from[k*src.DepthStep]
			}
		case []int8:
			for k := range src.Depth {
				to[k*dst.DepthStep] = T(from[k*src.DepthStep])
			}
		case []kernels.Float16:
			for k := range src.Depth {
				to[k*dst.DepthStep] = T(from[k*src.DepthStep].Float32())
			}
		}
	}
}

// addSlabs needs a right factor whose LineStep is 1. It takes four steps at a time, which saves loads and stores of dst.
func addSlabs[T sum, E sum | int8](dst target[T], left, right factor[E]) {
	k, step := 0, left.DepthStep
	for ; k+4 <= left.Depth; k += 4 {
		addFourSteps(&dst, left.Data[k*step:], &left, right.Data[k*right.DepthStep:], right.DepthStep)
	}
	for ; k < left.Depth; k++ {
		addStep(&dst, left.Data[k*step:], left.LineStep, right.Data[k*right.DepthStep:][:dst.Cols])
	}
}

func addFourSteps[T sum, E sum | int8](dst *target[T], a []E, left *factor[E], b []E, stride int) {
	n, step := dst.Cols, left.DepthStep
	b0, b1, b2, b3 := b[:n], b[stride:][:n], b[2*stride:][:n], b[3*stride:][:n]
	for i := range dst.Rows {
		row, at := dst.Data[i*dst.Stride:][:n], i*left.LineStep
		a0, a1, a2, a3 := T(a[at]), T(a[at+step]), T(a[at+2*step]), T(a[at+3*step])
		for j := range row {
			row[j] += a0*T(b0[j]) + a1*T(b1[j]) + a2*T(b2[j]) + a3*T(b3[j])
		}
	}
}

// addStep would have too few registers if it were inlined.
//
//go:noinline
func addStep[T sum, E sum | int8](dst *target[T], a []E, lineStep int, b []E) {
	for i := range dst.Rows {
		row, weight := dst.Data[i*dst.Stride:][:len(b)], T(a[i*lineStep])
		for j, v := range b {
			row[j] += weight * T(v)
		}
	}
}
