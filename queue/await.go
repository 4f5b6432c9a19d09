package queue

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// spinFor covers the round trip of a short kernel, which parking would double.
	spinFor = 100 * time.Microsecond
	// yieldAfter is when a spinner starts to let other goroutines run.
	yieldAfter = 25 * time.Microsecond
)

// await waits until command seq has finished. It fails only with ctx's error.
func (s *stream) await(ctx context.Context, seq uint64) error {
	if s.Completed.Load() >= seq {
		return nil
	}
	s.want(seq)
	if s.poll(s.asks()); s.Completed.Load() >= seq {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// One spinner is enough for a stream, and none if the scheduler polls it.
	if !s.watched.Load() && s.spinning.CompareAndSwap(false, true) {
		s.spin(seq)
		s.spinning.Store(false)
	}
	return s.park(ctx, seq)
}

// asks reports whether a waiter needs to ask the driver, and not only read a counter.
func (s *stream) asks() bool { return s.counter == nil || s.dev.Traits.Notifies }

func (s *stream) spin(seq uint64) {
	ask, start := s.asks(), time.Now()
	for s.Completed.Load() < seq {
		s.poll(ask)
		spun := time.Since(start)
		if spun > spinFor {
			return
		}
		// The CPU device needs this processor for the work itself.
		if spun > yieldAfter || s.dev.Traits.GoMemory {
			runtime.Gosched()
		}
	}
}

// parked is a goroutine that waits.
type parked chan struct{}

// Wake does not block: the channel has room for the one call that it gets.
func (p parked) Wake() { p <- struct{}{} }

var parkings = sync.Pool{New: func() any { return make(parked, 1) }}

func (s *stream) park(ctx context.Context, seq uint64) error {
	if s.Completed.Load() >= seq {
		return nil
	}
	p := parkings.Get().(parked)
	defer parkings.Put(p)
	if !s.After(seq, p, true) {
		return nil
	}
	select {
	case <-p:
		return nil
	case <-ctx.Done():
	}
	if s.forget(p) {
		return ctx.Err()
	}
	<-p
	return nil
}

// forget reports whether it took p off the list before a poller did.
func (s *stream) forget(p parked) bool {
	s.owing.Lock()
	defer s.owing.Unlock()
	for i := range s.waiters.len() {
		if other, ok := s.waiters.at(i).Waiter.(parked); ok && other == p {
			s.waiters.remove(i)
			return true
		}
	}
	return false
}
