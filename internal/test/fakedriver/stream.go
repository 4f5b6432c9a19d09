package fakedriver

import (
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// Stream is a test's handle on a stream of the driver. It is safe for concurrent use.
type Stream struct {
	handle
	high  bool
	group *queueGroup
	// gates go into the queue ahead of the stream's next command, so that a
	// stalled stream without commands is still idle.
	gates   []*gate
	reached atomic.Uint64
	// loan is the handle under which a Library has the stream, or zero.
	loan uintptr
	// The contract has two sets of methods, each for one goroutine at a time.
	submitting, polling exclusive
}

type gate struct{ open bool }

// HighPriority reports whether the stream was made with that option. It changes
// nothing else, since the fake's queues never compete for a processor.
func (s *Stream) HighPriority() bool { return s.high }

// SharesQueueWith reports whether SameQueueAs ties the two streams, directly or not.
func (s *Stream) SharesQueueWith(other *Stream) bool { return s.group == other.group }

// Stall holds the commands that the stream is given from now on until release,
// which may be called again. Earlier ones still run. As a long kernel would, it
// also holds up whatever is behind them in their hardware queue.
func (s *Stream) Stall() (release func()) {
	g := new(gate)
	s.dev.gpu.change(func() { s.gates = append(s.gates, g) })
	return s.dev.gpu.releaser(func() { g.open = true })
}

// stream is the side of a Stream that Hoist sees.
type stream struct{ *Stream }

// countingStream is a stream with a counter.
type countingStream struct{ stream }

func (d *device) NewStream(o driver.StreamOptions) (driver.Stream, error) {
	s := &Stream{high: o.HighPriority, group: new(queueGroup)}
	err := d.call(NewStream, func() error {
		if o.SameQueueAs != nil {
			if err := s.joinLocked(d, o.SameQueueAs); err != nil {
				return err
			}
		}
		s.handle = d.newHandleLocked("stream")
		d.gpu.streams = append(d.gpu.streams, s)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case d.gpu.options.NoCounter:
		return stream{s}, nil
	}
	return countingStream{stream{s}}, nil
}

func (s stream) state() *Stream { return s.Stream }

func (s *Stream) joinLocked(d *device, to driver.Stream) error {
	fake, ok := to.(interface{ state() *Stream })
	if !ok {
		return d.refuseLocked(NewStream, "SameQueueAs is not a stream of this driver")
	}
	other := fake.state()
	if other.high != s.high {
		return d.refuseLocked(NewStream, "SameQueueAs has another priority")
	}
	s.group = other.group
	return other.checkLocked(d, NewStream)
}

// submit makes one of the calls that count as the stream's commands.
func (s *Stream) submit(call Call, f func() error) error {
	s.submitting.enter(s.dev, "a stream's commands")
	defer s.submitting.leave()
	return s.dev.call(call, func() error {
		if err := s.checkLocked(s.dev, call); err != nil {
			return err
		}
		return f()
	})
}

func (s stream) send(call Call, step *driver.Step) error {
	return s.submit(call, func() error {
		if err := s.dev.checkStepLocked(call, step); err != nil {
			return err
		}
		s.pushStepLocked(step, nil)
		return nil
	})
}

func (s stream) Launch(l *driver.Launch) error {
	return s.send(Launch, &driver.Step{Launch: *l})
}

func (s stream) Copy(dst, src driver.Ptr, n int) error {
	return s.send(Copy, &driver.Step{Dst: dst, Src: src, N: n})
}

func (s stream) Fill(dst driver.Ptr, pattern []byte, n int) error {
	return s.send(Fill, &driver.Step{Dst: dst, Pattern: pattern, N: n})
}

func (s stream) Prefetch(p driver.Ptr, n int) error {
	return s.submit(Prefetch, func() error {
		a := s.dev.gpu.driver.findLocked(p.Addr)
		if a == nil || a.kind != driver.SharedMemory {
			return s.dev.refuseLocked(Prefetch, "the memory is not shared")
		}
		c := s.pushLocked(opPrefetch)
		c.dst = p.Addr
		c.n = n
		return nil
	})
}

func (s countingStream) Signal(n uint64) error {
	return s.submit(Signal, func() error {
		c := s.pushLocked(opSignal)
		c.count = n
		return nil
	})
}

func (s countingStream) Reached() uint64 {
	s.polling.enter(s.dev, "a stream's Idle or Reached")
	defer s.polling.leave()
	return s.reached.Load()
}

func (s stream) Idle() (bool, error) {
	s.polling.enter(s.dev, "a stream's Idle or Reached")
	defer s.polling.leave()
	idle := false
	err := s.dev.call(QueryStream, func() error {
		idle = s.unfinished == 0
		return s.checkLocked(s.dev, QueryStream)
	})
	return idle, err
}

func (s stream) Close() error {
	s.submitting.enter(s.dev, "a stream's commands")
	defer s.submitting.leave()
	return s.dev.closingCall(CloseStream, func() {
		g := s.dev.gpu
		// A lost GPU drops its commands, so this ends then too.
		for s.unfinished > 0 {
			g.driver.changed.Wait()
		}
		s.closeLocked()
		g.streams = slices.DeleteFunc(g.streams, func(other *Stream) bool { return other == s.Stream })
	})
}
