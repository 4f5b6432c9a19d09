package reliability

import (
	"cmp"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// randomRecipe has one to three launches, each with a grid of its own.
func (a *actor) randomRecipe(n int) *recipe {
	r := newRecipe(a.k, n, a.rng.Uint32())
	for range 1 + a.rng.IntN(3) {
		switch kind := a.rng.IntN(4); {
		case kind == 0 && n > 1:
			r.add(1 + a.rng.IntN(n/2))
		case kind == 1:
			r.poke(a.rng.IntN(n), a.rng.Uint32())
		default:
			r.mix(max(1+a.rng.IntN(n), a.rng.IntN(2)*n), a.rng.Uint32())
		}
	}
	return r
}

// failing adds a launch that fails a check to one recipe in so many.
func (a *actor) failing(r *recipe, oneIn int) *recipe {
	if a.oneIn(oneIn) {
		r.poke(len(r.data), 0)
	}
	return r
}

// failure returns what expectJob takes for the job.
func (r *recipe) failure() func(error) bool {
	if r.fails {
		return isPanic
	}
	return nil
}

// crowd submits enough small jobs for them to be merged.
func (a *actor) crowd() {
	q, opts := a.queue(), a.jobOptions()
	for range 2 * crowd {
		a.jobOn(q, opts, 1+a.rng.IntN(300))
	}
}

// longCrowd returns enough jobs for a new queue to learn that their functions are quick, and run the rest in bundles.
// On kerneltest, whose launches take long, it returns few.
func (a *actor) longCrowd() int {
	if a.dev.Info().Backend == "kerneltest" {
		return crowd
	}
	return 400
}

// plainCrowd submits jobs of one kind, with one context and no dependency, so that they ride in bundles.
func (a *actor) plainCrowd() {
	q, opts := a.queue(), queue.JobOptions{Device: a.dev}
	recipes := make([]*recipe, a.longCrowd())
	for i := range recipes {
		recipes[i] = a.failing(a.randomRecipe(1+a.rng.IntN(100)), 100)
	}
	for _, r := range recipes {
		a.expectJob(q, submit(a.ctx, a, q, opts, r.run), false, r.want, r.failure())
	}
}

// withOwnQueue calls f with a queue that no other actor has, and closes that.
func (a *actor) withOwnQueue(f func(jobQueue)) {
	value, err := queue.NewJobQueue([]devices.Device{a.dev}, inTurn)
	a.ok(err)
	q := &countedQueue{value: value}
	defer a.countFused(q)
	f(q)
	a.checkJobs()
	a.ok(q.end(func() error { return value.Shutdown(a.ctx) }))
}

// run has a job run with queue.Run, and checks it.
func (a *actor) run(q jobQueue, opts queue.JobOptions, r *recipe) {
	got, err := queue.Run(a.ctx, q.value, opts, r.run)
	a.total.jobs.Add(1)
	a.judgeJob(q, false, r.want, r.failure(), got, err)
}

func (a *actor) runJob() { a.run(a.queue(), a.jobOptions(), a.failing(a.randomRecipe(a.length()), 10)) }

// loneJobs runs like jobs one at a time on an idle queue. From the fifth on, they may run in place.
func (a *actor) loneJobs() {
	n, value := 2+a.rng.IntN(1000), a.rng.Uint32()
	a.withOwnQueue(func(q jobQueue) {
		for range 12 {
			r := newRecipe(a.k, n, a.rng.Uint32()).mix(n, value).add(n / 2)
			// An index of about the same size keeps a job that fails like the rest.
			r.poke(n-min(1, a.rng.IntN(10)), value)
			if a.oneIn(2) {
				a.run(q, queue.JobOptions{}, r)
				continue
			}
			a.expectJob(q, submit(a.ctx, a, q, queue.JobOptions{}, r.run), false, r.want, r.failure())
			a.checkJobs()
		}
	})
}

// denseCrowd queues jobs behind one that holds the only worker, so that they are
// sure to be merged. Half have their own memory, and half depend on each other's order.
func (a *actor) denseCrowd() {
	sh := a.newSharing()
	a.withOwnQueue(func(q jobQueue) {
		open := make(chan struct{})
		defer close(open)
		a.expectJob(q, submit(a.ctx, a, q, queue.JobOptions{}, sh.begin(open)), false, nil, nil)
		for range a.longCrowd() / pick(a, []int{1, 4, 4}) {
			r := a.failing(a.randomRecipe(1+a.rng.IntN(600)), 30)
			job, want, fails := r.run, r.want, r.failure()
			if a.oneIn(2) {
				job, want = sh.randomJob(a)
				fails = nil
			}
			f := submit(a.ctx, a, q, queue.JobOptions{}, job)
			cancels := f != nil && a.oneIn(50)
			if cancels {
				f.Cancel()
			}
			a.expectJob(q, f, cancels, want, fails)
		}
		job, want := sh.download(sh.whole)
		a.expectJob(q, submit(a.ctx, a, q, queue.JobOptions{}, job), false, want, nil)
	})
	a.ok(sh.whole.Close())
}

// sharing is the memory that the jobs of a dense crowd all use. Their functions,
// which run one at a time, apply each command to the model as they enqueue it.
type sharing struct {
	k     *Kernels
	whole view
	// bias is the global, for the one actor that has it.
	bias view
}

type jobFunc = func(*queue.Job) ([]uint32, error)

const sharedWords = 256

func (a *actor) newSharing() *sharing {
	b, err := memory.Alloc[uint32](a.dev, sharedWords)
	a.ok(err)
	sh := &sharing{k: a.k, whole: view{Buffer: b, want: words(sharedWords, a.rng.Uint32())}}
	if a.ownsBias {
		b, err = a.k.Bias(a.dev)
		a.ok(err)
		sh.bias = view{Buffer: b, want: []uint32{a.rng.Uint32()}}
	}
	return sh
}

// begin returns the first job, which waits for open and sets all the memory.
func (sh *sharing) begin(open <-chan struct{}) jobFunc {
	return func(j *queue.Job) ([]uint32, error) {
		<-open
		err := queue.Upload(j.Stream(), sh.whole.Buffer, sh.whole.want)
		if sh.bias.want != nil {
			err = cmp.Or(err, queue.Upload(j.Stream(), sh.bias.Buffer, sh.bias.want))
		}
		return nil, err
	}
}

// download returns a job, and the slice in which that leaves what its result should be.
func (*sharing) download(v view) (job jobFunc, want []uint32) {
	want = make([]uint32, len(v.want))
	return func(j *queue.Job) ([]uint32, error) {
		copy(want, v.want)
		got := make([]uint32, len(want))
		return got, queue.Download(j.Stream(), got, v.Buffer)
	}, want
}

func (sh *sharing) part(a *actor, from, n int) view {
	b, err := sh.whole.View(from, from+n)
	a.ok(err)
	return view{Buffer: b, want: sh.whole.want[from:][:n]}
}

// randomJob returns a job with one command on a part of the buffer or on the global. want is as for download.
func (sh *sharing) randomJob(a *actor) (job jobFunc, want []uint32) {
	const half = sharedWords / 2
	n, side, value := 1+a.rng.IntN(16), a.rng.IntN(2), a.rng.Uint32()
	dst := sh.part(a, side*half+a.rng.IntN(half-n+1), n)
	src := sh.part(a, (1-side)*half+a.rng.IntN(half-n+1), n)
	kind := a.rng.IntN(10)
	if sh.bias.want != nil && kind < 6 && a.oneIn(4) {
		dst = sh.bias
	}
	var send func(*queue.Stream) error
	switch {
	case kind == 0:
		return sh.download(dst)
	case kind == 1:
		send = func(s *queue.Stream) error {
			copy(dst.want, words(len(dst.want), value))
			return queue.Upload(s, dst.Buffer, dst.want)
		}
	case kind < 6:
		send = func(s *queue.Stream) error {
			mix(dst.want, value)
			return sh.k.Mix(s, kernels.Over(len(dst.want)), dst.Buffer, value)
		}
	case kind < 8 && sh.bias.want != nil:
		send = func(s *queue.Stream) error {
			add(dst.want, slices.Repeat(sh.bias.want, n))
			return sh.k.Shift(s, kernels.Over(n), dst.Buffer)
		}
	default:
		send = func(s *queue.Stream) error {
			add(dst.want, src.want)
			return sh.k.Add(s, kernels.Over(n), dst.Buffer, src.Buffer)
		}
	}
	return func(j *queue.Job) ([]uint32, error) { return nil, send(j.Stream()) }, nil
}
