package reliability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// canFuse is false for the CPU and kerneltest. The fake driver passes for CUDA.
func canFuse(dev devices.Info) bool { return dev.Backend == "cuda" || dev.Backend == "levelzero" }

// inTurn makes a queue whose jobs' commands run in the order of their functions.
// Its device takes a whole crowd at once, merged or not.
var inTurn = queue.JobQueueOptions{Workers: 1, Streams: 1, InFlight: 1000}

// recipe is a job that uploads data to its scratch, makes some launches, and downloads the result.
// All is worked out beforehand, so that the job's function follows the one before it closely.
type recipe struct {
	k          *Kernels
	data, want []uint32
	launches   []func(*queue.Stream, memory.Buffer[uint32]) error
	// fails reports that one of the launches fails a check.
	fails bool
}

func newRecipe(k *Kernels, n int, key uint32) *recipe {
	return &recipe{k: k, data: words(n, key), want: words(n, key)}
}

// mix adds a launch on the first n elements.
func (r *recipe) mix(n int, value uint32) *recipe {
	mix(r.want[:n], value)
	r.launches = append(r.launches, func(s *queue.Stream, b memory.Buffer[uint32]) error {
		part, err := b.View(0, n)
		return cmp.Or(err, r.k.Mix(s, kernels.Over(n), part, value))
	})
	return r
}

// add adds a launch that adds the last n elements to the first n, which do not overlap them.
func (r *recipe) add(n int) *recipe {
	from := len(r.want) - n
	add(r.want[:n], r.want[from:])
	r.launches = append(r.launches, func(s *queue.Stream, b memory.Buffer[uint32]) error {
		dst, dstErr := b.View(0, n)
		src, srcErr := b.View(from, from+n)
		return cmp.Or(dstErr, srcErr, r.k.Add(s, kernels.Over(n), dst, src))
	})
	return r
}

// poke adds a launch that sets one element, or fails a check.
func (r *recipe) poke(index int, value uint32) *recipe {
	if index < len(r.want) {
		r.want[index] = value
	} else {
		r.fails = true
	}
	r.launches = append(r.launches, func(s *queue.Stream, b memory.Buffer[uint32]) error {
		return r.k.Poke(s, kernels.Over(1), b, int32(index), value)
	})
	return r
}

func (r *recipe) run(j *queue.Job) ([]uint32, error) {
	b, err := queue.Scratch[uint32](j, len(r.data))
	if err != nil {
		return nil, err
	}
	s, got := j.Stream(), make([]uint32, len(r.data))
	err = queue.Upload(s, b, r.data)
	for _, launch := range r.launches {
		err = cmp.Or(err, launch(s, b))
	}
	return got, cmp.Or(err, queue.Download(s, got, b))
}

// check takes the outcome of the job.
func (r *recipe) check(got []uint32, err error) error {
	switch {
	case r.fails:
		return failsCheck(err)
	case err != nil:
		return err
	}
	return compare(r.want, got)
}

// gathered runs n jobs on a queue with one worker, which a job holds until all are queued, and checks each.
// That job then calls first, and enqueued is called before the others are waited for.
func gathered(ctx context.Context, q *queue.JobQueue, n int, nth func(i int) *recipe, first func(*queue.Job) error, enqueued func()) {
	open := make(chan struct{})
	var checks []func() error
	err := catch(func() {
		defer close(open)
		gate := get(queue.Submit(ctx, q, queue.JobOptions{}, func(j *queue.Job) (int, error) { <-open; return 0, first(j) }))
		checks = append(checks, func() error { return errOf(gate.Wait(ctx)) })
		for i := range n {
			r := nth(i)
			f := get(queue.Submit(ctx, q, queue.JobOptions{}, r.run))
			checks = append(checks, func() error { return r.check(f.Wait(ctx)) })
		}
	})
	enqueued()
	for _, check := range checks {
		failure := check()
		if errors.Is(failure, errWrong) {
			try(failure)
		}
		err = cmp.Or(err, failure)
	}
	try(err)
}

// fusables has a short job for each kernel that has a fused entry.
var fusables = map[string]func(*recipe) *recipe{
	"Mix":  func(r *recipe) *recipe { return r.mix(2, 1) },
	"Add":  func(r *recipe) *recipe { return r.add(1) },
	"Poke": func(r *recipe) *recipe { return r.poke(0, 1) },
}

// buildEntries returns once jobs have been fused with each of the named kernels. Their entries
// are built in the background, which only that shows. The jobs are on a queue of their own.
func buildEntries(ctx context.Context, dev devices.Device, k *Kernels, names ...string) {
	q := get(queue.NewJobQueue([]devices.Device{dev}, inTurn))
	deadline := time.Now().Add(patience / 2)
	for left := slices.Clone(names); len(left) > 0; {
		if time.Now().After(deadline) {
			try(fmt.Errorf("%w: no job was fused with the kernels %v", errWrong, left))
		}
		left = slices.DeleteFunc(left, func(name string) bool {
			before := q.Stats().Fused
			job := func(i int) *recipe { return fusables[name](newRecipe(k, 2, uint32(i))) }
			gathered(ctx, q, 2*crowd, job, func(*queue.Job) error { return nil }, func() {})
			return q.Stats().Fused > before
		})
		time.Sleep(time.Millisecond)
	}
	try(q.Shutdown(ctx))
}

// sweptWords is the size of every job's scratch in the stages that fuse.
const sweptWords = 1000

// keepOnlyScratch leaves the pools with just what the jobs of a crowd take.
// So the allocations that reach the driver are those of merging and fusing.
func (w *work) keepOnlyScratch() {
	try(memory.Trim(w.dev))
	var all [1 + crowd]memory.Buffer[uint32]
	for i := range all {
		all[i] = get(memory.Alloc[uint32](w.dev, sweptWords))
	}
	for _, b := range all {
		try(b.Close())
	}
}

// behindStall runs a crowd of jobs, all of which gather behind a command that the test
// driver holds up. So every run of the sweep makes the same calls.
func (w *work) behindStall(q *queue.JobQueue, launches func(r *recipe, i int)) {
	before := q.Stats().Fused
	defer func() { w.fused += q.Stats().Fused - before }()
	nth := func(i int) *recipe {
		r := newRecipe(w.k, sweptWords, uint32(i))
		launches(r, i)
		return r
	}
	fill := func(j *queue.Job) error {
		b, err := queue.Scratch[uint32](j, sweptWords)
		return cmp.Or(err, queue.Fill(j.Stream(), b, 0))
	}
	zetest.Stall(true)
	gathered(w.ctx, q, crowd, nth, fill, func() {
		// Recovering from a failure may wait for the device.
		for s := q.Stats(); s.Queued+s.Running > 0 && !w.fired(); s = q.Stats() {
			time.Sleep(100 * time.Microsecond)
		}
		zetest.Stall(false)
	})
}

func mixUnevenly(r *recipe, i int) { r.mix(sweptWords-20*i, uint32(i)) }

// prepareFusedBuild builds all that fusedBuild needs, but for the fused entry of Mix.
func (w *work) prepareFusedBuild() {
	buildEntries(w.ctx, w.dev, w.k, "Poke")
	s := w.stream()
	try(cmp.Or(w.k.Mix(s, kernels.Over(1), w.upload(s, []uint32{1}), 0), s.Sync(w.ctx), s.Close()))
	w.keepOnlyScratch()
}

// fusedBuild has one crowd start the build of a fused entry, and another use it.
func (w *work) fusedBuild() {
	q, kernelsMade := w.queue(inTurn), zetest.Calls("zeKernelGetProperties")
	deadline := time.Now().Add(patience / 4)
	givesUp := func() bool { return w.fired() || time.Now().After(deadline) }
	// One launch starts the build. The other jobs make up the crowd, and add no calls.
	w.behindStall(q, func(r *recipe, i int) {
		if i == 0 {
			mixUnevenly(r, i)
		}
	})
	for zetest.Calls("zeKernelGetProperties") == kernelsMade && !givesUp() {
		time.Sleep(time.Millisecond)
	}
	w.behindStall(q, mixUnevenly)
	for w.fused == 0 && !givesUp() {
		w.behindStall(q, mixUnevenly)
	}
}

func (w *work) prepareFusing() {
	buildEntries(w.ctx, w.dev, w.k, "Mix", "Poke")
	w.keepOnlyScratch()
}

// fusing runs a crowd as two fused launches. The first has uneven grids, and in the second a check fails.
func (w *work) fusing() {
	w.behindStall(w.queue(inTurn), func(r *recipe, i int) {
		mixUnevenly(r, i)
		if i == crowd/2 {
			i = sweptWords
		}
		r.poke(i, 0)
	})
}
