package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hoist-gpu/hoist/bench/internal/compiled"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// rig is what one case sets up. Its first failure makes the rest do nothing,
// so that a case checks once, after its set-up.
type rig struct {
	ctx     context.Context
	opts    *Options
	eng     *engine.Engine
	dev     devices.Device
	program *kernels.Program
	err     error

	closers []io.Closer
	checks  []func() error
	// laps holds the times of single operations, in a case that has such.
	laps []float64
	// counted, if an operation sets it, stands for the time that it took.
	counted *time.Duration
	// byHand, if it has an operation, is the same work done in a plainer way.
	byHand comparison
}

// comparison is a baseline that runs in this process.
type comparison struct {
	name string
	op   operation
}

const maxLaps = 1 << 20

func (r *rig) time(op operation, n int) (time.Duration, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	start := time.Now()
	err := op(n)
	if r.counted != nil {
		return *r.counted, err
	}
	return time.Since(start), err
}

// lap records one operation's time.
func (r *rig) lap(d time.Duration) {
	if len(r.laps) < cap(r.laps) {
		r.laps = append(r.laps, float64(d))
	}
}

// each makes an operation of a function that waits for its own work, and times each call.
func (r *rig) each(f func() error) operation {
	return func(n int) error {
		start, last := time.Now(), time.Duration(0)
		for range n {
			if err := f(); err != nil {
				return err
			}
			now := time.Since(start)
			r.lap(now - last)
			last = now
		}
		return nil
	}
}

func (r *rig) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *rig) stream() *queue.Stream {
	s, err := queue.NewStream(r.dev)
	r.fail(err)
	r.closers = append(r.closers, s)
	return s
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func (r *rig) jobs() *queue.JobQueue {
	q, err := queue.NewJobQueue([]devices.Device{r.dev}, queue.JobQueueOptions{})
	r.fail(err)
	r.closers = append(r.closers, closerFunc(func() error { return q.Shutdown(context.WithoutCancel(r.ctx)) }))
	return q
}

func (r *rig) kernel(name string) *kernels.Kernel {
	k, err := r.program.Kernel(name)
	r.fail(err)
	return k
}

// goKernel returns a kernel of package compiled.
func (r *rig) goKernel(name string) *kernels.Kernel {
	program, err := compiled.LoadKernels(r.eng)
	if err != nil {
		r.fail(err)
		return nil
	}
	r.closers = append(r.closers, program)
	k, err := program.Kernel(name)
	r.fail(err)
	return k
}

// zeros returns device memory that is zero for the later commands of s.
func zeros[T any](r *rig, s *queue.Stream, n int) memory.Buffer[T] {
	b, err := memory.Alloc[T](r.dev, n)
	r.fail(err)
	r.closers = append(r.closers, b)
	var zero T
	r.fail(queue.Fill(s, b, zero))
	return b
}

func fetch[T any](r *rig, s *queue.Stream, b memory.Buffer[T]) ([]T, error) {
	data := make([]T, b.Len())
	if err := queue.Download(s, data, b); err != nil {
		return nil, err
	}
	return data, s.Sync(r.ctx)
}

// counter returns a word on the device, and the sum that it must end up with.
func (r *rig) counter(s *queue.Stream) (memory.Buffer[uint32], *uint32) {
	count, want := zeros[uint32](r, s, 1), new(uint32)
	r.checks = append(r.checks, func() error {
		got, err := fetch(r, s, count)
		if err == nil && got[0] != *want {
			err = fmt.Errorf("the kernels counted %d, and should have counted %d", got[0], *want)
		}
		return err
	})
	return count, want
}

// workload returns the launch to measure on s, and where to count it.
func (r *rig) workload(s *queue.Stream) (*Workload, *uint32) {
	w := r.opts.Workload
	if w == nil {
		count, launches := r.counter(s)
		return &Workload{Kernel: r.kernel("tick"), Grid: warp, Args: []any{count, uint32(1), uint32(0)}}, launches
	}
	launches := new(uint32)
	if w.Verify != nil {
		r.checks = append(r.checks, func() error { return w.Verify(r.ctx, int(*launches)) })
	}
	return w, launches
}

func (r *rig) verify() error {
	if r.opts.Unverified {
		return nil
	}
	for _, check := range r.checks {
		if err := check(); err != nil {
			return fmt.Errorf("the work was not done: %w", err)
		}
	}
	return nil
}

func (r *rig) close() (err error) {
	for _, c := range r.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}
