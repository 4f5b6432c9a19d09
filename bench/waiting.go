package bench

import (
	"errors"
	"fmt"
	"math"
	"runtime/metrics"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const waiters = 1000

func waitingCases() []benchCase {
	return []benchCase{
		{name: "lag/1ms", what: "a launch of a 1 ms kernel and a wait for it, less the kernel's time on the device", prepare: completionLag},
		{name: "waiters/1000", what: "the processor time of 1,000 goroutines that wait, for each second of a long kernel", samples: 3,
			applies: func(d devices.Info) bool { _, known := processorTime(); return known && d.Type != devices.CPU },
			prepare: manyWaiters},
	}
}

// lingerer launches a kernel that lasts about a given time.
type lingerer struct {
	r      *rig
	s      *queue.Stream
	kernel *kernels.Kernel
	state  memory.Buffer[uint32]
	steps  uint32
}

func newLingerer(r *rig, length time.Duration) *lingerer {
	l := &lingerer{r: r, s: r.stream(), kernel: r.kernel("linger"), steps: 1000}
	l.state = zeros[uint32](r, l.s, 1)
	r.checks = append(r.checks, func() error {
		got, err := fetch(r, l.s, l.state)
		if err == nil && got[0] == 0 {
			err = errors.New("the kernel left no result")
		}
		return err
	})
	// The first launch is slow, and a short one is mostly overhead.
	for range 5 {
		took, err := l.run(func(e *queue.Event) error { return e.Wait(r.ctx) })
		if r.fail(err); r.err != nil {
			break
		}
		goal := min(length, 20*time.Millisecond)
		l.scale(min(100, float64(goal)/float64(max(took, 1))))
	}
	l.scale(max(1, float64(length)/float64(20*time.Millisecond)))
	return l
}

func (l *lingerer) scale(by float64) {
	l.steps = uint32(max(1, min(math.MaxUint32, by*float64(l.steps))))
}

// run returns the kernel's time on the device.
func (l *lingerer) run(wait func(*queue.Event) error) (time.Duration, error) {
	start, err := l.s.RecordTimed()
	if err != nil {
		return 0, err
	}
	if err := l.s.Launch(l.kernel, kernels.Groups(1).Group(1), l.state, l.steps); err != nil {
		return 0, err
	}
	end, err := l.s.RecordTimed()
	if err != nil {
		return 0, err
	}
	if err := wait(end); err != nil {
		return 0, err
	}
	return queue.Elapsed(start, end)
}

func completionLag(r *rig) (operation, error) {
	l := newLingerer(r, time.Millisecond)
	r.counted = new(time.Duration)
	return func(n int) error {
		*r.counted = 0
		for range n {
			start := time.Now()
			onDevice, err := l.run(func(e *queue.Event) error { return e.Wait(r.ctx) })
			if err != nil {
				return err
			}
			lag := max(1, time.Since(start)-onDevice)
			*r.counted += lag
			r.lap(lag)
		}
		return nil
	}, r.err
}

func threads() int {
	sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

// manyWaiters has a kernel that lasts a hundred samples' time: 2 s by default.
func manyWaiters(r *rig) (operation, error) {
	l := newLingerer(r, 100*r.opts.SampleTime)
	r.counted = new(time.Duration)
	before := threads()
	r.checks = append(r.checks, func() error {
		if more := threads() - before; more >= waiters/10 {
			return fmt.Errorf("%d waiters took %d more threads", waiters, more)
		}
		return nil
	})
	return func(n int) error {
		used, _ := processorTime()
		start := time.Now()
		_, err := l.run(func(e *queue.Event) error {
			var all errgroup.Group
			for range waiters {
				all.Go(func() error { return e.Wait(r.ctx) })
			}
			return all.Wait()
		})
		now, _ := processorTime()
		*r.counted = time.Duration(n) * max(1, time.Duration(float64(now-used)/time.Since(start).Seconds()))
		return err
	}, r.err
}
