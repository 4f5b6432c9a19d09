package stream

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// SpinFor covers the round trip of a short kernel, which parking would double.
	SpinFor = 100 * time.Microsecond
	// yieldAfter is when a spinning waiter starts to let other goroutines run.
	yieldAfter = 25 * time.Microsecond
)

var epoch = time.Now()

// Now returns the time on the clock that timelines use.
func Now() time.Duration { return time.Since(epoch) }

// await waits until the command numbered seq has finished. It fails only with ctx's error.
func (s *Stream) await(ctx context.Context, seq uint64) error {
	if s.Completed.Load() >= seq {
		return nil
	}
	s.marks.want(seq)
	s.poll(s.mustAsk())
	if s.Completed.Load() >= seq {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// One spinning waiter is enough for a stream, and none is needed while the poller has it.
	if !s.isWatched() && s.progress.spinning.CompareAndSwap(false, true) {
		s.spin(seq)
		s.progress.spinning.Store(false)
	}
	if s.Completed.Load() >= seq {
		return nil
	}
	return s.park(ctx, seq)
}

func (s *Stream) spin(seq uint64) {
	ask, start := s.mustAsk(), Now()
	for {
		s.poll(ask)
		if s.Completed.Load() >= seq {
			return
		}
		spun := Now() - start
		if spun > SpinFor {
			return
		}
		// The CPU device needs this processor for the work itself.
		if spun > yieldAfter || s.dev.Traits.GoMemory {
			runtime.Gosched()
		}
	}
}

// parked is a goroutine that waits.
type parked struct {
	woken chan struct{}
	// roused gets a time until which it should poll.
	roused chan time.Duration
	index  int
}

// Wake does not block, because the channel has room for the one call that it gets.
func (p *parked) Wake() { p.woken <- struct{}{} }

// rouse may come late, when p waits for something else. That only has it look once more.
func (p *parked) rouse(until time.Duration) {
	select {
	case p.roused <- until:
	default:
	}
}

var idleParked = sync.Pool{New: func() any {
	return &parked{woken: make(chan struct{}, 1), roused: make(chan time.Duration, 1)}
}}

func (s *Stream) park(ctx context.Context, seq uint64) error {
	cancelled := ctx.Done()
	p := idleParked.Get().(*parked)
	defer idleParked.Put(p)
	if !s.addWaiter(waiter{seq: seq, Waiter: p, index: &p.index}) {
		return nil
	}
	quiet := &s.progress.quiet
	quiet.sleeper.CompareAndSwap(nil, p)
	defer quiet.sleeper.CompareAndSwap(p, nil)
	s.watch(seq)
	for {
		select {
		case <-p.woken:
			return nil
		case until := <-p.roused:
			s.pollUntil(seq, until)
			quiet.sleeper.CompareAndSwap(nil, p)
		case <-cancelled:
			if s.removeWaiter(&p.index) {
				return ctx.Err()
			}
			<-p.woken
			return nil
		}
	}
}

// pollUntil is spin for a waiter that the poller has roused.
func (s *Stream) pollUntil(seq uint64, until time.Duration) {
	for yielded := Now(); s.Completed.Load() < seq; {
		s.poll(s.mustAsk())
		now := Now()
		if s.Completed.Load() >= seq {
			s.progress.quiet.found.Store(int64(now))
		}
		if now > until {
			return
		}
		if now-yielded > 2*SpinFor {
			yielded = now
			runtime.Gosched()
		}
	}
}
