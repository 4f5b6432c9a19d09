package device

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
)

// countingStream counts how often it is looked at, and finishes when it is told to.
type countingStream struct {
	Timeline
	looks   atomic.Int64
	waiters []Waiter
}

func register(t *testing.T, d *Device) *countingStream {
	t.Helper()
	s := new(countingStream)
	s.Stream = s
	require.NoError(t, d.Register(&s.Timeline))
	return s
}

func (s *countingStream) Poll() { s.looks.Add(1) }
func (s *countingStream) Shut() {}

func (s *countingStream) After(seq uint64, w Waiter, _ bool) bool {
	s.looks.Add(1)
	if s.Completed.Load() >= seq {
		return false
	}
	s.waiters = append(s.waiters, w)
	return true
}

func (s *countingStream) finish() {
	s.Completed.Store(s.Accepted.Load())
	for _, w := range s.waiters {
		w.Wake()
	}
	s.waiters = nil
}

func TestOpeningAndClosingAStreamCopiesNoList(t *testing.T) {
	d := openDevice(t, nil)
	for range 1000 {
		register(t, d)
	}
	const runs = 100
	timelines := make([]Timeline, runs+1)
	allocations := testing.AllocsPerRun(runs, func() {
		next := &timelines[0]
		timelines = timelines[1:]
		_ = d.Register(next)
		d.Unregister(next)
	})
	assert.LessOrEqual(t, allocations, 1.0, "only the WeakTimeline is new")
	assert.Len(t, d.Timelines(), 1000)
}

func TestOnlyStreamsWithUnfinishedCommandsAreLookedAt(t *testing.T) {
	d := openDevice(t, nil)
	unused, finished, busy := register(t, d), register(t, d), register(t, d)
	finished.Accept(1)
	finished.finish()
	busy.Accept(1)

	assert.False(t, d.Poll())
	called := false
	d.AfterAll(func() { called = true })
	assert.False(t, called)
	assert.EqualValues(t, 2, busy.looks.Load())
	assert.Zero(t, unused.looks.Load()+finished.looks.Load())
	assert.Equal(t, 1, d.timelines.busy.Len())

	busy.finish()
	assert.True(t, called)
	assert.True(t, d.Poll())
	assert.Zero(t, d.timelines.busy.Len())
}

func TestAStreamThatWasIdleIsWaitedForAgain(t *testing.T) {
	d := openDevice(t, nil)
	s := register(t, d)
	for seq := range uint64(3) {
		require.True(t, d.Poll())
		s.Accept(seq + 1)
		called := false
		d.AfterAll(func() { called = true })
		require.False(t, called)
		s.finish()
		require.True(t, called)
	}
}

func TestACommandAcceptedWhileAnotherGoroutinePollsIsNeverMissed(t *testing.T) {
	d := openDevice(t, nil)
	s := register(t, d)
	var stop atomic.Bool
	var poller sync.WaitGroup
	poller.Go(func() {
		for !stop.Load() {
			d.Poll()
		}
	})
	defer poller.Wait()
	defer stop.Store(true)
	for seq := range uint64(200_000) {
		s.Accept(seq + 1)
		if d.Poll() {
			t.Fatalf("the device is idle while command %d is unfinished", seq+1)
		}
		s.finish()
	}
}

func TestATimelineThatIsNotRegisteredAcceptsCommandsUnseen(t *testing.T) {
	d := openDevice(t, nil)
	new(Timeline).Accept(1)
	closed := register(t, d)
	d.Unregister(&closed.Timeline)
	closed.Accept(1)
	assert.True(t, d.Poll())
	assert.Empty(t, d.Timelines())
}

func TestAWeakTimelineLetsGoOfItsStreamWhenThatEnds(t *testing.T) {
	d := openDevice(t, nil)
	s := register(t, d)
	s.Accept(1)
	weak := s.Weak()
	assert.False(t, weak.Point(1).Done())
	s.finish()
	d.Unregister(&s.Timeline)
	assert.Nil(t, weak.Point(1).Timeline)
	assert.False(t, weak.Is(nil))
}

func TestAClosingDeviceRegistersNoStream(t *testing.T) {
	d := openDevice(t, nil)
	d.Refuse()
	assert.ErrorIs(t, d.Register(new(Timeline)), devices.ErrClosed)
}
