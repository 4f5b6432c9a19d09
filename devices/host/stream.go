package host

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// command does its work and reports true, or reports false and calls
// stream.resume once the work is done.
type command func() (finished bool)

type stream struct {
	dev      *device
	observer driver.Observer
	reached  atomic.Uint64

	mu      sync.Mutex // guards what follows
	queue   []command
	running bool
	stopped sync.Cond // running became false
}

func (d *device) NewStream(o driver.StreamOptions) (driver.Stream, error) {
	s := &stream{dev: d, observer: o.Observer}
	s.stopped.L = &s.mu
	return s, nil
}

func (s *stream) push(c command) error {
	s.mu.Lock()
	s.queue = append(s.queue, c)
	start := !s.running
	s.running = true
	s.mu.Unlock()
	if start {
		s.resume()
	}
	return nil
}

func (s *stream) resume() {
	// The pool refuses work only once it is stopped, which follows every stream's Close.
	_ = s.dev.runners.Go(s.run)
}

func (s *stream) run() {
	for {
		s.mu.Lock()
		if len(s.queue) == 0 {
			s.running = false
			s.stopped.Broadcast()
			s.mu.Unlock()
			s.observer.Progress()
			return
		}
		c := s.queue[0]
		s.queue[0], s.queue = nil, s.queue[1:]
		s.mu.Unlock()
		if !c() {
			return
		}
	}
}

// piece is the number of bytes that one worker copies or fills at a time.
const piece = 1 << 20

// overBytes runs f on the pieces of n bytes.
func (s *stream) overBytes(n int, f func(from, to int)) error {
	return s.push(func() bool {
		if n <= piece {
			f(0, n)
			return true
		}
		each := func(i int) { f(i*piece, min(n, (i+1)*piece)) }
		s.dev.share((n+piece-1)/piece, func(*atomic.Bool) (func(int), func()) { return each, func() {} }, func(error) { s.resume() })
		return false
	})
}

func (s *stream) Copy(dst, src driver.Ptr, n int) error {
	return s.overBytes(n, func(from, to int) { copy(dst.Bytes(n)[from:to], src.Bytes(n)[from:to]) })
}

func (s *stream) Fill(dst driver.Ptr, pattern []byte, n int) error {
	pattern = bytes.Clone(pattern)
	return s.overBytes(n, func(from, to int) {
		part := dst.Bytes(n)[from:to]
		for done := copy(part, pattern); done < len(part); {
			done += copy(part[done:], part[:done])
		}
	})
}

// Prefetch has nowhere to move memory to.
func (s *stream) Prefetch(driver.Ptr, int) error { return nil }

func (s *stream) Record(e driver.Event) error {
	ev := e.(*event)
	passed := make(chan struct{})
	ev.passed = passed
	return s.push(func() bool {
		ev.at = time.Since(epoch)
		close(passed)
		return true
	})
}

func (s *stream) Wait(e driver.Event) error {
	passed := e.(*event).passed
	return s.push(func() bool {
		<-passed
		return true
	})
}

func (s *stream) Signal(n uint64) error {
	return s.push(func() bool {
		s.reached.Store(n)
		s.observer.Progress()
		return true
	})
}

func (s *stream) Reached() uint64 { return s.reached.Load() }

func (s *stream) Idle() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.running, nil
}

func (s *stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.running {
		s.stopped.Wait()
	}
	return nil
}

var epoch = time.Now()

type event struct {
	passed chan struct{}
	at     time.Duration // written before passed is closed
}

func (d *device) NewEvent(bool) (driver.Event, error) { return new(event), nil }

func (e *event) Done() (bool, error) {
	select {
	case <-e.passed:
		return true, nil
	default:
		return false, nil
	}
}

func (e *event) Time() (time.Duration, error) { return e.at, nil }
func (e *event) Reset() error                 { return nil }
func (e *event) Close() error                 { return nil }
