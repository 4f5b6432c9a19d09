package bench

import (
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func jobCases() []benchCase {
	const job = "a job that uploads a Go slice, launches and downloads"
	return []benchCase{
		{name: "job-empty", what: "a job that does nothing, among many", prepare: emptyJobs},
		{name: "job-alone/4KiB", what: job + ", and a wait for it", prepare: loneJob},
		{name: "job-run/4KiB", what: job + ", through Run", prepare: loneRun},
		{name: "job-flood/4KiB", what: job + ", among many from several goroutines", unit: 1024,
			prepare: func(r *rig) (operation, error) { return smallJobs(r, r.goKernel("Offset")) }},
		{name: "job-flood-foreign/4KiB", what: job + ", among many, with a kernel that is not written in Go", unit: 1024,
			prepare: func(r *rig) (operation, error) { return smallJobs(r, r.kernel("offset")) }},
		{name: "job-pipeline/16MiB", what: job + ", among many", bytes: 16 << 20, unit: 32,
			prepare: func(r *rig) (operation, error) { return manyJobs(r, r.kernel("offset"), 16<<20, 1, 8) }},
		{name: "job-urgent", what: "a small High job and a wait for it, while Low jobs fill the device", unit: urgentUnit, prepare: urgentJobs},
	}
}

func emptyJobs(r *rig) (operation, error) {
	q := r.jobs()
	var submitted int64
	r.checks = append(r.checks, func() error {
		if done := q.Stats().Succeeded; done != submitted {
			return fmt.Errorf("%d of %d jobs succeeded", done, submitted)
		}
		return nil
	})
	nothing := func(*queue.Job) (struct{}, error) { return struct{}{}, nil }
	return func(n int) error {
		submitted += int64(n)
		for range n {
			if _, err := queue.Submit(r.ctx, q, queue.JobOptions{}, nothing); err != nil {
				return err
			}
		}
		return q.Drain(r.ctx)
	}, r.err
}

// errand is a job that adds a number to each element. It is submitted again and again.
type errand struct {
	kernel  *kernels.Kernel
	in, out []uint32
	by      uint32
	run     func(*queue.Job) (struct{}, error)
	future  *queue.Future[struct{}]
}

func newErrand(r *rig, kernel *kernels.Kernel, in []uint32) *errand {
	e := &errand{kernel: kernel, in: in, out: make([]uint32, len(in))}
	e.run = func(j *queue.Job) (struct{}, error) { return struct{}{}, e.enqueue(j) }
	r.checks = append(r.checks, func() error {
		for i, got := range e.out {
			if e.by != 0 && got != e.in[i]+e.by {
				return fmt.Errorf("element %d of a job's result is %d, want %d", i, got, e.in[i]+e.by)
			}
		}
		return nil
	})
	return e
}

func (e *errand) enqueue(j *queue.Job) error {
	s := j.Stream()
	data, err := queue.Scratch[uint32](j, len(e.in))
	if err != nil {
		return err
	}
	if err := queue.Upload(s, data, e.in); err != nil {
		return err
	}
	if err := s.Launch(e.kernel, kernels.Over(len(e.in)), data, e.by, uint32(len(e.in))); err != nil {
		return err
	}
	return queue.Download(s, e.out, data)
}

// submit waits for the errand's last run, and starts another that adds by.
func (e *errand) submit(r *rig, q *queue.JobQueue, by uint32) (err error) {
	if err := e.wait(r); err != nil {
		return err
	}
	e.by = by
	e.future, err = queue.Submit(r.ctx, q, queue.JobOptions{}, e.run)
	return err
}

func (e *errand) wait(r *rig) error {
	if e.future == nil {
		return nil
	}
	_, err := e.future.Wait(r.ctx)
	e.future = nil
	if err != nil {
		return err
	}
	return e.glance(r)
}

// glance checks the last element of a run that has ended.
func (e *errand) glance(r *rig) error {
	if last := len(e.in) - 1; !r.opts.Unverified && e.out[last] != e.in[last]+e.by {
		return fmt.Errorf("the work was not done: a job's result ends in %d, want %d", e.out[last], e.in[last]+e.by)
	}
	return nil
}

func ramp(bytes int) []uint32 {
	data := make([]uint32, bytes/4)
	for i := range data {
		data[i] = uint32(i)
	}
	return data
}

func loneJob(r *rig) (operation, error) {
	q, e := r.jobs(), newErrand(r, r.kernel("offset"), ramp(4<<10))
	return r.each(func() error {
		if err := e.submit(r, q, e.by+1); err != nil {
			return err
		}
		return e.wait(r)
	}), r.err
}

func loneRun(r *rig) (operation, error) {
	q, e := r.jobs(), newErrand(r, r.kernel("offset"), ramp(4<<10))
	return r.each(func() error {
		e.by++
		if _, err := queue.Run(r.ctx, q, queue.JobOptions{}, e.run); err != nil {
			return err
		}
		return e.glance(r)
	}), r.err
}

func smallJobs(r *rig, kernel *kernels.Kernel) (operation, error) {
	return manyJobs(r, kernel, 4<<10, max(1, runtime.GOMAXPROCS(0)/4), 512)
}

// manyJobs has each producer keep a window of jobs under way.
func manyJobs(r *rig, kernel *kernels.Kernel, bytes, producers, window int) (operation, error) {
	q, in := r.jobs(), ramp(bytes)
	errands := make([][]*errand, producers)
	for p := range errands {
		for range window {
			errands[p] = append(errands[p], newErrand(r, kernel, in))
		}
	}
	var round atomic.Uint32
	return func(n int) error {
		var all errgroup.Group
		for p, own := range errands {
			all.Go(func() error {
				share := (n + p) / producers
				base := round.Add(uint32(share)) - uint32(share) + 1
				for i := range share {
					if err := own[i%window].submit(r, q, base+uint32(i)); err != nil {
						return err
					}
				}
				for _, e := range own {
					if err := e.wait(r); err != nil {
						return err
					}
				}
				return nil
			})
		}
		return all.Wait()
	}, r.err
}
