package pool

import (
	"log/slog"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	_ "github.com/hoist-gpu/hoist/devices/host"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// rig is a test with a pool on the CPU.
type rig struct {
	*testing.T
	dev   *device.Device
	pool  *Pool
	close func()
}

func start(t *testing.T, config device.PoolConfig) *rig {
	t.Helper()
	found, err := driver.Backends["host"](driver.Config{})
	require.NoError(t, err)
	engine := &device.Engine{Config: device.Config{Logger: slog.Default()}}
	engine.Config.Pools[driver.DeviceMemory] = config
	d := device.New(found[0], engine, 0)
	r := &rig{T: t, dev: d, pool: Of(d)}
	r.close = sync.OnceFunc(func() {
		d.Refuse()
		require.NoError(t, d.Close())
	})
	t.Cleanup(r.close)
	return r
}

// alloc allocates in the order of s, which may be nil.
func (r *rig) alloc(size int, s *stream) Ref {
	r.Helper()
	var order *device.Timeline
	if s != nil {
		order = &s.Timeline
	}
	ref, err := alloc(r.dev, driver.DeviceMemory, size, order)
	require.NoError(r, err)
	return ref
}

func (r *rig) stats() Stats { return r.pool.Stats()[driver.DeviceMemory] }

// stream finishes its commands when it is told to, and counts the urgent waits for them.
type stream struct {
	device.Timeline
	rig     *rig
	waiters []device.Waiter
	urgent  int
}

func (r *rig) stream() *stream {
	r.Helper()
	s := &stream{rig: r}
	s.Stream = s
	require.NoError(r, r.dev.Register(&s.Timeline))
	return s
}

func (s *stream) Poll() {}
func (s *stream) Shut() {}

func (s *stream) After(seq uint64, w device.Waiter, urgent bool) bool {
	if s.Completed.Load() >= seq {
		return false
	}
	s.waiters = append(s.waiters, w)
	if urgent {
		s.urgent++
	}
	return true
}

// use enqueues a command that uses ref.
func (s *stream) use(ref Ref) *Access {
	s.rig.Helper()
	s.Accept(s.Accepted.Load() + 1)
	a := &Access{Device: s.rig.dev, Point: s.Tail()}
	_, err := ref.Use(a)
	require.NoError(s.rig, err)
	return a
}

func (s *stream) finish() {
	s.Completed.Store(s.Accepted.Load())
	for _, w := range s.waiters {
		w.Wake()
	}
	s.waiters = nil
}

func memoryOf(ref Ref) weak.Pointer[byte] { return weak.Make((*byte)(ref.Span().Host)) }

func collected[T any](p weak.Pointer[T]) bool {
	runtime.GC()
	return p.Value() == nil
}
