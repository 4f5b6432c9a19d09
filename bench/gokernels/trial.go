package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// form is one compilation of the kernels. The baseline's take a length after their other arguments.
type form struct {
	*kernels.Program
	suffix     string
	isBaseline bool
}

// trial is one workload's buffers. It keeps its first error.
type trial struct {
	s       *queue.Stream
	form    form
	random  *rand.Rand
	buffers []io.Closer
	results []func(context.Context) []float64
	err     error
}

func newTrial(s *queue.Stream, f form) *trial {
	return &trial{s: s, form: f, random: rand.New(rand.NewPCG(1, 2))}
}

func (t *trial) note(errs ...error) { t.err = cmp.Or(t.err, cmp.Or(errs...)) }

func (t *trial) close() {
	for _, b := range t.buffers {
		t.note(b.Close())
	}
}

func (t *trial) launch(name string, grid kernels.Grid, n int, args ...any) {
	if t.form.isBaseline {
		args = append(args, int32(n))
	}
	k, err := t.form.Kernel(name + t.form.suffix)
	t.note(err, t.s.Launch(k, grid, args...))
}

func between(low, high float32) func(*rand.Rand) float32 {
	return func(r *rand.Rand) float32 { return low + (high-low)*r.Float32() }
}

// input returns zeros if next is nil.
func input[T any](t *trial, n int, next func(*rand.Rand) T) memory.Buffer[T] {
	data := make([]T, n)
	for i := 0; i < n && next != nil; i++ {
		data[i] = next(t.random)
	}
	b, err := queue.Alloc[T](t.s, n)
	t.note(err, queue.Upload(t.s, b, data))
	t.buffers = append(t.buffers, b)
	return b
}

func output[T float32 | uint32](t *trial, n int) memory.Buffer[T] {
	return result(t, input[T](t, n, nil))
}

// result makes b one of the buffers that are compared.
func result[T float32 | uint32](t *trial, b memory.Buffer[T]) memory.Buffer[T] {
	t.results = append(t.results, func(ctx context.Context) (numbers []float64) {
		data := make([]T, b.Len())
		t.note(queue.Download(t.s, data, b), t.s.Sync(ctx))
		for _, v := range data {
			numbers = append(numbers, float64(v))
		}
		return numbers
	})
	return b
}

// outcome runs w once at its small size, and returns its results.
func (w workload) outcome(ctx context.Context, s *queue.Stream, f form) (numbers []float64, err error) {
	t := newTrial(s, f)
	w.prepare(t, w.small)()
	for _, read := range t.results {
		numbers = append(numbers, read(ctx)...)
	}
	t.close()
	return numbers, t.err
}

// verify compares f on s with Go's own result on cpu. Floats may differ by their rounding.
func (w workload) verify(ctx context.Context, s *queue.Stream, f form, cpu *queue.Stream, reference form) error {
	want, err1 := w.outcome(ctx, cpu, reference)
	got, err2 := w.outcome(ctx, s, f)
	if err := cmp.Or(err1, err2); err != nil {
		return fmt.Errorf("%s: %w", w.name, err)
	}
	tolerance := 1e-4
	if w.name == "histogram" || w.name == "prefix sum" || w.name == "Montgomery product" {
		tolerance = 0
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			return fmt.Errorf("%s%s: result %d is %v, and on the CPU %v", w.name, f.suffix, i, got[i], want[i])
		}
	}
	return nil
}
