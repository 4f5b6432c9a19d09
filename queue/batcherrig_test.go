package queue_test

import (
	"slices"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

type (
	intBatcher = queue.Batcher[int, int]
	batchFunc  = func(*queue.Job, []int) (queue.Results[int], error)
)

// negate answers each request with its negative.
func negate(_ *queue.Job, requests []int) (queue.Results[int], error) {
	return func(i int) (int, error) { return -requests[i], nil }, nil
}

// negateOnDevice is negate with results that pass through the device.
func negateOnDevice(j *queue.Job, requests []int) (queue.Results[int], error) {
	buf, err := queue.Scratch[int64](j, len(requests))
	if err != nil {
		return nil, err
	}
	values := make([]int64, len(requests))
	for i, request := range requests {
		values[i] = int64(-request)
	}
	if err := queue.Upload(j.Stream(), buf, values); err != nil {
		return nil, err
	}
	out := make([]int64, len(requests))
	return func(i int) (int, error) { return int(out[i]), nil }, queue.Download(j.Stream(), out, buf)
}

// batching is a batcher that records its batches.
type batching struct {
	*intBatcher
	r *rig

	mu   sync.Mutex // guards what follows
	seen [][]int
	// holds has, for a request that starts a batch, what its function does first.
	holds map[int]func(*queue.Job)
}

func (r *rig) batching(q *queue.JobQueue, opts queue.BatcherOptions, f batchFunc) *batching {
	r.Helper()
	b := &batching{r: r, holds: map[int]func(*queue.Job){}}
	b.intBatcher = must(queue.NewBatcher(q, opts, func(j *queue.Job, requests []int) (queue.Results[int], error) {
		b.mu.Lock()
		b.seen = append(b.seen, slices.Clone(requests))
		hold := b.holds[requests[0]]
		b.mu.Unlock()
		if hold != nil {
			hold(j)
		}
		return f(j, requests)
	}))(r)
	return b
}

func (b *batching) batches() [][]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.seen)
}

// holdAt keeps the function of the batch that starts with a request from going on until release.
func (b *batching) holdAt(request int) (started <-chan *queue.Job, release func()) {
	jobs := make(chan *queue.Job, 1)
	released, release := b.r.latch()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holds[request] = func(j *queue.Job) {
		jobs <- j
		<-released
	}
	return jobs, release
}

// occupy makes a device busy with a batch of the one request, until release.
func (b *batching) occupy(request int) (release func()) {
	b.r.Helper()
	started, release := b.holdAt(request)
	b.ask(request)
	receive(b.r, started)
	return release
}

type asked map[int]*queue.Reply[int]

func (b *batching) ask(requests ...int) asked {
	b.r.Helper()
	replies := asked{}
	for _, request := range requests {
		replies[request] = must(b.Submit(b.r.ctx, request))(b.r)
	}
	return replies
}

// answered checks that each request gets its own result.
func (r *rig) answered(replies asked) {
	r.Helper()
	for request, reply := range replies {
		assert.Equal(r, -request, must(reply.Wait(r.ctx))(r))
	}
}

// refusal returns the error of a request.
func (r *rig) refusal(reply *queue.Reply[int]) error {
	r.Helper()
	receive(r, reply.Done())
	value, err := reply.Wait(r.ctx)
	require.Error(r, err)
	assert.Zero(r, value)
	return err
}

func hasResolved(reply *queue.Reply[int]) bool {
	select {
	case <-reply.Done():
		return true
	default:
		return false
	}
}

var fourWorkers = queue.JobQueueOptions{Workers: 4}
