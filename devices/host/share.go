package host

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/guard"
)

// starter prepares a goroutine for some pieces. It calls run for each of them, and then end, unless one has panicked.
type starter func(failed *atomic.Bool) (run func(piece int), end func())

// sharing is n pieces of work that several goroutines take from.
type sharing struct {
	n, stride int
	start     starter
	done      func(error)
	// next is the first piece that nobody has taken. It is unsigned because it runs
	// past n, which may be close to the largest int.
	next atomic.Uint64
	// failed is set once err is, for pieces that wait for others.
	failed atomic.Bool

	mu sync.Mutex // guards what follows
	// active counts the goroutines at work. Once it is zero nobody joins, so a
	// helper that is queued behind another kernel holds nothing up.
	active int
	err    error
}

// share runs pieces 0 to n-1 on the calling goroutine and any free workers.
// Each of them that gets a piece calls start once. The last to
// finish calls done, with the first panic, after which no stride is begun.
func (d *device) share(n int, start starter, done func(error)) {
	workers := min(n, d.info.ComputeUnits)
	// Several strides a worker even out pieces of unequal cost.
	w := &sharing{n: n, stride: max(1, n/(16*workers)), start: start, done: done, active: 1}
	for range workers - 1 {
		if d.workers.WaitingTasks() >= uint64(workers) || d.workers.Go(w.help) != nil {
			break
		}
	}
	guard.Run(w.work, w.leave)
}

func (w *sharing) help() {
	w.mu.Lock()
	late := w.active == 0
	if !late {
		w.active++
	}
	w.mu.Unlock()
	if !late {
		guard.Run(w.work, w.leave)
	}
}

func (w *sharing) work() error {
	// A kernel that writes to a file which is mapped read-only fails, and does not end the process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	var run func(int)
	end := func() {}
	for {
		stride := uint64(w.stride)
		from := w.next.Add(stride) - stride
		if from >= uint64(w.n) {
			end()
			return nil
		}
		if run == nil {
			run, end = w.start(&w.failed)
		}
		for i := from; i < min(from+stride, uint64(w.n)); i++ {
			run(int(i))
		}
	}
}

func (w *sharing) leave(err error) {
	w.mu.Lock()
	if err != nil && w.err == nil {
		w.err = err
		w.next.Store(uint64(w.n))
		w.failed.Store(true)
	}
	w.active--
	last := w.active == 0
	w.mu.Unlock()
	if !last {
		return
	}
	// A helper that is queued behind another kernel still refers to w, and must
	// not keep this command's buffers from the collector meanwhile.
	done := w.done
	w.start = nil
	w.done = nil
	done(w.err)
}
