package conformance_test

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// window is the number of unfinished commands at which an enqueue blocks.
const window = 512

// stall holds up s on the device: later commands reach the driver, and do not
// run until release. It enqueues one command.
//
// The test driver stalls every stream, so a test that needs another one to
// advance uses hold. On CUDA, a build or a free waits for the release.
func (r *rig) stall(s *queue.Stream) (release func()) {
	r.Helper()
	needExecution(r.T)
	switch {
	case onTestDriver() && s.Device().Info().Backend != "host":
		r.ok(s.Sync(r.ctx))
		zetest.Stall(true)
		release = r.gate(func() { zetest.Stall(false) })
		r.ok(queue.Fill(s, must(memory.AllocShared[byte](s.Device(), 1))(r), 0))
	case s.Device().Info().Backend == "host":
		open := make(chan struct{})
		release = r.gate(func() { close(open) })
		r.ok(s.Launch(r.goKernel(func(kernels.Group) { <-open }), kernels.Over(1)))
	default:
		r.warmUp(s)
		buffer := must(memory.AllocPinned[uint32](s.Device(), 1))(r)
		flag := &must(buffer.UnsafeSlice())(r)[0]
		atomic.StoreUint32(flag, 0)
		release = r.gate(func() { atomic.StoreUint32(flag, 1) })
		r.ok(s.Launch(r.kernel("spin"), kernels.Over(1), buffer))
	}
	return release
}

// warmUp does once what a driver may set up at first use, waiting for running
// kernels as it does. It covers the kernels that tests launch behind a stall.
func (r *rig) warmUp(s *queue.Stream) {
	r.Helper()
	b := must(memory.AllocShared[uint32](s.Device(), 2))(r)
	for _, value := range []uint32{0x01010101, 0x01020102, 0x01020304} { // each width of pattern
		r.ok(queue.Fill(s, b, value))
	}
	r.ok(queue.Copy(s, must(b.View(0, 1))(r), must(b.View(1, 2))(r)))
	r.ok(s.Launch(r.kernel("spin"), kernels.Over(1), b))
	r.ok(s.Launch(r.kernel("empty"), kernels.Over(1)))
	r.ok(s.Launch(r.kernel("store"), kernels.Over(1), b, int64(0), uint32(0)))
	r.mix(s, b, 0)
	r.ok(s.Sync(r.ctx))
	r.ok(b.Close())
}

// hold holds up s on the host, with a host function that has begun when hold
// returns. Later commands wait in the backlog until release.
func (r *rig) hold(s *queue.Stream) (release func()) {
	r.Helper()
	begun, open := make(chan struct{}), make(chan struct{})
	release = r.gate(func() { close(open) })
	r.ok(s.Call(func(error) error { close(begun); <-open; return nil }))
	r.receive(begun)
	return release
}

// gates runs f once with each way to hold up a stream.
func (r *rig) gates(f func(r *rig, block func(*queue.Stream) (release func()))) {
	r.run("on the device", func(r *rig) { f(r, r.stall) })
	r.run("on the host", func(r *rig) { f(r, r.hold) })
}

// gate returns open, made safe to repeat. It is also called when the test ends,
// or fails the test if that is stuck behind its own gate.
func (r *rig) gate(open func()) func() {
	release := sync.OnceFunc(open)
	watchdog := time.AfterFunc(patience/3, func() {
		r.Error("a call blocked behind a stalled stream")
		release()
	})
	r.Cleanup(func() { watchdog.Stop(); release() })
	return func() { watchdog.Stop(); release() }
}

func (r *rig) receive(c <-chan struct{}) {
	r.Helper()
	select {
	case <-c:
	case <-r.ctx.Done():
		r.Fatal("a channel was never closed")
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
