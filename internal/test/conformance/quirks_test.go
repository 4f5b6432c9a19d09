package conformance_test

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// These tests cover where real drivers and the Go runtime surprise each other.
// TestDamagedImagesNeverReachTheDriver and TestABadLaunchNamesItsCauseAndTheStreamGoesOn
// cover what drivers fail to check.

var nowhere *int

// Intel's driver installs a fault handler that makes any nil dereference fatal.
func TestANilDereferenceIsStillARecoverablePanic(t *testing.T) {
	t.Run("by default", func(t *testing.T) { checkNilDereferences(t, 4) })
	t.Run("with migration", func(t *testing.T) {
		goroutines := 4
		if posesAsRelease() {
			goroutines = 1 // The handler of those releases takes one fault at a time.
		}
		checkNilDereferences(t, goroutines, "HOIST_UNSAFE_SHARED_MIGRATION=1")
	})
}

func checkNilDereferences(t *testing.T, goroutines int, env ...string) {
	if !inChild(t, env...) {
		return
	}
	r := start(t)
	recovers := func() {
		r.concurrently(goroutines, func(int) error {
			assert.Panics(t, func() { *nowhere = 1 })
			return nil
		})
	}
	recovers()
	b := must(memory.AllocShared[uint32](r.dev, 4096))(t)
	recovers()
	// With migration the handler must also stay: it brings back shared memory that a kernel has used.
	data, got := random[uint32](r, b.Len()), make([]uint32, b.Len())
	r.ok(b.Write(data))
	r.mix(r.s, b, 1)
	r.sync()
	r.ok(b.Read(got))
	same(t, mixed(data, 1), got)
	recovers()
	r.ok(r.eng.Close())
	recovers()
}

// Intel's older drivers corrupt their heap if a list is made while another is appended to.
func TestStreamsAreMadeWhileOthersWork(t *testing.T) {
	r := start(t)
	r.concurrently(8, func(g int) error {
		b, err := memory.Alloc[uint32](r.dev, 1)
		got := []uint32{0}
		for i := uint32(0); i < 40 && err == nil; i++ {
			var s *queue.Stream
			if s, err = queue.NewStream(r.dev); err != nil {
				break
			}
			want := []uint32{uint32(g)<<16 | i}
			err = errors.Join(queue.Upload(s, b, want), queue.Download(s, got, b), s.Sync(r.ctx), s.Close())
			same(t, want, got)
		}
		return errors.Join(err, b.Close())
	})
}

// zeDeviceGet does not lower a count that is too large.
func TestDiscoveryFindsExactlyTheDevicesOfTheSetUp(t *testing.T) {
	want, known := map[string][]string{
		"intel-tgllp": {"levelzero:0 integrated tgllp []"},
		"intel-dg1":   {"levelzero:0 discrete dg1 []"},
		"intel-a770":  {"levelzero:0 discrete acm-g10 []"},
		"intel-pvc":   {"levelzero:0 discrete pvc [levelzero:0.0 levelzero:0.1]"},
	}[setup]
	need(t, known, "Intel's driver, posing as a GPU")
	list := func() (got []string) {
		r := startWith(t, engine.Options{Devices: "levelzero"})
		for _, dev := range r.eng.Devices() {
			info := dev.Info()
			got = append(got, fmt.Sprint(info.ID, " ", info.Type, " ", info.Arch, " ", info.SubDevices))
		}
		return got
	}
	if !inChild(t, "CreateMultipleRootDevices=2") {
		assert.Equal(t, want, list())
		return
	}
	assert.Equal(t, append(want, strings.ReplaceAll(want[0], ":0", ":1")), list())
}

func TestADiscreteGPUComesBeforeAnIntegratedOne(t *testing.T) {
	needTestDriver(t)
	if !inChild(t, "ZETEST_DEVICES=integrated,discrete", "HOIST_DEVICE=levelzero") {
		return
	}
	found := start(t).eng.Devices()
	require.Len(t, found, 2)
	assert.Equal(t, devices.Discrete, found[0].Info().Type)
	assert.Equal(t, devices.Integrated, found[1].Info().Type)
}

// After a failed zeInit, one loader crashes and another reports a driver that is not there.
func TestNothingIsCalledAfterAFailedInit(t *testing.T) {
	need(t, setup == "intel-none", "a driver that finds no GPU")
	if !inChild(t, "HOIST_DEVICE=host") {
		return
	}
	checkLeaks(t)
	log := &recorder{trace: true}
	for range 2 {
		err := errOf(engine.Open(engine.Options{Devices: "levelzero", Logger: slog.New(log)}))
		refused(t, err, devices.ErrNoDevice, "no driver", "zeInit")
	}
	assert.Equal(t, map[string]int{"zeInit": 1}, log.calls)
}

// A new loader refuses zeInitDrivers on behalf of an old driver.
func TestInitFallsBackWhereTheNewCallIsRefused(t *testing.T) {
	need(t, setup != "" && setup != "intel-none", "a Level Zero test set-up with a GPU")
	if !inChild(t, "HOIST_DEVICE=host") { // in which the loader is still untouched
		return
	}
	r := startWith(t, engine.Options{Devices: "levelzero", Logger: slog.New(&recorder{trace: true})})
	newCalls := r.log.count("zeInitDrivers")
	if oldCalls := r.log.count("zeInit") - newCalls; hasNewTestDriver() {
		assert.Equal(t, 2, newCalls, "one for the count, and one for the drivers")
		assert.Zero(t, oldCalls)
	} else {
		assert.LessOrEqual(t, newCalls, 1)
		assert.Equal(t, 1, oldCalls)
	}
}

// Without its flag, Intel's compiler keeps no global's address. Without the
// other, it cuts offsets to 32 bits.
func TestModulesAreBuiltForGlobalsAndLargeBuffers(t *testing.T) {
	needTestDriver(t)
	r := startWith(t, engine.Options{CacheLimit: engine.Off})
	r.ok(r.prog.Build(r.ctx, r.dev))
	assert.Contains(t, zetest.LastBuildFlags(), "-ze-take-global-address")
	assert.Contains(t, zetest.LastBuildFlags(), "-ze-opt-greater-than-4GB-buffer-required")
}

// CUDA's context belongs to a thread, and goroutines move between threads.
func TestGoroutinesThatChangeThreadsKeepTheirDevice(t *testing.T) {
	r := start(t)
	store := r.kernel("store")
	r.concurrently(64, func(g int) error {
		// Each step runs on a thread that ends with it, or else after a yield.
		step := func(f func() error) error {
			if runtime.Gosched(); g%4 != 0 {
				return f()
			}
			return r.background(func() error { runtime.LockOSThread(); return f() })()
		}
		var s *queue.Stream
		var b memory.Buffer[uint32]
		got := []uint32{0}
		for _, f := range []func() error{
			func() (err error) { s, err = queue.NewStream(r.dev); return err },
			func() (err error) { b, err = tryAlloc[uint32](r.dev, kinds[g%3], 1); return err },
			func() error { return s.Launch(store, kernels.Over(1), b, int64(0), uint32(g+1)) },
			func() error { return queue.Download(s, got, b) },
			func() error { return s.Sync(r.ctx) },
			func() error { return errors.Join(b.Close(), s.Close(), memory.Trim(r.dev)) },
		} {
			if err := step(f); err != nil {
				return err
			}
		}
		same(t, []uint32{uint32(g + 1)}, got)
		return nil
	})
}

// atDepth calls f with that many more frames on the stack.
//
//go:noinline
func atDepth(frames int, f func() error) error {
	if frames == 0 {
		return f()
	}
	var room [64]byte
	err := atDepth(frames-1, f)
	runtime.KeepAlive(room)
	return err
}

// A driver's write through a pointer into a stack that has moved would be lost.
func TestResultsSurviveAStackThatGrowsDuringTheCall(t *testing.T) {
	r := start(t)
	store := r.kernel("store")
	// A fresh goroutine's stack has to grow at another point of the call each time.
	for frames := range 128 {
		fresh := func(f func() error) { r.ok(r.background(func() error { return atDepth(frames, f) })()) }
		fresh(func() error {
			eng, err := engine.Open(engine.Options{})
			if err == nil {
				assert.Equal(t, target, eng.Devices()[0].Info())
			}
			return errors.Join(err, eng.Close())
		})
		var s *queue.Stream
		var b memory.Buffer[uint32]
		var got [1]uint32
		fresh(func() (err error) { s, err = queue.NewStream(r.dev); return err })
		fresh(func() (err error) { b, err = tryAlloc[uint32](r.dev, kinds[frames%3], 1); return err })
		fresh(func() error { return s.Launch(store, kernels.Over(1), b, int64(0), uint32(frames+1)) })
		fresh(func() error { return errOf(s.RecordTimed()) })
		fresh(func() error { return errors.Join(queue.Download(s, got[:], b), s.Sync(r.ctx)) })
		same(t, []uint32{uint32(frames + 1)}, got[:])
		r.ok(errors.Join(b.Close(), s.Close(), memory.Trim(r.dev)))
	}
}
