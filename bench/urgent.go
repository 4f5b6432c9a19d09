package bench

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// baselines/urgent.h paces its launches, and sizes its flood's kernel, by the same numbers.
const (
	// urgentUnit is the least number of urgent jobs in a sample. The flood's start
	// and end alone outlast a default sample, which would otherwise have one job.
	urgentUnit = 20
	// urgentPause lets the flood take the device back between urgent jobs.
	urgentPause = time.Millisecond

	floodGoroutines = 64
	floodKernelTime = 500 * time.Microsecond
	// A GPU holds only a part of these groups at once. An urgent kernel can start
	// whenever one of them ends, if the device knows that it is urgent.
	floodGroupsPerUnit = 32
	floodGroupSize     = 256
	// maxFloodRounds ends the sizing on a driver that executes nothing.
	maxFloodRounds = 1 << 16
)

func urgentJobs(r *rig) (operation, error) {
	s := r.stream()
	q := r.jobs()
	tick := r.kernel("tick")
	count, want := r.counter(s)
	f := newFlood(r, s, q)
	if r.err != nil {
		return nil, r.err
	}
	// Jobs run on other streams, and must find their counters zeroed.
	if err := s.Sync(r.ctx); err != nil {
		return nil, err
	}
	job := func(j *queue.Job) (struct{}, error) {
		return struct{}{}, j.Stream().Launch(tick, warp, count, uint32(1), uint32(0))
	}
	r.counted = new(time.Duration)
	return func(n int) error {
		*r.counted = 0
		return f.during(func() error {
			for range n {
				time.Sleep(urgentPause)
				start := time.Now()
				if err := runJob(r, q, queue.High, job); err != nil {
					return err
				}
				took := time.Since(start)
				*r.counted += took
				r.lap(took)
				*want++
			}
			return nil
		})
	}, nil
}

// runJob submits a job and waits for it.
func runJob(r *rig, q *queue.JobQueue, priority queue.Priority, job func(*queue.Job) (struct{}, error)) error {
	future, err := queue.Submit(r.ctx, q, queue.JobOptions{Priority: priority}, job)
	if err != nil {
		return err
	}
	_, err = future.Wait(r.ctx)
	return err
}

// flood keeps a device full of Low jobs, each one launch of churn.
type flood struct {
	r      *rig
	q      *queue.JobQueue
	kernel *kernels.Kernel
	groups int
	// mark is the number that the last item ends on after so many rounds.
	rounds, mark uint32
	// Each goroutine has a counter of its own, because kernels that run at the
	// same time would lose each other's counts.
	counters [floodGoroutines]floodCounter
}

// floodCounter is a word on the device, and the number of launches that it should have counted.
type floodCounter struct {
	count memory.Buffer[uint32]
	want  *uint32
}

// newFlood sets a flood up with commands on s. It starts no job.
func newFlood(r *rig, s *queue.Stream, q *queue.JobQueue) *flood {
	f := &flood{r: r, q: q, kernel: r.kernel("churn"), groups: floodGroupsPerUnit * r.dev.Info().ComputeUnits}
	for i := range f.counters {
		count, want := r.counter(s)
		f.counters[i] = floodCounter{count, want}
	}
	if r.err == nil {
		r.fail(f.size(s))
	}
	return f
}

// size finds the rounds that take floodKernelTime. It goes in steps, because a
// short launch is mostly overhead.
func (f *flood) size(s *queue.Stream) error {
	f.setRounds(1)
	for range 6 {
		took, err := f.kernelTime(s)
		if err != nil {
			return err
		}
		rounds := float64(f.rounds) * float64(floodKernelTime) / float64(max(1, took))
		f.setRounds(uint32(max(1, min(maxFloodRounds, rounds))))
	}
	return nil
}

func (f *flood) setRounds(rounds uint32) {
	f.rounds = rounds
	f.mark = churned(f.groups*floodGroupSize-1, rounds)
}

// kernelTime returns the time of one launch in the quickest of a few bursts,
// since the others may have been interrupted.
func (f *flood) kernelTime(s *queue.Stream) (time.Duration, error) {
	const bursts, launches = 3, 4
	counter := f.counters[0]
	quickest := time.Duration(math.MaxInt64)
	for range bursts {
		start := time.Now()
		for range launches {
			if err := f.launch(s, counter); err != nil {
				return 0, err
			}
		}
		if err := s.Sync(f.r.ctx); err != nil {
			return 0, err
		}
		quickest = min(quickest, time.Since(start))
		*counter.want += launches
	}
	return quickest / launches, nil
}

func (f *flood) launch(s *queue.Stream, counter floodCounter) error {
	return s.Launch(f.kernel, kernels.Groups(f.groups).Group(floodGroupSize), counter.count, f.rounds, f.mark)
}

// during calls work while the flood is steady, which it is once every goroutine
// has had a job finish. It returns with the device idle, because a baseline may
// take its turn next.
func (f *flood) during(work func() error) error {
	var stop atomic.Bool
	var starting sync.WaitGroup
	var all errgroup.Group
	for _, counter := range f.counters {
		starting.Add(1)
		all.Go(func() error {
			err := f.runOne(counter)
			starting.Done()
			for err == nil && !stop.Load() {
				err = f.runOne(counter)
			}
			return err
		})
	}
	starting.Wait()
	err := work()
	stop.Store(true)
	return errors.Join(err, all.Wait())
}

func (f *flood) runOne(counter floodCounter) error {
	*counter.want++
	return runJob(f.r, f.q, queue.Low, func(j *queue.Job) (struct{}, error) {
		return struct{}{}, f.launch(j.Stream(), counter)
	})
}
