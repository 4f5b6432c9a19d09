package matvec

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// multiplyOnCPU cuts the columns by the shape alone, so the bits of y do not depend on the number of workers.
func multiplyOnCPU[Out sum, In factor](c *call.Call, y memory.Buffer[Out], a call.Matrix[In], x memory.Buffer[In]) {
	const (
		enoughTasks = 64
		leastSpan   = 1 << 12
	)
	// A worker should have at least this many rows, to read long runs of memory.
	band := 4
	if a.ColumnMajor {
		band = 1024
	}
	bands := call.Ceil(a.Rows, band)
	p := newPlan(a, max(1, enoughTasks/bands), leastSpan)
	partial := y
	if p.Parts > 1 {
		partial = call.Temp[Out](c, a.Rows*p.Parts)
	}
	workers := min(bands*p.Parts, c.Parts(int(min(int64(a.Rows)*int64(a.Cols), math.MaxInt32))))
	call.Run(c, "multiplyBands", multiplyBands[Out, In], workers, partial, a.Data, x, p, band, a.ColumnMajor)
	if p.Parts > 1 {
		call.Run(c, "addVectors", addVectors[Out], 1, y, partial)
	}
}

// multiplyBands leaves the sums of each part after those of the one before.
func multiplyBands[Out sum, In factor](g kernels.Group, y []Out, a, x []In, p plan, band int, columnMajor bool) {
	bands := call.Ceil(p.Rows, band)
	task, end := call.Share(g, bands*p.Parts)
	for task < end {
		part, first := task/bands, task%bands
		count := min(end-task, bands-first)
		top, bottom := first*band, min(p.Rows, (first+count)*band)
		from, to := p.columns(part)
		start := top*p.Stride + from
		if columnMajor {
			start = from*p.Stride + top
		}
		multiplyBlock(y[part*p.Rows:][top:bottom], a[start:], x[from:to], p.Stride, columnMajor)
		task += count
	}
}

// multiplyBlock chooses loops for the types, since widen would test them at each element on the CPU.
func multiplyBlock[Out sum, In factor](y []Out, a, x []In, stride int, columnMajor bool) {
	var loops [2]any
	switch any(a).(type) {
	case []float32:
		loops = [2]any{dotRows[float32, float32], addColumns[float32, float32]}
	case []float64:
		loops = [2]any{dotRows[float64, float64], addColumns[float64, float64]}
	case []int8:
		loops = [2]any{dotRows[int32, int8], addColumns[int32, int8]}
	default:
		loops = [2]any{dotRowsOfHalves, addColumnsOfHalves}
	}
	loop := loops[0]
	if columnMajor {
		loop = loops[1]
	}
	loop.(func(y []Out, a, x []In, stride int))(y, a, x, stride)
}

// dotRows takes four rows at a time, whose additions do not wait for one another.
// They are from the four quarters, since the processor fetches ahead best in long runs.
func dotRows[Out sum, In kernels.Number](y []Out, a, x []In, stride int) {
	n := len(y) / 4
	for row := range n {
		y[row], y[row+n], y[row+2*n], y[row+3*n] = dotFour[Out](a[row*stride:], x, n*stride)
	}
	// A band has four rows, so the same ones are left over with any number of workers.
	for row := 4 * n; row < len(y); row++ {
		y[row] = dotOne[Out](a[row*stride:][:len(x)], x)
	}
}

func dotOne[Out sum, In kernels.Number](a, x []In) (total Out) {
	for ; len(a) >= 4 && len(x) >= 4; a, x = a[4:], x[4:] {
		total += Out(a[0])*Out(x[0]) + Out(a[1])*Out(x[1]) + Out(a[2])*Out(x[2]) + Out(a[3])*Out(x[3])
	}
	for i, v := range a {
		total += Out(v) * Out(x[i])
	}
	return total
}

func dotFour[Out sum, In kernels.Number](a, x []In, stride int) (s0, s1, s2, s3 Out) {
	r0, r1, r2, r3 := a[:len(x)], a[stride:][:len(x)], a[2*stride:][:len(x)], a[3*stride:][:len(x)]
	for i, v := range x {
		s0 += Out(r0[i]) * Out(v)
		s1 += Out(r1[i]) * Out(v)
		s2 += Out(r2[i]) * Out(v)
		s3 += Out(r3[i]) * Out(v)
	}
	return s0, s1, s2, s3
}

// addColumns takes four columns at a time, which saves loads and stores of y.
func addColumns[Out sum, In kernels.Number](y []Out, a, x []In, stride int) {
	clear(y)
	col := 0
	for ; col+4 <= len(x); col += 4 {
		addFour(y, a[col*stride:], (*[4]In)(x[col:]), stride)
	}
	for ; col < len(x); col++ {
		weight := Out(x[col])
		for i, v := range a[col*stride:][:len(y)] {
			y[i] += Out(v) * weight
		}
	}
}

func addFour[Out sum, In kernels.Number](y []Out, a []In, x *[4]In, stride int) {
	c0, c1, c2, c3 := a[:len(y)], a[stride:][:len(y)], a[2*stride:][:len(y)], a[3*stride:][:len(y)]
	x0, x1, x2, x3 := Out(x[0]), Out(x[1]), Out(x[2]), Out(x[3])
	for i := range y {
		y[i] += Out(c0[i])*x0 + Out(c1[i])*x1 + Out(c2[i])*x2 + Out(c3[i])*x3
	}
}

// dotRowsOfHalves converts a stretch of x once for all rows, and takes one from each end at a time.
func dotRowsOfHalves(y []float32, a, x []kernels.Float16, stride int) {
	var room [2048]float32
	clear(y)
	for col := 0; col < len(x); col += len(room) {
		wide := room[:min(len(room), len(x)-col)]
		for i := range wide {
			wide[i] = x[col+i].Float32()
		}
		// The middle row of an odd number is taken twice.
		for i := range (len(y) + 1) / 2 {
			j := len(y) - 1 - i
			y[i], y[j] = addTwoDots(y[i], y[j], a[i*stride+col:], a[j*stride+col:], wide)
		}
	}
}

// addTwoDots would have too few registers if it were inlined.
//
//go:noinline
func addTwoDots(s0, s1 float32, r0, r1 []kernels.Float16, x []float32) (sum0, sum1 float32) {
	r0, r1 = r0[:len(x)], r1[:len(x)]
	for i, v := range x {
		s0 += r0[i].Float32() * v
		s1 += r1[i].Float32() * v
	}
	return s0, s1
}

func addColumnsOfHalves(y []float32, a, x []kernels.Float16, stride int) {
	clear(y)
	for col, half := range x {
		weight := half.Float32()
		for i, v := range a[col*stride:][:len(y)] {
			y[i] += v.Float32() * weight
		}
	}
}

// addVectors sets y to the sum of the vectors that follow one another in partial.
func addVectors[Out sum](_ kernels.Group, y, partial []Out) {
	clear(y)
	for ; len(partial) > 0; partial = partial[len(y):] {
		for i := range y {
			y[i] += partial[i]
		}
	}
}
