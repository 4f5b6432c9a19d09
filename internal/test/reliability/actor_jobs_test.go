package reliability

import (
	"cmp"
	"context"
	"errors"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// countedQueue is a queue that any actor may use or close.
type countedQueue struct {
	life
	value *queue.JobQueue
	// counted is how many of its fused jobs are in the totals.
	counted int64
}

type jobQueue = *countedQueue

// countFused brings the totals up to date with q. The caller has retired q, or no actor is running.
func (w *world) countFused(q jobQueue) {
	fused := q.value.Stats().Fused
	w.total.fused.Add(fused - q.counted)
	q.counted = fused
}

func (w *world) newQueue(size int) (jobQueue, error) {
	q, err := w.eng.NewJobQueue(queue.JobQueueOptions{Workers: size, Streams: size, MaxJobs: 40 * size})
	return &countedQueue{value: q}, err
}

// replaceQueue lets the old one finish its jobs, or cuts them short.
func (a *actor) replaceQueue() {
	q, err := a.newQueue(1 + a.rng.IntN(3))
	a.ok(err)
	old, abrupt := a.jobs.Swap(q), a.oneIn(2)
	defer a.countFused(old)
	a.ok(old.end(func() error {
		if abrupt {
			_ = old.value.Shutdown(cancelled()) // which fails unless the queue is idle
		}
		return old.value.Shutdown(a.ctx)
	}))
}

func (a *actor) queue() jobQueue { return pick(a, []jobQueue{&a.steady, a.jobs.Load()}) }

func (a *actor) jobOptions() queue.JobOptions {
	return queue.JobOptions{
		Priority: pick(a, []queue.Priority{queue.Low, queue.Normal, queue.High}),
		Device:   pick(a, []devices.Device{a.dev, a.dev, nil}),
		Programs: []*kernels.Program{a.k.Program},
	}
}

// submit returns nil if the queue is closed.
func submit[T any](ctx context.Context, a *actor, q jobQueue, opts queue.JobOptions, f func(*queue.Job) (T, error)) (future *queue.Future[T]) {
	if a.accepted(func() (err error) { future, err = queue.Submit(ctx, q.value, opts, f); return err }, &q.life) {
		a.total.jobs.Add(1)
	}
	return future
}

// expectJob notes a job's outcome: want, or the failure that fails recognizes.
// It may also be cut short, if it was cancelled or its queue is closed.
func (a *actor) expectJob(q jobQueue, f *queue.Future[[]uint32], cancelled bool, want []uint32, fails func(error) bool) {
	if f == nil {
		return
	}
	a.outcomes = append(a.outcomes, func() {
		got, err := f.Wait(a.ctx)
		a.judgeJob(q, cancelled, want, fails, got, err)
	})
}

func (a *actor) judgeJob(q jobQueue, cancelled bool, want []uint32, fails func(error) bool, got []uint32, err error) {
	closed := q.closing.Load() || a.closing.Load()
	switch {
	case errors.Is(err, context.Canceled) && (cancelled || closed), errors.Is(err, devices.ErrClosed) && closed, a.lost(err):
	case fails != nil:
		a.assert(fails(err), "a job that fails ended with %v", err)
	default:
		try(err)
		a.same(want, got)
	}
}

func isPanic(err error) bool { return errors.As(err, new(*devices.PanicError)) }

func (a *actor) checkJobs() {
	for len(a.outcomes) > 0 {
		check := a.outcomes[0]
		a.outcomes = a.outcomes[1:]
		check()
	}
}

func (a *actor) job() { a.jobOn(a.queue(), a.jobOptions(), a.length()) }

func (a *actor) jobOn(q jobQueue, opts queue.JobOptions, n int) {
	r, k := a.randomRecipe(n), a.k
	then := func(*queue.Job) error { return nil }
	var fails func(error) bool
	switch a.rng.IntN(20) {
	case 0:
		then, fails = func(*queue.Job) error { return errDeliberate }, func(err error) bool { return errors.Is(err, errDeliberate) }
	case 1:
		then, fails = func(*queue.Job) error { panic(errDeliberate) }, isPanic
	case 2:
		then, fails = func(j *queue.Job) error { return k.Poke(j.Stream(), kernels.Over(1), memory.Buffer[uint32]{}, 0, 0) },
			func(err error) bool { return errors.Is(err, devices.ErrBadArgument) }
	case 3:
		then, fails = func(j *queue.Job) error {
			b, err := queue.Scratch[uint32](j, 1)
			return cmp.Or(err, k.Poke(j.Stream(), kernels.Over(1), b, 1, 0))
		}, isPanic
	case 4:
		r.poke(n, 0)
		fails = isPanic
	}
	ctx, cancel := context.WithCancel(a.ctx)
	f := submit(ctx, a, q, opts, func(j *queue.Job) ([]uint32, error) {
		first := then(j)
		got, err := r.run(j)
		return got, cmp.Or(err, first)
	})
	cancels := f != nil && a.oneIn(6)
	if cancels {
		pick(a, []func(){cancel, f.Cancel})()
	}
	a.expectJob(q, f, cancels, r.want, fails)
	a.outcomes = append(a.outcomes, cancel)
}

// chain passes a buffer from one job to another, which also waits for a child.
func (a *actor) chain() {
	q, opts, n, key, k := a.queue(), a.jobOptions(), a.length(), a.rng.Uint32(), a.k
	first := submit(a.ctx, a, q, opts, func(j *queue.Job) (memory.Buffer[uint32], error) {
		b, err := queue.Output[uint32](j, n)
		return b, cmp.Or(err, queue.Upload(j.Stream(), b, words(n, key)))
	})
	if first == nil {
		return
	}
	opts.After = []queue.Dependency{first}
	second := submit(a.ctx, a, q, opts, func(j *queue.Job) ([]uint32, error) {
		got := make([]uint32, n)
		return got, catch(func() {
			b, s := get(first.Wait(j.Context())), j.Stream()
			value := get(get(queue.Submit(j.Context(), q.value, queue.JobOptions{}, mixJob(k, 1, key))).Wait(j.Context()))[0]
			try(cmp.Or(k.Mix(s, kernels.Over(n), b, value), queue.Download(s, got, b)))
		})
	})
	cancels := a.oneIn(6)
	if cancels {
		first.Cancel()
	}
	a.expectJob(q, second, cancels, mix(words(n, key), mix(words(1, key), key)...), nil)
	a.outcomes = append(a.outcomes, func() {
		if b, err := first.Wait(a.ctx); err == nil {
			try(b.Close())
		}
	})
}
