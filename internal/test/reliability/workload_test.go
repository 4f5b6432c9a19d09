package reliability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/globals"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// stage is a part of the sweep's workload. Each run of one has a new engine,
// whose closing is swept with it.
type stage struct {
	name string
	run  func(*work)
	// opens reports that the engine's opening is swept too, built that the
	// kernels are built beforehand, and caches that builds go to the disk.
	opens, built, caches bool
	// quick reports that it compiles nothing, so that no sample need stand in for all its calls.
	quick bool
	// telling, if set, has parts of the names of the functions whose calls take the place of that sample.
	telling []string
	// prepare, if set, runs before the swept part.
	prepare func(*work)
	// reuses reports that all runs share a disk cache, and fuses that a run with no fault must fuse jobs.
	reuses, fuses bool
	// needs, if set, is the fast path without which the stage cannot run.
	needs string
}

var stages = []stage{
	{name: "opening", run: (*work).roundTrip, opens: true, quick: true},
	{name: "loading", run: (*work).loading, caches: true},
	{name: "linking", run: (*work).linking},
	{name: "memory", run: (*work).memory, quick: true},
	{name: "streams", run: (*work).streams, quick: true},
	{name: "native", run: (*work).native, quick: true},
	{name: "importing", run: (*work).importing, quick: true},
	{name: "registering", run: (*work).registering, quick: true, needs: registeredMemory},
	{name: "checks", run: (*work).checks, built: true},
	{name: "batches", run: (*work).batches, built: true},
	{name: "graphs", run: (*work).graphs, built: true},
	{name: "jobs", run: (*work).jobs, built: true},
	{name: "merging", run: (*work).merging, built: true},
	{
		name: "fused build", run: (*work).fusedBuild, prepare: (*work).prepareFusedBuild, built: true, fuses: true,
		telling: []string{"zeModuleCreate", "zeKernelGetProperties"},
	},
	{
		name: "fusing", run: (*work).fusing, prepare: (*work).prepareFusing, built: true, fuses: true, reuses: true,
		telling: []string{"zeMemAlloc", "AppendLaunchKernel"},
	},
	{name: "closing", run: (*work).closing, built: true},
}

// chunk is the smallest staging, so that short slices take several pieces and the copy engine.
const chunk = 4 << 10

// work is one run of a stage, which ends at its first error.
type work struct {
	ctx context.Context
	eng *engine.Engine
	dev devices.Device
	k   *Kernels
	// fired reports whether the sweep's failure has happened.
	fired func() bool
	// late holds checks for when the engine has closed.
	late []func() error
	// fused counts the jobs that were fused in the swept part.
	fused int64
}

// abort carries an error out of a stage or an actor.
type abort struct{ err error }

func catch(f func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case abort:
			err = p.err
		default:
			panic(p)
		}
	}()
	f()
	return nil
}

func try(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func get[T any](v T, err error) T { try(err); return v }

func (w *work) stream() *queue.Stream { return get(queue.NewStream(w.dev)) }

func (w *work) upload(s *queue.Stream, data []uint32) memory.Buffer[uint32] {
	b := get(memory.Alloc[uint32](w.dev, len(data)))
	try(queue.Upload(s, b, data))
	return b
}

func (w *work) expect(s *queue.Stream, want []uint32, b memory.Buffer[uint32]) {
	got := make([]uint32, len(want))
	try(queue.Download(s, got, b))
	try(s.Sync(w.ctx))
	try(compare(want, got))
}

// failsCheck takes the outcome of a kernel whose check fails.
func failsCheck(err error) error {
	if errors.As(err, new(*devices.PanicError)) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("%w: a failed check was not reported", errWrong))
}

func (w *work) roundTrip() {
	s := w.stream()
	w.expect(s, words(10, 1), w.upload(s, words(10, 1)))
}

// loading builds a program and uses its global, and then again from the disk cache.
func (w *work) loading() {
	s := w.stream()
	for range 2 {
		k := get(LoadKernels(w.eng))
		b := w.upload(s, []uint32{1, 2})
		bias := get(get(globals.Lookup[uint32](k.Program, "Bias")).On(w.dev))
		try(queue.Upload(s, bias, []uint32{40}))
		try(k.Shift(s, kernels.Over(2), b))
		w.expect(s, []uint32{40}, bias)
		w.expect(s, []uint32{41, 42}, b)
		get(get(k.Kernel("Shift")).Occupancy(w.dev, 32, 0))
		try(k.Close())
	}
}

// linking builds a foreign image that calls another.
func (w *work) linking() {
	p := get(w.eng.Load(features.Portable("caller", "library")...))
	defer p.Close()
	try(p.Build(w.ctx, w.dev))
}

func (w *work) memory() {
	const n = chunk/4*2 + 100
	s, data := w.stream(), words(n, 2)
	defer s.Close()
	x, pinned, shared := w.upload(s, data), get(memory.AllocPinned[uint32](w.dev, n)), get(memory.AllocShared[uint32](w.dev, n))
	try(queue.Copy(s, pinned, x))
	try(x.Close())
	try(queue.Copy(s, shared, pinned))
	try(queue.Prefetch(s, shared))
	y := get(queue.Alloc[uint32](s, n))
	try(queue.Copy(s, y, shared))
	try(queue.Fill(s, get(y.View(1, 3)), 7))
	try(queue.Fill(s, get(memory.Cast[[3]uint32](get(y.View(3, 9)))), [3]uint32{1, 2, 3}))
	w.expect(s, data, pinned)
	w.expect(s, slices.Concat(data[:1], []uint32{7, 7, 1, 2, 3, 1, 2, 3}, data[9:]), y)
	try(cmp.Or(y.Close(), pinned.Close(), shared.Close()))
	try(memory.Trim(w.dev))
}

// streams passes data between two streams and the CPU, by events and host functions.
func (w *work) streams() {
	a, b, cpu := w.stream(), w.stream(), get(queue.NewStream(w.eng.Devices()[1]))
	data, got := words(100, 3), make([]uint32, 100)
	start := get(a.RecordTimed())
	x, y := w.upload(a, data), get(memory.Alloc[uint32](w.dev, 100))
	end := get(a.RecordTimed())
	try(b.WaitFor(end))
	try(queue.Copy(b, y, x))
	try(queue.Download(b, got, y))
	try(b.Call(func(prior error) error {
		if prior != nil {
			return nil
		}
		return compare(data, got)
	}))
	onCPU := get(memory.Alloc[uint32](cpu.Device(), 100))
	try(queue.CopyPeer(b, onCPU, y))
	try(cpu.WaitFor(get(b.Record())))
	try(cmp.Or(a.Close(), b.Close()))
	w.expect(cpu, data, onCPU)
	try(end.Wait(w.ctx))
	get(queue.Elapsed(start, end))
	// Enough commands for a mark of progress that nobody asked for.
	c := w.stream()
	for range 130 {
		try(c.WaitFor(end))
	}
	w.expect(c, data, y)
}

func (w *work) checks() {
	s, want := w.stream(), words(100, 4)
	b := w.upload(s, want)
	try(w.k.Mix(s, kernels.Over(100), b, 1))
	try(w.k.Poke(s, kernels.Over(1), b, 100, 0))
	try(failsCheck(s.Sync(w.ctx)))
	// Behind a host function, no caller is left to take a failure.
	open := make(chan struct{})
	try(s.Call(func(error) error { <-open; return nil }))
	err := w.k.Poke(s, kernels.Over(1), b, 99, 5)
	close(open)
	try(err)
	mix(want, 1)[99] = 5
	w.expect(s, want, b)
}

// batches repeats a burst, which is plain at first, then a new graph, then a patched one.
func (w *work) batches() {
	s, want := w.stream(), words(100, 5)
	b := w.upload(s, want)
	for round := range uint32(3) {
		try(s.Batch(func() error {
			for i := range uint32(4) {
				try(w.k.Mix(s, kernels.Over(100), b, round*4+i))
				mix(want, round*4+i)
			}
			return nil
		}))
		w.expect(s, want, b)
	}
}

func (w *work) graphs() {
	s, want := w.stream(), words(100, 6)
	x, y := w.upload(s, want), get(memory.Alloc[uint32](w.dev, 100))
	g := get(queue.NewGraph(w.dev, func(s *queue.Stream) error {
		return cmp.Or(w.k.Mix(s, kernels.Over(100), x, 1), queue.Fill(s, y, 9), queue.Copy(s, y, x), w.k.Poke(s, kernels.Over(1), y, 0, 8))
	}))
	defer g.Close()
	try(s.Replay(g))
	try(s.Replay(g))
	w.expect(s, slices.Concat([]uint32{8}, mix(want, 1, 1)[1:]), y)
	try(g.Update(0, kernels.Over(100), x, uint32(2)))
	try(g.Update(1, kernels.Over(1), y, int32(100), uint32(0)))
	try(s.Replay(g))
	try(failsCheck(s.Sync(w.ctx)))
	w.expect(s, mix(want, 2), y)
}

func (w *work) queue(opts queue.JobQueueOptions) *queue.JobQueue {
	return get(queue.NewJobQueue([]devices.Device{w.dev}, opts))
}

// jobs passes an output from one job to another, which adds resident data to it.
func (w *work) jobs() {
	q, want := w.queue(queue.JobQueueOptions{Streams: 2}), words(100, 7)
	table := get(queue.NewResident(q, want))
	first := get(queue.Submit(w.ctx, q, queue.JobOptions{Memory: 400}, func(j *queue.Job) (memory.Buffer[uint32], error) {
		b, err := queue.Output[uint32](j, 100)
		return b, cmp.Or(err, queue.Fill(j.Stream(), b, 0))
	}))
	second := get(queue.Submit(w.ctx, q, queue.JobOptions{After: []queue.Dependency{first}}, func(j *queue.Job) (got []uint32, err error) {
		got = make([]uint32, 100)
		return got, catch(func() {
			b := get(first.Wait(j.Context()))
			defer b.Close()
			try(w.k.Add(j.Stream(), kernels.Over(100), b, get(table.On(j))))
			try(queue.Download(j.Stream(), got, b))
		})
	}))
	try(compare(want, get(second.Wait(w.ctx))))

	// The CPU takes over from a lost device, so only a lack of memory may fail this one.
	both := get(w.eng.NewJobQueue(queue.JobQueueOptions{}))
	got, err := get(queue.Submit(w.ctx, both, queue.JobOptions{Repeatable: true}, mixJob(w.k, 100, 8))).Wait(w.ctx)
	if errors.Is(err, devices.ErrDeviceLost) {
		err = fmt.Errorf("%w: a repeatable job failed: %v", errWrong, err)
	}
	try(err)
	try(compare(mix(words(100, 8), 8), got))
	try(q.Shutdown(w.ctx))
}

// crowd is enough jobs for a queue to merge them.
const crowd = 26

// atOnce queues a crowd of jobs behind one that holds the only worker, and checks every one.
func (w *work) atOnce(q *queue.JobQueue, n int) {
	open := make(chan struct{})
	var futures []*queue.Future[[]uint32]
	err := catch(func() {
		get(queue.Submit(w.ctx, q, queue.JobOptions{}, func(*queue.Job) (int, error) { <-open; return 0, nil }))
		for i := range uint32(crowd) {
			job := mixJob(w.k, n, i)
			if n == 0 {
				job = func(j *queue.Job) ([]uint32, error) { return nil, j.Stream().Sync(w.ctx) }
			}
			futures = append(futures, get(queue.Submit(w.ctx, q, queue.JobOptions{}, job)))
		}
	})
	close(open)
	for i, f := range futures {
		got, failure := f.Wait(w.ctx)
		if err = cmp.Or(err, failure); failure == nil {
			try(compare(mix(words(n, uint32(i)), uint32(i)), got))
		}
	}
	try(err)
}

func (w *work) merging() {
	q, kernelsMade := w.queue(queue.JobQueueOptions{Workers: 1, Streams: 1}), zetest.Calls("zeKernelGetProperties")
	// The first crowd starts the build of the kernel that merges copies, which nothing announces.
	w.atOnce(q, 0)
	for zetest.Calls("zeKernelGetProperties") == kernelsMade && !w.fired() {
		time.Sleep(time.Millisecond)
	}
	for merged := false; !merged; {
		merged = w.merges(q) || w.fired()
	}
}

// merges runs a crowd of small jobs, and reports whether some shared their copies.
func (w *work) merges(q *queue.JobQueue) bool {
	copies := zetest.Calls("zeCommandListAppendMemoryCopy")
	w.atOnce(q, 20)
	return zetest.Calls("zeCommandListAppendMemoryCopy")-copies < 2*crowd
}

// closing leaves the engine with work that nobody has waited for.
func (w *work) closing() {
	s, got := w.stream(), make([]uint32, 100)
	b := w.upload(s, words(100, 9))
	try(s.Call(func(error) error { return nil }))
	try(w.k.Mix(s, kernels.Over(100), b, 9))
	try(queue.Download(s, got, b))
	done := get(s.Record())
	job := get(queue.Submit(w.ctx, w.queue(queue.JobQueueOptions{}), queue.JobOptions{}, mixJob(w.k, 100, 9)))
	want := mix(words(100, 9), 9)
	w.late = append(w.late,
		func() error { return cmp.Or(done.Wait(w.ctx), compare(want, got)) },
		func() error { got, err := job.Wait(w.ctx); return cmp.Or(err, compare(want, got)) })
}
