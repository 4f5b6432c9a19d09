package queue_test

import (
	"context"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestTheMemoryOfAClosedBufferOnTheCPUIsNotKeptByWhatUsedIt(t *testing.T) {
	const length = 1 << 20
	type buffer = memory.Buffer[uint32]
	large := func(r *rig) buffer { return must(memory.Alloc[uint32](r.dev, length))(r) }
	few := func(r *rig, b buffer) buffer { return must(b.View(0, words))(r) }
	// Each case closes a large buffer, and returns what the test goes on holding.
	for name, use := range map[string]func(r *rig, q *queue.JobQueue) any{
		"its handle and a view": func(r *rig, _ *queue.JobQueue) any {
			b := large(r)
			defer b.Close()
			return []buffer{b, few(r, b)}
		},
		"a stream that launched on it": func(r *rig, _ *queue.JobQueue) any {
			b := large(r)
			defer b.Close()
			r.ok(r.mix(r.s, few(r, b), 1))
			return b
		},
		"a stream that batched on it": func(r *rig, _ *queue.JobQueue) any {
			b := large(r)
			defer b.Close()
			for range 3 {
				r.ok(r.mixInBatch(r.s, few(r, b), series(0, burst)...))
			}
			return b
		},
		"a stream that held its commands back": func(r *rig, _ *queue.JobQueue) any {
			b := large(r)
			defer b.Close()
			defer r.holdBack(r.s)()
			r.ok(queue.Fill(r.s, few(r, b), 1))
			r.ok(r.mix(r.s, few(r, b), 1))
			r.ok(queue.Upload(r.s, few(r, b), series(0, words)))
			r.ok(queue.Download(r.s, series(0, words), few(r, b)))
			return must(r.s.Record())(r)
		},
		"a closed graph": func(r *rig, _ *queue.JobQueue) any {
			b := large(r)
			defer b.Close()
			g := r.mixGraph(few(r, b), 1, 2)
			defer g.Close()
			r.ok(r.s.Replay(g))
			return g
		},
		"a graph that was updated to another": func(r *rig, _ *queue.JobQueue) any {
			b := large(r)
			defer b.Close()
			g := r.mixGraph(few(r, b), 1)
			r.ok(r.s.Replay(g))
			r.ok(g.Update(0, kernels.Over(words), r.buffer(0), uint32(1), int32(words)))
			return g
		},
		"the future of its job": func(r *rig, q *queue.JobQueue) any {
			f := must(queue.Submit(r.ctx, q, anyJob, func(j *queue.Job) (buffer, error) { return queue.Output[uint32](j, length) }))(r)
			r.ok(must(f.Wait(r.ctx))(r).Close())
			return f
		},
		"the job that had it as scratch": func(r *rig, q *queue.JobQueue) any {
			f := must(queue.Submit(r.ctx, q, anyJob, func(j *queue.Job) (*queue.Job, error) {
				b, err := queue.Scratch[uint32](j, length)
				if err != nil {
					return nil, err
				}
				return j, queue.Fill(j.Stream(), b, 1)
			}))(r)
			return must(f.Wait(r.ctx))(r)
		},
		"closed resident data": func(r *rig, q *queue.JobQueue) any {
			table := must(queue.NewResident(q, make([]uint32, length)))(r)
			defer table.Close()
			f := must(queue.Submit(r.ctx, q, anyJob, table.On))(r)
			return []any{table, must(f.Wait(r.ctx))(r)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startOnCPU(t)
			q := r.jobQueue(queue.JobQueueOptions{})
			var held any
			// The limit is a quarter of the buffer.
			r.retainsAtMost(length, func() {
				held = use(r, q)
				r.sync()
				r.eventually("the pool has let go of the buffer", func() bool {
					r.ok(memory.Trim(r.dev))
					usage := must(memory.UsageOf(r.dev))(t).Device
					return usage.InUse+usage.Pending+usage.Cached < length
				})
			})
			runtime.KeepAlive(held)
		})
	}
}

// payload is too large to share an allocation with another object, which would keep it alive.
type payload [64]byte

// weakContext refers to a context that is a pointer.
func weakContext(ctx context.Context) weak.Pointer[byte] {
	return weak.Make((*byte)(reflect.ValueOf(ctx).UnsafePointer()))
}

// lineage is a chain of jobs, each of which submits the next and ends. The last one stays.
type lineage struct {
	q    *queue.JobQueue
	left int
	// arrived is closed when the last job runs, which it does until released is.
	arrived  chan struct{}
	released <-chan struct{}

	mu       sync.Mutex // guards what follows
	futures  []weak.Pointer[queue.Future[*payload]]
	results  []weak.Pointer[payload]
	contexts []weak.Pointer[byte]
}

func (l *lineage) step(j *queue.Job) (*payload, error) {
	ctx := j.Context()
	l.left--
	left := l.left
	if left == 0 {
		close(l.arrived)
		<-l.released
		return nil, ctx.Err()
	}
	result := new(payload)
	next, err := queue.Submit(ctx, l.q, anyJob, l.step)
	if left < 10 || left%1000 == 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.results = append(l.results, weak.Make(result))
		// The last job is still running, and it needs the context that it was submitted with.
		if left > 1 {
			l.futures = append(l.futures, weak.Make(next))
			l.contexts = append(l.contexts, weakContext(ctx))
		}
	}
	return result, err
}

func TestAChildDoesNotKeepItsEndedAncestorsAlive(t *testing.T) {
	for name, c := range map[string]struct {
		length, workers int
		cancellable     bool
	}{
		"100,000 successors":                {100_000, 1, true},
		"successors that overlap":           {5000, 4, true},
		"under a context that does not end": {5000, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Workers: c.workers})
			ctx := context.Background()
			if c.cancellable {
				ctx = r.ctx
			}
			released, release := r.latch()
			l := &lineage{q: q, left: c.length, arrived: make(chan struct{}), released: released}
			// A context that has had many children keeps a table with room for them.
			r.retainsAtMost(2<<20, func() {
				must(queue.Submit(ctx, q, anyJob, l.step))(t)
				receive(r, l.arrived)
				r.eventually("the ancestors have ended", func() bool { return q.Stats().InFlight == 1 })
			})
			collected(r, "the futures", l.futures)
			collected(r, "the results", l.results)
			// A child that ended before its parent did still refers to that parent's context.
			if c.workers == 1 {
				collected(r, "the contexts", l.contexts)
			}
			release()
			r.ok(q.Drain(r.ctx))
			assert.EqualValues(t, c.length, q.Stats().Succeeded)
		})
	}
}

func TestALongLivedContextDoesNotKeepTheContextsOfEndedJobs(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	var contexts []weak.Pointer[byte]
	// Collecting between rounds keeps the long-lived context's table of children small.
	round := func() {
		contexts = contexts[:0]
		for range 500 {
			f := must(queue.Submit(r.ctx, q, anyJob, func(j *queue.Job) (context.Context, error) { return j.Context(), nil }))(t)
			contexts = append(contexts, weakContext(must(f.Wait(r.ctx))(t)))
		}
		collected(r, "the contexts", contexts)
	}
	round()
	r.retainsAtMost(256<<10, func() {
		for range 10 {
			round()
		}
	})
}

func TestAFutureKeepsNeitherItsFunctionNorItsContext(t *testing.T) {
	type key struct{}
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	blocker, release := r.blockingJob(q, anyJob)
	var held []weak.Pointer[payload]
	submit := func(err error) *queue.Future[int] {
		captured, value := new(payload), new(payload)
		held = append(held, weak.Make(captured), weak.Make(value))
		ctx := context.WithValue(context.Background(), key{}, value)
		return must(queue.Submit(ctx, q, after(blocker), func(*queue.Job) (int, error) { return int(captured[0]), err }))(t)
	}
	futures := []*queue.Future[int]{submit(nil), submit(assert.AnError), submit(nil)}
	futures[2].Cancel()
	release()
	r.ok(q.Drain(r.ctx))
	collected(r, "the functions' variables and the contexts' values", held)
	runtime.KeepAlive(futures)
}
