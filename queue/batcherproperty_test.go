package queue_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/queue"
)

// trial is a request whose fate is chosen beforehand.
type trial struct {
	id                       int
	failsAlone, failsItsJob  bool
	cancelled                bool
	reply                    *queue.Reply[int]
	given, answered, jobFail atomic.Int32
}

var (
	errAlone = errors.New("this request fails")
	errJob   = errors.New("this batch fails")
)

// tableOf returns a version of resident data that can be checked by itself: n times the number n.
func tableOf(n int) []uint32 { return slices.Repeat([]uint32{uint32(n)}, n) }

// runTrials answers each trial with its id, if the job sees one whole version of table.
func runTrials(j *queue.Job, table *queue.Resident[uint32], trials []*trial) (queue.Results[int], error) {
	fails := slices.ContainsFunc(trials, func(t *trial) bool { return t.failsItsJob })
	for _, t := range trials {
		t.given.Add(1)
		if fails {
			t.jobFail.Add(1)
		}
	}
	first, err := table.On(j)
	if err != nil {
		return nil, err
	}
	if fails {
		return nil, errJob
	}
	runtime.Gosched()
	second, err := table.On(j)
	if err != nil {
		return nil, err
	}
	seen := make([]uint32, second.Len())
	return func(i int) (int, error) {
		trials[i].answered.Add(1)
		switch {
		case !slices.Equal(seen, tableOf(first.Len())):
			return 0, fmt.Errorf("the job saw a version of %d, and then %v", first.Len(), seen)
		case trials[i].failsAlone:
			return 0, errAlone
		}
		return trials[i].id, nil
	}, queue.Download(j.Stream(), seen, second)
}

// submitTrial returns nil if the trial is refused.
func submitTrial(r *rig, b *queue.Batcher[*trial, int], random *rand.Rand, id int) *trial {
	t := &trial{id: id, failsAlone: random.IntN(10) == 0, failsItsJob: random.IntN(40) == 0, cancelled: random.IntN(5) == 0}
	ctx, cancel := context.WithCancel(r.ctx)
	r.Cleanup(cancel)
	submit := b.Submit
	if random.IntN(4) == 0 {
		submit = b.TrySubmit
	}
	var err error
	t.reply, err = submit(ctx, t)
	if err != nil {
		assert.True(r, errors.Is(err, queue.ErrFull) || errors.Is(err, devices.ErrClosed), err)
		return nil
	}
	switch {
	case t.cancelled && random.IntN(2) == 0:
		go cancel()
	case t.cancelled:
		t.reply.Cancel()
	}
	if random.IntN(3) == 0 {
		_, _ = t.reply.Wait(ctx) // The outcome is checked at the end.
	}
	return t
}

// check compares a trial's outcome with its fate.
func (t *trial) check(r *rig, aborted bool) {
	if !assert.True(r, hasResolved(t.reply), "request %d is lost", t.id) {
		return
	}
	value, err := t.reply.Wait(r.ctx)
	assert.LessOrEqual(r, t.given.Load(), int32(1))
	switch {
	case t.answered.Load() > 0:
		assert.EqualValues(r, 1, t.answered.Load())
		if t.failsAlone {
			assert.ErrorIs(r, err, errAlone)
		} else if assert.NoError(r, err) {
			assert.Equal(r, t.id, value)
		}
	case errors.Is(err, errJob):
		assert.EqualValues(r, 1, t.jobFail.Load())
	case errors.Is(err, devices.ErrClosed):
		assert.True(r, aborted && t.given.Load() == 0, "request %d: %v", t.id, err)
	default:
		assert.ErrorIs(r, err, context.Canceled)
		assert.True(r, t.cancelled || aborted, "request %d was cancelled by another", t.id)
	}
}

func TestEveryRequestResolvesOnceWithItsOwnOutcome(t *testing.T) {
	const callers, each = 6, 40
	var answered, shared int
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := startWith(t, engine.Options{}, make([]fakedriver.Options, 1+random.IntN(2))...)
			q := r.jobQueue(queue.JobQueueOptions{MaxJobs: 1 + random.IntN(4), Workers: 1 + random.IntN(3)})
			table := must(queue.NewResident(q, tableOf(1)))(t)
			opts := queue.BatcherOptions{MaxBatch: 1 + random.IntN(8), MaxRequests: 1 + random.IntN(24), MaxDelay: time.Duration(random.IntN(2)) * 50 * time.Microsecond}
			b := must(queue.NewBatcher(q, opts, func(j *queue.Job, trials []*trial) (queue.Results[int], error) {
				assert.LessOrEqual(t, len(trials), opts.MaxBatch)
				return runTrials(j, table, trials)
			}))(t)

			var all sync.WaitGroup
			var submitted atomic.Int64
			stopAt := int64(callers*each/2 + random.IntN(callers*each/2))
			stop := make(chan struct{})
			trials := make([][]*trial, callers)
			for c := range callers {
				all.Go(func() {
					random := rand.New(rand.NewPCG(seed, uint64(c+1)))
					for i := range each {
						if trial := submitTrial(r, b, random, c*each+i+1); trial != nil {
							trials[c] = append(trials[c], trial)
						}
						assert.LessOrEqual(t, b.Stats().Pending, opts.MaxRequests)
						if random.IntN(20) == 0 {
							err := table.Replace(r.ctx, tableOf(1+random.IntN(50)))
							assert.True(t, err == nil || errors.Is(err, devices.ErrClosed), err)
						}
						if submitted.Add(1) == stopAt {
							close(stop)
						}
					}
				})
			}
			receive(r, stop)
			shutdown := []func(context.Context) error{b.Shutdown, q.Shutdown, r.eng.Shutdown}[seed%3]
			aborted := seed%2 == 0 && shutdown(givingUp(r.ctx)) != nil
			r.ok(shutdown(r.ctx))
			all.Wait()
			for _, trial := range slices.Concat(trials...) {
				trial.check(r, aborted)
				answered += int(trial.answered.Load())
			}
			stats := b.Stats()
			assert.Zero(t, stats.Pending)
			shared += int(stats.Submitted - stats.Batches)
			r.ok(q.Shutdown(r.ctx))
			r.eventually("all memory is given back", func() bool {
				return !slices.ContainsFunc(q.Stats().Devices, func(d queue.DeviceStats) bool { return d.Reserved != 0 })
			})
		})
	}
	assert.Positive(t, answered)
	assert.Positive(t, shared)
}

func TestCallersThatWaitForTheirRepliesStayInOneBatch(t *testing.T) {
	const callers, rounds = 16, 40
	r := start(t)
	r.gpu.SetLaunchTime(2 * time.Millisecond)
	var whole atomic.Int64
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{}, func(j *queue.Job, requests []int) (queue.Results[int], error) {
		if len(requests) == callers {
			whole.Add(1)
		}
		if _, err := r.kernelJob(j); err != nil {
			return nil, err
		}
		return negate(j, requests)
	})
	// Callers that had split into two groups would never again be in one batch. A busy machine only takes longer.
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for whole.Load() < rounds {
				reply, err := b.Submit(r.ctx, 1)
				if !assert.NoError(t, err) || !assert.NoError(t, errOf(reply.Wait(r.ctx))) {
					return
				}
			}
		})
	}
	all.Wait()
}
