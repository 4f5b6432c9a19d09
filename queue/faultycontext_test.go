package queue_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/queue"
)

// recycledContext panics once its request is over, as a web framework's pooled context may.
type recycledContext struct {
	context.Context
	recycled *atomic.Bool
}

func (c recycledContext) Value(key any) any {
	if c.recycled.Load() {
		panic("the context is used after its request")
	}
	return c.Context.Value(key)
}

func TestAContextThatPanicsAsItsJobEndsDoesNotEndTheProcess(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	ctx := recycledContext{r.ctx, new(atomic.Bool)}
	submitted, open := r.latch()
	f := must(queue.Submit(ctx, q, anyJob, func(j *queue.Job) (int, error) {
		_ = j.Context()
		<-submitted
		ctx.recycled.Store(true)
		return r.kernelJob(j)
	}))(t)
	open()
	receive(r, f.Done())
	assert.Equal(t, 1, r.result(r.submit(q, anyJob, r.kernelJob)))
}
