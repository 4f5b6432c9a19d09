//go:build !hoist_nogpu && linux && (amd64 || arm64)

package ffi_test

import (
	"bytes"
	"log/slog"
	"runtime"
	"sync"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

func TestArgumentsArriveWholeAndInOrder(t *testing.T) {
	eachCaller(t, func(t *testing.T, lib *probe, c *caller) {
		var block ffi.Block
		for n := range ffi.MaxArgs + 1 {
			args := make([]uintptr, n)
			for i := range args {
				args[i] = 1<<63 | uintptr(n)<<32 | uintptr(i)
			}
			require.Zero(t, c.CallWith(&block, &lib.Record, args...))
			for i, want := range args {
				assert.Equal(t, want, ffi.CallWord(&lib.Recorded, uintptr(i)), "argument %d of %d", i, n)
			}
		}
	})
}

func TestAStatusIsTheLowerHalfOfTheResult(t *testing.T) {
	eachCaller(t, func(t *testing.T, lib *probe, c *caller) {
		assert.Equal(t, status(0), c.Call(&lib.Identity, 0xdeadbeef_00000000))
		assert.Equal(t, status(0xf8000001), c.Call(&lib.Identity, 0xdeadbeef_f8000001))
	})
}

func TestCallWordReturnsTheWholeResult(t *testing.T) {
	lib := loadProbe(t)
	assert.Equal(t, uintptr(0xdeadbeef_f8000001), ffi.CallWord(&lib.Identity, 0xdeadbeef_f8000001))
	assert.Equal(t, "hello", ffi.StringAt(ffi.CallWord(&lib.Greeting)))
}

func TestTheStackIsAligned(t *testing.T) {
	lib := loadProbe(t)
	c := caller{Prelude: &lib.Misalignment}
	assert.Zero(t, c.Call(&lib.Identity, 0), "in the prelude")
	assert.Zero(t, c.Call(&lib.Misalignment), "after the prelude")
}

func TestAMistakenCallPanicsBeforeLeavingGo(t *testing.T) {
	eachCaller(t, func(t *testing.T, lib *probe, c *caller) {
		assert.PanicsWithValue(t, "ffi: the library lacks newer", func() { c.Call(&ffi.Proc{Name: "newer"}) })
		assert.PanicsWithValue(t, "ffi: too many arguments for record", func() { c.Call(&lib.Record, make([]uintptr, ffi.MaxArgs+1)...) })
	})
}

func TestThePreludeRunsOnTheThreadOfTheCall(t *testing.T) {
	lib := loadProbe(t)
	var wg sync.WaitGroup
	for context := range uintptr(16) {
		wg.Go(func() {
			c := caller{Prelude: &lib.SetContextSlowly, PreludeArg: context + 1}
			for range 100 {
				if !assert.Equal(t, status(context+1), c.Call(&lib.TakeContext)) {
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestOnlyAFailedPreludeStopsTheCall(t *testing.T) {
	lib := loadProbe(t)
	before := ffi.CallWord(&lib.RecordCalls)

	c := caller{Prelude: &lib.Identity, PreludeArg: 0xdeadbeef_000000c9}
	assert.Equal(t, status(0xc9), c.Call(&lib.Record))
	assert.Equal(t, before, ffi.CallWord(&lib.RecordCalls))

	c.PreludeArg = 0xdeadbeef_00000000
	assert.Zero(t, c.Call(&lib.Record))
	assert.Equal(t, before+1, ffi.CallWord(&lib.RecordCalls))
}

func TestOutParametersSurviveStackGrowth(t *testing.T) {
	store := &loadProbe(t).Store
	for name, call := range map[string]func() uintptr{
		"Call": func() (out uintptr) {
			new(caller).Call(store, uintptr(unsafe.Pointer(&out)), 42)
			return out
		},
		"CallWord": func() (out uintptr) {
			ffi.CallWord(store, uintptr(unsafe.Pointer(&out)), 42)
			return out
		},
		"embedded Call": func() (out uintptr) {
			new(struct{ caller }).Call(store, uintptr(unsafe.Pointer(&out)), 42)
			return out
		},
	} {
		t.Run(name, func(t *testing.T) { headertest.AtEveryStackDepth(t, 42, call) })
	}
}

func TestAnArgumentIsKeptAliveDuringTheCall(t *testing.T) {
	eachCaller(t, func(t *testing.T, lib *probe, c *caller) {
		watched := make(chan weak.Pointer[[64]byte], 1)
		var wg sync.WaitGroup
		wg.Go(func() {
			value := new([64]byte)
			watched <- weak.Make(value)
			c.Call(&lib.Hold, uintptr(unsafe.Pointer(value)))
		})
		value := <-watched
		require.Eventually(t, func() bool { return ffi.CallWord(&lib.Held) != 0 }, time.Minute, time.Millisecond)
		runtime.GC()
		assert.NotNil(t, value.Value(), "collected during the call")
		ffi.CallWord(&lib.Release)
		wg.Wait()
		runtime.GC()
		assert.Nil(t, value.Value(), "kept after the call")
	})
}

func TestCallWithDoesNotAllocate(t *testing.T) {
	eachCaller(t, func(t *testing.T, lib *probe, c *caller) {
		block := new(ffi.Block)
		assert.Zero(t, testing.AllocsPerRun(1000, func() { c.CallWith(block, &lib.Record, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) }))
	})
}

func TestTraceLogsEachCallOnce(t *testing.T) {
	eachCaller(t, func(t *testing.T, lib *probe, c *caller) {
		var log bytes.Buffer
		c.Trace = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		assert.Equal(t, status(7), c.Call(&lib.Identity, 7))
		assert.Regexp(t, `^time=\S+ level=DEBUG msg="driver call" call=identity result="status 7" took=\S+s\n$`, log.String())
	})
}

func TestNativeCodeReadsScratchThroughItsTable(t *testing.T) {
	lib := loadProbe(t)
	var s ffi.Scratch
	defer s.Close()
	for _, n := range []int{0, 3, 16, 256, 5000, 2} {
		s.Set(bytes.Repeat([]byte{3}, n), n)
		for i := range n {
			s.Table[i] = s.Addr + uintptr(i)
		}
		runtime.GC()
		assert.Equal(t, status(3*n), new(caller).Call(&lib.SumTable, s.TableAddr, uintptr(n)))
	}
}

func BenchmarkCallWith(b *testing.B) {
	lib := loadProbe(b)
	for name, c := range map[string]*caller{"plain": {}, "prelude": {Prelude: &lib.SetContext}} {
		b.Run(name, func(b *testing.B) {
			block := new(ffi.Block)
			for b.Loop() {
				c.CallWith(block, &lib.Identity, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
			}
		})
	}
}
