package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// trial is one row's data, and the functions that its work has set. It keeps its first error.
type trial struct {
	// run enqueues algo's calls, and verify checks their results.
	run    func() error
	verify func()
	// inGo holds the same work on slices, by the name of the baseline.
	inGo map[string]func()
	// These put back an input that run, or a function of inGo, has changed. They are not timed.
	restore, restoreInGo func()

	ctx     context.Context
	s       *queue.Stream
	seed    uint64
	buffers []io.Closer
	// results holds the first element of each buffer that verify answers for.
	results []memory.Buffer[byte]
	err     error
}

func (r row) start(ctx context.Context, s *queue.Stream) *trial {
	runtime.GC() // The last row's memory is then reused, which is faster than touching new pages.
	t := &trial{ctx: ctx, s: s, inGo: map[string]func(){}, restore: func() {}, restoreInGo: func() {}}
	r.prepare(t, r.size)
	t.sync()
	return t
}

// check verifies a second run, since that also shows a result that depends on what the first left behind.
func (r row) check(ctx context.Context, s *queue.Stream) error {
	t := r.start(ctx, s)
	defer t.close()
	t.runOnce()
	t.runOnce()
	if t.err == nil {
		t.verify()
	}
	return t.err
}

func (t *trial) note(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *trial) sync() { t.note(t.s.Sync(t.ctx)) }

func (t *trial) runOnce() {
	t.restore()
	t.note(t.run())
	t.sync()
}

func (t *trial) close() {
	for _, b := range t.buffers {
		t.note(b.Close())
	}
}

func allocate[T any](t *trial, n int) memory.Buffer[T] {
	b, err := queue.Alloc[T](t.s, n)
	t.note(err)
	t.buffers = append(t.buffers, b)
	return b
}

func input[T any](t *trial, data []T) memory.Buffer[T] {
	b := allocate[T](t, len(data))
	t.note(queue.Upload(t.s, b, data))
	return b
}

// output is filled with a pattern, since the pool's memory may hold the right answer from an earlier row.
func output[T any](t *trial, n int) memory.Buffer[T] {
	b := allocate[T](t, n)
	bytes, err := memory.Cast[byte](b)
	t.note(err)
	t.note(queue.Fill(t.s, bytes, 0x5a))
	t.results = append(t.results, view(t, bytes, 0, bytes.Len()/n))
	return b
}

// inPlace returns an output that is also an input, and holds data before each run.
func inPlace[T any](t *trial, data []T) memory.Buffer[T] {
	original, b, restoreOthers := input(t, data), output[T](t, len(data)), t.restore
	t.restore = func() {
		restoreOthers()
		t.note(queue.Copy(t.s, b, original))
	}
	return b
}

func inputMatrix[T any](t *trial, data []T, cols int) algo.Matrix[T] {
	return algo.NewMatrix(input(t, data), len(data)/cols, cols)
}

func outputMatrix[T any](t *trial, rows, cols int) algo.Matrix[T] {
	return algo.NewMatrix(output[T](t, rows*cols), rows, cols)
}

func view[T any](t *trial, b memory.Buffer[T], from, to int) memory.Buffer[T] {
	v, err := b.View(from, to)
	t.note(err)
	return v
}

func contents[T any](t *trial, b memory.Buffer[T]) []T {
	data := make([]T, b.Len())
	t.note(queue.Download(t.s, data, b))
	t.sync()
	return data
}

func contentsOfRow[T any](t *trial, m algo.Matrix[T], i int) []T {
	return contents(t, view(t, m.Data, i*m.Cols, (i+1)*m.Cols))
}

func rowOf[T any](data []T, i, cols int) []T { return data[i*cols : (i+1)*cols] }

func (t *trial) wrong(format string, args ...any) {
	t.note(fmt.Errorf("wrong result: "+format, args...))
}

// verifyByLoop makes loop the plain baseline, and verify a run of it and then of compare.
func (t *trial) verifyByLoop(loop, compare func()) {
	t.inGo[goLoop] = loop
	t.verify = func() {
		loop()
		compare()
	}
}

// startsWith requires the first elements of b to be want.
func startsWith[T comparable](t *trial, name string, b memory.Buffer[T], want ...T) {
	for i, got := range contents(t, view(t, b, 0, len(want))) {
		if got != want[i] {
			t.wrong("%s[%d] is %v, and should be %v", name, i, got, want[i])
			return
		}
	}
}

// near requires each element of got to be within tolerance of want's.
func near[G, W number](t *trial, name string, got []G, want []W, tolerance float64) {
	for i := range got {
		if !(math.Abs(float64(got[i])-float64(want[i])) <= tolerance) {
			t.wrong("%s[%d] is %v, and should be within %.2g of %v", name, i, got[i], tolerance, want[i])
			return
		}
	}
}

// rounding bounds the error that the order of additions makes in a float32 sum of n normal numbers.
func rounding(n int) float64 { return 1e-5 + 1e-6*float64(n) }

// sample returns at most count indices below n, which are spread unevenly and include the first and the last.
func sample(n, count int) []int {
	indices := []int{0, n - 1}
	for i := 1; i < count-1; i++ {
		_, fraction := math.Modf(float64(i) * math.Phi)
		indices = append(indices, int(fraction*float64(n)))
	}
	slices.Sort(indices)
	return slices.Compact(indices)
}
