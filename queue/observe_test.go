package queue_test

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/stretchr/testify/require"
)

// untilBlocked runs f on a goroutine of its own, and returns once that waits in
// a select, as a caller does that waits for room. The test fails if f returns first.
func (r *rig) untilBlocked(f func() error) <-chan error {
	r.Helper()
	name := make(chan []byte, 1)
	result := inBackground(func() error {
		name <- goroutineName()
		return f()
	})
	blocked := append(<-name, "[select"...)
	stacks := make([]byte, 1<<20)
	r.eventually("the call is blocked", func() bool {
		if len(result) > 0 {
			r.Fatalf("the call did not wait, and returned %v", <-result)
		}
		n := runtime.Stack(stacks, true)
		return bytes.Contains(stacks[:n], blocked)
	})
	return result
}

// goroutineName returns how the caller's stack trace begins, such as "goroutine 7 ".
func goroutineName() []byte {
	header := make([]byte, 64)
	runtime.Stack(header, false)
	name, _, _ := bytes.Cut(header, []byte("["))
	return name
}

// liveHeap returns the bytes that are reachable. It collects twice, which empties every sync.Pool.
func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// settledHeap is liveHeap once the cleanups of earlier garbage have stopped freeing more.
func settledHeap() int64 {
	const noise = 4 << 10
	for last := liveHeap(); ; {
		now := liveHeap()
		if now > last-noise {
			return now
		}
		last = now
	}
}

// stockGoroutines makes the runtime allocate the records of many goroutines, which it reuses and never frees.
func stockGoroutines() {
	const goroutines = 512
	var started atomic.Int64
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			started.Add(1)
			// Blocking would fill another of the runtime's caches, whose shrinking could hide a leak.
			for started.Load() < goroutines {
				runtime.Gosched()
			}
		})
	}
	all.Wait()
}

// retainsAtMost checks how much the heap has grown once f has run, and cleanups have had their turn.
func (r *rig) retainsAtMost(limit int64, f func()) {
	r.Helper()
	// The runtime keeps a thread and tens of kilobytes of caches on the heap for each processor.
	processors := runtime.GOMAXPROCS(2)
	defer runtime.GOMAXPROCS(processors)
	stockGoroutines()
	before := settledHeap()
	f()
	grown := liveHeap() - before
	for grown > limit {
		last := grown
		grown = liveHeap() - before
		require.NoError(r, r.ctx.Err(), "%d bytes are retained, and the limit is %d", last, limit)
	}
}

// collected waits until nothing refers to any of the objects.
func collected[T any](r *rig, what string, objects []weak.Pointer[T]) {
	r.Helper()
	require.NotEmpty(r, objects)
	r.eventually(what+" are collected", func() bool {
		runtime.GC()
		return !slices.ContainsFunc(objects, func(p weak.Pointer[T]) bool { return p.Value() != nil })
	})
}
