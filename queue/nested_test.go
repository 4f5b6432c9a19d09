package queue_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/queue"
)

// splits has the ways in which a job runs half as two children, and waits for both.
var splits = map[string]func(j *queue.Job, q *queue.JobQueue, opts queue.JobOptions, half jobFunc) error{
	"Map": func(j *queue.Job, q *queue.JobQueue, opts queue.JobOptions, half jobFunc) error {
		each := func(child *queue.Job, _ int) (int, error) { return half(child) }
		return errOf(collect(queue.Map(j.Context(), q, upTo(2), queue.MapOptions[int]{Job: opts}, each)))
	},
	"Group": func(j *queue.Job, q *queue.JobQueue, opts queue.JobOptions, half jobFunc) error {
		g := queue.NewGroup(j.Context(), q)
		for range 2 {
			g.Go(opts, func(child *queue.Job) error { return errOf(half(child)) })
		}
		return g.Wait(j.Context())
	},
	"Future.Wait": func(j *queue.Job, q *queue.JobQueue, opts queue.JobOptions, half jobFunc) error {
		left, err := queue.Submit(j.Context(), q, opts, half)
		if err != nil {
			return err
		}
		right, err := queue.Submit(j.Context(), q, opts, half)
		if err != nil {
			return err
		}
		return errors.Join(errOf(left.Wait(j.Context())), errOf(right.Wait(j.Context())))
	},
}

func TestARecursiveSplitStaysWithinTheMemoryLimit(t *testing.T) {
	// The tree has 1,023 jobs. There is memory for 32, and a path from its root to a leaf takes 10.
	const depth, each, limit = 9, 1024, 32 * 1024
	for name, split := range splits {
		for _, workers := range []int{1, 2, 16} {
			t.Run(fmt.Sprintf("%s with %d workers", name, workers), func(t *testing.T) {
				r := start(t)
				q := r.jobQueue(queue.JobQueueOptions{Workers: workers, Memory: limit})
				opts := queue.JobOptions{Memory: each}
				var mu sync.Mutex
				var held, peak, leaves int
				note := func(bytes, leaf int) {
					mu.Lock()
					defer mu.Unlock()
					held += bytes
					peak = max(peak, held)
					leaves += leaf
				}
				var node func(level int) jobFunc
				node = func(level int) jobFunc {
					return func(j *queue.Job) (int, error) {
						note(each, 0)
						defer note(-each, 0)
						if level < depth {
							return 1, split(j, q, opts, node(level+1))
						}
						note(0, 1)
						return r.kernelJob(j)
					}
				}
				r.result(r.submit(q, opts, node(0)))
				assert.Equal(t, 1<<depth, leaves)
				assert.LessOrEqual(t, peak, limit)
			})
		}
	}
}

func TestAJobThatWaitsForAnOutsideGroupLetsItsBlockedGoIn(t *testing.T) {
	for name, waitFirst := range map[string]bool{"Go blocks before the wait": false, "Go blocks during the wait": true} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{MaxJobs: 2, Workers: 1})
			job := r.contextOfRunningJob(q)
			g := queue.NewGroup(r.ctx, q)
			var ran atomic.Int64
			released, release := r.latch()
			member := func(*queue.Job) error {
				<-released
				ran.Add(1)
				return nil
			}
			g.Go(anyJob, member)
			var waited <-chan error
			wait := func() { waited = r.untilBlocked(func() error { return g.Wait(job) }) }
			if waitFirst {
				wait()
			}
			for range 3 {
				r.untilBlocked(func() error {
					g.Go(anyJob, member)
					return nil
				})
			}
			if !waitFirst {
				wait()
			}
			release()
			r.ok(receive(r, waited))
			assert.EqualValues(t, 4, ran.Load())
		})
	}
}

func TestAHostFunctionMayWaitForAChildOfItsJob(t *testing.T) {
	const parents = 10
	opts := queue.JobOptions{Memory: smallestQueue.Memory}
	for name, shape := range map[string]queue.JobQueueOptions{"default options": {}, "one stream": {Streams: 1}, "the smallest queue": smallestQueue} {
		for way, syncs := range map[string]bool{"after the function has returned": false, "while the function is in Sync": true} {
			t.Run(name+", "+way, func(t *testing.T) {
				r := start(t)
				q := r.jobQueue(shape)
				r.allSucceed(r.submitMany(parents, q, opts, func(j *queue.Job) (int, error) {
					s := j.Stream()
					err := s.Call(func(error) error {
						// The stream refuses commands once the function has returned.
						for !syncs && errOf(s.Query()) == nil {
							runtime.Gosched()
						}
						return errOf(runChild(j, q, opts, r.kernelJob))
					})
					if err != nil || !syncs {
						return 1, err
					}
					return 1, s.Sync(j.Context())
				}))
				assert.EqualValues(t, 2*parents, q.Stats().Succeeded)
			})
		}
	}
}

func TestAParentThatWaitsOutOfSightDoesNotDeadlockTheSmallestQueue(t *testing.T) {
	opts := queue.JobOptions{Memory: smallestQueue.Memory}
	for name, wait := range map[string]func(r *rig, child *queue.Future[int], ran <-chan struct{}){
		"on a channel":           func(_ *rig, _ *queue.Future[int], ran <-chan struct{}) { <-ran },
		"on Done":                func(_ *rig, child *queue.Future[int], _ <-chan struct{}) { <-child.Done() },
		"with a foreign context": func(r *rig, child *queue.Future[int], _ <-chan struct{}) { assert.NoError(r, errOf(child.Wait(r.ctx))) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(smallestQueue)
			var generation func(left int) jobFunc
			generation = func(left int) jobFunc {
				return func(j *queue.Job) (int, error) {
					if left == 0 {
						return r.kernelJob(j)
					}
					ran, tell := r.latch()
					child, err := queue.Submit(j.Context(), q, opts, func(j *queue.Job) (int, error) {
						defer tell()
						return generation(left - 1)(j)
					})
					if err == nil {
						wait(r, child, ran)
					}
					return 1, err
				}
			}
			r.submit(q, opts, generation(2))
			r.ok(q.Drain(r.ctx))
			assert.EqualValues(t, 3, q.Stats().Succeeded)
		})
	}
}

// childWaits has the ways in which a job, whose context is given, submits a child and comes to wait for it.
var childWaits = map[string]func(r *rig, job context.Context, q *queue.JobQueue, opts queue.JobOptions, f jobFunc) (wait func(context.Context) error){
	"Future.Wait": func(r *rig, job context.Context, q *queue.JobQueue, opts queue.JobOptions, f jobFunc) func(context.Context) error {
		child := must(queue.Submit(job, q, opts, f))(r)
		return func(ctx context.Context) error { return errOf(child.Wait(ctx)) }
	},
	"Group.Wait": func(_ *rig, job context.Context, q *queue.JobQueue, opts queue.JobOptions, f jobFunc) func(context.Context) error {
		g := queue.NewGroup(job, q)
		g.Go(opts, func(j *queue.Job) error { return errOf(f(j)) })
		return g.Wait
	},
}

// childGoesFirst reports whether a Low child starts ahead of a Normal job that is older. Both become ready
// after act, which gets the parent's context and a wait for the child. The parent then waits for something else.
func (r *rig) childGoesFirst(way string, act func(parent context.Context, wait func(context.Context) error)) bool {
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
	dependency, release := r.heldJob(q)
	elsewhere, _ := r.heldJob(q)
	parent := r.contextOfRunningJob(q)
	r.submit(q, after(dependency), emptyJob)
	opts := after(dependency)
	opts.Priority = queue.Low
	released, _ := r.latch()
	wait := childWaits[way](r, parent, q, opts, func(*queue.Job) (int, error) {
		<-released
		return 1, nil
	})
	act(parent, wait)
	// This wait frees the parent's worker, which only a job that is waited for may take.
	r.untilBlocked(func() error { return errOf(elsewhere.Wait(parent)) })
	release()
	r.result(dependency)
	stats := q.Stats()
	assert.EqualValues(r, 1, stats.Succeeded, "the Normal job has not run")
	return stats.Running == 2
}

func TestAChildOutranksOthersOnlyWhileItsParentWaitsForIt(t *testing.T) {
	for way := range childWaits {
		t.Run(way+" goes on", func(t *testing.T) {
			r := start(t)
			assert.True(t, r.childGoesFirst(way, func(parent context.Context, wait func(context.Context) error) {
				r.untilBlocked(func() error { return wait(parent) })
			}))
		})
		t.Run(way+" is not called", func(t *testing.T) {
			assert.False(t, start(t).childGoesFirst(way, func(context.Context, func(context.Context) error) {}))
		})
		t.Run(way+" is given up", func(t *testing.T) {
			assert.False(t, start(t).childGoesFirst(way, func(parent context.Context, wait func(context.Context) error) {
				assert.ErrorIs(t, wait(givingUp(parent)), context.Canceled)
			}))
		})
	}
}

func TestAChildLosesItsRankWhenAWaitWithAForeignContextIsGivenUp(t *testing.T) {
	for way := range childWaits {
		t.Run(way, func(t *testing.T) {
			r := start(t)
			assert.False(t, r.childGoesFirst(way, func(_ context.Context, wait func(context.Context) error) {
				assert.ErrorIs(t, wait(givingUp(r.ctx)), context.Canceled)
			}))
		})
	}
}

func TestLowJobsThatSubmitSuccessorsStarveNoOtherPriority(t *testing.T) {
	const steps, arrival = 200, 20
	for name, priority := range map[string]queue.Priority{"High": queue.High, "Normal": queue.Normal} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
			var taken atomic.Int64
			arrived := make(chan struct{})
			resumed, resume := r.latch()
			var step jobFunc
			step = func(j *queue.Job) (int, error) {
				n := taken.Add(1)
				if n == arrival {
					close(arrived)
					<-resumed
				}
				if n >= steps {
					return 1, nil
				}
				return 1, errOf(queue.Submit(j.Context(), q, lowJob, step))
			}
			r.submitMany(2, q, lowJob, step)
			receive(r, arrived)
			other := r.submit(q, queue.JobOptions{Priority: priority}, func(*queue.Job) (int, error) { return int(taken.Load()), nil })
			resume()
			assert.LessOrEqual(t, r.result(other), arrival+1)
			r.ok(q.Drain(r.ctx))
		})
	}
}
