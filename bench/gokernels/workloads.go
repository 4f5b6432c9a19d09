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

// workload prepares a trial's buffers, and returns what enqueues one run.
type workload struct {
	name         string
	small, large int
	prepare      func(t *trial, n int) (run func())
}

var workloads = []workload{
	{"saxpy", 5000, 1 << 26, func(t *trial, n int) func() {
		x, y := input(t, n, between(-1, 1)), result(t, input(t, n, between(-1, 1)))
		return func() { t.launch("saxpy", kernels.Over(n).Group(row), n, float32(2), x, y) }
	}},
	{"reduction", 70_001, 1 << 26, func(t *trial, n int) func() {
		groups := min(n/(16*row), 2048)
		sums, x := output[float32](t, groups), input(t, n, between(0, 1))
		return func() { t.launch("reduce", kernels.Groups(groups).Group(row), n, sums, x) }
	}},
	{"histogram", 70_001, 1 << 28, func(t *trial, n int) func() {
		counts, data := output[uint32](t, row), input(t, n, func(r *rand.Rand) uint8 { return uint8(r.Uint32()) })
		return func() { t.launch("histogram", kernels.Groups(min(n/(16*row), 2048)).Group(row), n, counts, data) }
	}},
	{"prefix sum", 70_001, 1 << 26, func(t *trial, n int) func() {
		return prefixSum(t, result(t, input(t, n, (*rand.Rand).Uint32)))
	}},
	{"stencil", 100, 8192, func(t *trial, n int) func() {
		dst, src := output[float32](t, n*n), input(t, n*n, between(0, 1))
		return func() { t.launch("stencil", kernels.Over(n, n).Group(side, side), n, dst, src, n, n) }
	}},
	{"matrix product", 64, 2048, func(t *trial, n int) func() {
		c, a, b := output[float32](t, n*n), input(t, n*n, between(0, 1)), input(t, n*n, between(0, 1))
		return func() { t.launch("matmul", kernels.Over(n, n).Group(side, side), n, c, a, b, n) }
	}},
	{"n-body", 512, 1 << 17, func(t *trial, n int) func() {
		accelerations, bodies := output[float32](t, 4*n), input(t, 4*n, between(0, 1))
		to, err1 := memory.Cast[Body](accelerations)
		from, err2 := memory.Cast[Body](bodies)
		t.note(err1, err2)
		return func() { t.launch("nbody", kernels.Over(n).Group(row), n, to, from) }
	}},
	{"Black-Scholes", 5000, 1 << 25, func(t *trial, n int) func() {
		calls, puts := output[float32](t, n), output[float32](t, n)
		prices, strikes, years := input(t, n, between(5, 30)), input(t, n, between(1, 100)), input(t, n, between(0.25, 10))
		return func() {
			t.launch("blackScholes", kernels.Over(n).Group(row), n, calls, puts, prices, strikes, years, float32(0.02), float32(0.3))
		}
	}},
}

func prefixSum(t *trial, x memory.Buffer[uint32]) func() {
	n := x.Len()
	grid, totals, rest := kernels.Over(n).Group(row), input[uint32](t, (n+row-1)/row, nil), func() {}
	if totals.Len() > 1 {
		rest = prefixSum(t, totals)
	}
	return func() {
		t.launch("scan", grid, n, x, totals)
		if rest(); totals.Len() > 1 {
			t.launch("carry", grid, n, x, totals)
		}
	}
}

// form is one compilation of the kernels. The baseline's names have no suffix.
type form struct {
	*kernels.Program
	suffix string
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
	if t.form.suffix == "" {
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
	if w.name == "histogram" || w.name == "prefix sum" {
		tolerance = 0
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			return fmt.Errorf("%s%s: result %d is %v, and on the CPU %v", w.name, f.suffix, i, got[i], want[i])
		}
	}
	return nil
}
