package conformance_test

import (
	"cmp"
	"context"
	"iter"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func jobInputs(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func doubleJob(_ *queue.Job, i int) (int, error) { return 2 * i, nil }

// collectJobs panics if anything follows an error.
func collectJobs[T any](results iter.Seq2[T, error]) (values []T, failure error) {
	for value, err := range results {
		if failure != nil {
			panic("a result came after an error")
		}
		if failure = err; err == nil {
			values = append(values, value)
		}
	}
	return values, failure
}

func TestJobMap(t *testing.T) {
	r := start(t)
	const endless = math.MaxInt
	roomy := queue.JobQueueOptions{Workers: 4}
	r.run("in order, within its window", func(r *rig) {
		q, data := r.jobQueue(roomy), random[uint32](r, 100)
		taken, yielded, progress := 0, 0, 0
		opts := queue.MapOptions[int]{
			Window: 5, Progress: func(done int) { progress = done },
			Memory: func(i int) int64 { taken++; assert.LessOrEqual(r, taken-yielded, 5); return 4 * int64(i+1) },
		}
		for got, err := range queue.Map(r.ctx, q, jobInputs(100), opts, func(j *queue.Job, i int) ([]uint32, error) {
			assert.ErrorIs(r, errOf(queue.Scratch[uint32](j, i+2)), devices.ErrOutOfMemory)
			return echoJob(data[:i+1])(j)
		}) {
			r.ok(err)
			yielded++
			same(r, data[:yielded], got)
			assert.Equal(r, yielded, progress)
		}
		assert.Equal(r, 100, yielded)
		assert.Empty(r, must(collectJobs(queue.Map(r.ctx, q, jobInputs(0), opts, doubleJob)))(r))
		r.noJobIsLeft(q)
	})
	r.run("in order, though the first ends last", func(r *rig) {
		q := r.jobQueue(roomy)
		got, err := collectJobs(queue.Map(r.ctx, q, jobInputs(6), queue.MapOptions[int]{Window: 4}, func(_ *queue.Job, i int) (int, error) {
			if i == 0 {
				r.eventually("the window has finished", func() bool { return q.Stats().Succeeded == 3 })
				assert.EqualValues(r, 4, q.Stats().Submitted)
			}
			return i, nil
		}))
		r.ok(err)
		assert.Equal(r, slices.Collect(jobInputs(6)), got)
	})
	r.run("as finished", func(r *rig) {
		q, open := r.jobQueue(roomy), make(chan struct{})
		release := r.gate(func() { close(open) })
		var got []int
		for i, err := range queue.Map(r.ctx, q, jobInputs(20), queue.MapOptions[int]{Window: 2, Unordered: true}, func(_ *queue.Job, i int) (int, error) {
			if i == 0 {
				<-open
			}
			return i, nil
		}) {
			r.ok(err)
			if got = append(got, i); len(got) == 19 {
				release()
			}
		}
		assert.Equal(r, append(slices.Collect(jobInputs(20))[1:], 0), got)
	})
	for name, unordered := range map[string]bool{"ordered": false, "unordered": true} {
		opts := queue.MapOptions[int]{Window: 8, Unordered: unordered}
		r.run(name+", to the first error", func(r *rig) {
			q := r.jobQueue(queue.JobQueueOptions{Workers: 4, MaxJobs: 3})
			got, err := collectJobs(queue.Map(r.ctx, q, jobInputs(endless), opts, func(j *queue.Job, i int) (int, error) {
				if i == 10 {
					return 0, errOfAJob
				} else if i > 10 {
					return 0, r.untilJobCancelled(j)
				}
				return i, nil
			}))
			assert.ErrorIs(r, err, errOfAJob)
			assert.True(r, unordered || slices.Equal(slices.Collect(jobInputs(10)), got), "%v", got)
			assert.Zero(r, q.Stats().InFlight)
			r.noJobIsLeft(q)
		})
		r.run(name+", to an error, while others keep the queue full", func(r *rig) {
			q := r.jobQueue(queue.JobQueueOptions{Workers: 4, MaxJobs: 1})
			ctx, cancel := context.WithCancel(r.ctx)
			release := r.gate(cancel)
			var other func() error
			_, err := collectJobs(queue.Map(r.ctx, q, jobInputs(endless), opts, func(_ *queue.Job, i int) (int, error) {
				if i == 0 {
					other = r.background(func() error {
						return errOf(queue.Submit(ctx, q, queue.JobOptions{Priority: queue.High}, func(j *queue.Job) (int, error) { return 0, r.untilJobCancelled(j) }))
					})
					r.eventually("both wait for room", func() bool { return q.Stats().Blocked == 2 })
				}
				return 0, errOfAJob
			}))
			assert.ErrorIs(r, err, errOfAJob)
			r.ok(other())
			release()
			assert.EqualValues(r, 2, r.noJobIsLeft(q).Submitted)
		})
		r.run(name+", to an input that never fits", func(r *rig) {
			q, opts := r.jobQueue(queue.JobQueueOptions{Memory: 5}), opts
			opts.Memory = func(i int) int64 { return int64(i) }
			got, err := collectJobs(queue.Map(r.ctx, q, jobInputs(endless), opts, doubleJob))
			assert.ErrorIs(r, err, devices.ErrOutOfMemory)
			assert.ElementsMatch(r, []int{0, 2, 4, 6, 8, 10}, got)
		})
		r.run(name+", until its context ends", func(r *rig) {
			q := r.jobQueue(roomy)
			ctx, cancel := context.WithCancel(r.ctx)
			defer cancel()
			_, err := collectJobs(queue.Map(ctx, q, jobInputs(endless), opts, func(j *queue.Job, _ int) (int, error) {
				cancel()
				return 0, r.untilJobCancelled(j)
			}))
			assert.ErrorIs(r, err, context.Canceled)
			r.noJobIsLeft(q)
		})
		for _, way := range []string{"breaks", "panics", "panics in Progress"} {
			r.run(name+", until the consumer "+way, func(r *rig) {
				q, opts := r.jobQueue(roomy), opts
				// The test keeps every buffer, so that the collector closes none.
				made := make(chan memory.Buffer[uint32], 100)
				if way == "panics in Progress" {
					opts.Progress = func(int) { panic(way) }
				}
				defer func() {
					assert.Equal(r, way != "breaks", recover() == way)
					assert.Zero(r, q.Stats().InFlight+q.Stats().Queued)
					r.noJobIsLeft(q)
					runtime.KeepAlive(made)
				}()
				for b, err := range queue.Map(r.ctx, q, jobInputs(endless), opts, func(j *queue.Job, _ int) (memory.Buffer[uint32], error) {
					b, err := outputJob([]uint32{1})(j)
					made <- b
					return b, err
				}) {
					if r.ok(cmp.Or(err, b.Close())); way == "breaks" {
						break
					}
					panic(way)
				}
			})
		}
	}
}

func TestJobGroup(t *testing.T) {
	r := start(t)
	r.run("waits for its jobs and their commands", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{MaxJobs: 4})
		g := queue.NewGroup(r.ctx, q)
		var ran atomic.Int32
		r.concurrently(20, func(int) error {
			g.Go(anyJob, func(j *queue.Job) error { return j.Stream().Call(func(error) error { ran.Add(1); return nil }) })
			return nil
		})
		r.ok(g.Wait(r.ctx))
		assert.EqualValues(r, 20, ran.Load())
		r.ok(queue.NewGroup(r.ctx, q).Wait(cancelled()))
		g.Go(anyJob, func(j *queue.Job) error { return errOf(r.forbiddenJob(j)) })
		assert.ErrorIs(r, g.Wait(r.ctx), context.Canceled)
	})
	r.run("the first failure cancels the rest", func(r *rig) {
		q, open := r.jobQueue(queue.JobQueueOptions{Workers: 2}), make(chan struct{})
		g, release := queue.NewGroup(r.ctx, q), r.gate(func() { close(open) })
		g.Go(anyJob, r.untilJobCancelled)
		g.Go(anyJob, func(*queue.Job) error { <-open; return errOfAJob })
		g.Go(anyJob, func(j *queue.Job) error { return errOf(r.forbiddenJob(j)) })
		assert.ErrorIs(r, g.Wait(cancelled()), context.Canceled)
		release()
		assert.Same(r, errOfAJob, g.Wait(r.ctx))
		assert.EqualValues(r, 2, r.noJobIsLeft(q).Cancelled)
	})
}

func TestJobsByTheMillionTakeNoMoreMemoryAndNoMoreEach(t *testing.T) {
	// The heap of other tests would hide growth.
	if !inChild(t) {
		return
	}
	// The runtime's caches for each processor fill slowly, and with many would look like growth.
	runtime.GOMAXPROCS(2)
	few := scaled(100_000)
	if race {
		few /= 50
	} else if setup != "" {
		few /= 10
	}
	r := start(t)
	q, data := r.jobQueue(queue.JobQueueOptions{Workers: 2, Streams: 2}), random[uint32](r, 16)
	echo := echoJob(data)
	// Every job takes memory, and some use the device.
	job := func(j *queue.Job, i int) ([]uint32, error) {
		if i%32 == 0 {
			return echo(j)
		}
		return data, errOf(queue.Scratch[uint32](j, len(data)))
	}
	measure := func(n int) (peak uint64, allocations float64) {
		var before, now runtime.MemStats
		runtime.ReadMemStats(&before)
		done := 0
		for got, err := range queue.Map(r.ctx, q, jobInputs(n), queue.MapOptions[int]{Window: 16}, job) {
			if err != nil || executes() && !slices.Equal(data, got) {
				t.Fatalf("job %d gave %v, %v", done, got, err)
			}
			if done++; done%(n/20) == 0 {
				runtime.GC()
				runtime.ReadMemStats(&now)
				peak = max(peak, now.HeapAlloc)
			}
		}
		require.Equal(t, n, done)
		return peak, float64(now.Mallocs-before.Mallocs) / float64(n)
	}
	measure(few) // fills the pools
	peak, allocations := measure(few)
	laterPeak, laterAllocations := measure(10 * few)
	t.Logf("%d jobs: %d bytes, %.2f allocations each; ten times as many: %d, %.2f", few, peak, allocations, laterPeak, laterAllocations)
	assert.LessOrEqual(t, laterPeak, peak+peak/10)
	assert.InEpsilon(t, allocations, laterAllocations, 0.1)
	r.noJobIsLeft(q)
}
