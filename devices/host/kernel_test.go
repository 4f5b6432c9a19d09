package host

import (
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
)

func openDevice(t *testing.T) *device {
	t.Helper()
	found, err := open(driver.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { found[0].Close() })
	return found[0].(*device)
}

// observer keeps a launch's fault.
type observer struct{ fault error }

func (*observer) Progress()                   {}
func (o *observer) Fault(_ uint64, err error) { o.fault = err }

// countingError counts the calls of its methods.
type countingError struct{ calls *atomic.Int64 }

func (e countingError) Error() string { e.calls.Add(1); return "counted" }
func (e countingError) Unwrap() error { e.calls.Add(1); return nil }

func TestNoMethodOfAPanicsValueRunsOnAWorker(t *testing.T) {
	d, o := openDevice(t), new(observer)
	s, err := d.NewStream(driver.StreamOptions{Observer: o})
	require.NoError(t, err)
	value := countingError{new(atomic.Int64)}
	k := d.GoKernel("K", func(*driver.Launch, *driver.Group) func() { return func() { panic(value) } })
	require.NoError(t, s.Launch(&driver.Launch{Kernel: k, Groups: [3]uint32{1, 1, 1}, Size: [3]uint32{1, 1, 1}, Faults: o}))
	require.NoError(t, s.Close())
	assert.Zero(t, value.calls.Load())
	assert.ErrorIs(t, o.fault, value)
	assert.ErrorContains(t, o.fault, "kernel K: panic: counted")
}

func TestNoPieceIsBegunAfterAPanicInTheLargestGrid(t *testing.T) {
	w := &sharing{n: math.MaxInt - 1, stride: math.MaxInt / 32, active: 2}
	w.start = func(*atomic.Bool) (func(int), func()) {
		return func(piece int) { t.Fatalf("piece %d was begun", piece) }, func() {}
	}
	w.leave(errors.New("a panic"))
	for range 3 {
		assert.NoError(t, w.work())
	}
}

func TestAHelperThatIsStillQueuedDoesNotKeepAFinishedCommandsMemory(t *testing.T) {
	memory := new([64]byte)
	kept := weak.Make(memory)
	w := &sharing{n: 1, stride: 1, active: 1, done: func(error) { memory[1]++ }}
	w.start = func(*atomic.Bool) (func(int), func()) { return func(int) { memory[0]++ }, func() {} }
	w.leave(w.work())
	runtime.GC()
	assert.Nil(t, kept.Value())
	w.help()
}

func TestARequestThatWouldOverflowTheCountIsRefused(t *testing.T) {
	d := openDevice(t)
	p, err := d.Alloc(driver.DeviceMemory, 256)
	require.NoError(t, err)
	_, err = d.Alloc(driver.DeviceMemory, math.MaxInt)
	assert.ErrorIs(t, err, devices.ErrOutOfMemory)
	assert.NoError(t, d.Free(driver.DeviceMemory, p, 256))
	assert.Zero(t, allocated.Load())
}
