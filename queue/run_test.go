package queue_test

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// onCallersGoroutine is a job whose result is 1 if Run has called it.
func onCallersGoroutine(*queue.Job) (int, error) {
	stack := make([]byte, 8<<10)
	if strings.Contains(string(stack[:runtime.Stack(stack, false)]), "queue.Run[") {
		return 1, nil
	}
	return 0, nil
}

func TestRunUsesItsCallersGoroutineOnlyIfTheJobCanStartAtOnce(t *testing.T) {
	r := start(t)
	q := r.jobQueue(oneWorker)
	assert.Equal(t, 1, must(queue.Run(r.ctx, q, anyJob, onCallersGoroutine))(t))

	_, release := r.blockingJob(q, anyJob)
	queued := make(chan int, 1)
	done := inBackground(func() error {
		where, err := queue.Run(r.ctx, q, anyJob, onCallersGoroutine)
		queued <- where
		return err
	})
	r.eventually("the job is queued", func() bool { return q.Stats().Queued == 1 })
	release()
	r.ok(receive(r, done))
	assert.Zero(t, <-queued)
}

func TestRunReturnsOnceTheDownloadsHaveArrived(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{})
		for i := range uint32(50) {
			got := must(queue.Run(r.ctx, q, anyJob, func(j *queue.Job) ([]uint32, error) { return r.roundTripJob(j, i) }))(r)
			assert.Equal(r, mixed(i+words-1, i), got[words-1])
		}
	})
}

func TestAJobOfRunEndsHoweverItsCallerLeaves(t *testing.T) {
	r := start(t)
	q := r.jobQueue(oneWorker)
	_, err := queue.Run(r.ctx, q, anyJob, func(*queue.Job) (int, error) { panic("on purpose") })
	assert.ErrorAs(t, err, new(*devices.PanicError))

	left := make(chan struct{})
	go func() {
		defer close(left)
		_, _ = queue.Run(r.ctx, q, anyJob, func(j *queue.Job) (int, error) {
			defer runtime.Goexit()
			return r.kernelJob(j)
		})
	}()
	receive(r, left)

	release := r.gate(r.gpu.Stall())
	ctx, cancel := context.WithCancel(r.ctx)
	_, err = queue.Run(ctx, q, anyJob, func(j *queue.Job) (int, error) {
		defer cancel()
		return r.kernelJob(j)
	})
	assert.ErrorIs(t, err, context.Canceled)
	release()
	r.ok(q.Drain(r.ctx))
	s := q.Stats()
	assert.Equal(t, []int64{2, 1}, []int64{s.Failed, s.Succeeded})
}

func TestRunInsideAJobLendsItsWorker(t *testing.T) {
	r := startOnCPU(t)
	q := r.jobQueue(smallestQueue)
	assert.Equal(t, 1, must(queue.Run(r.ctx, q, anyJob, func(j *queue.Job) (int, error) {
		return queue.Run(j.Context(), q, anyJob, emptyJob)
	}))(t))
}

func TestRunRefusesWhatSubmitDoes(t *testing.T) {
	r := startOnCPU(t)
	q := r.jobQueue(oneWorker)
	assert.ErrorIs(t, errOf(queue.Run(r.ctx, nil, anyJob, emptyJob)), devices.ErrBadArgument)
	assert.ErrorIs(t, errOf(queue.Run[int](r.ctx, q, anyJob, nil)), devices.ErrBadArgument)
	r.ok(q.Close())
	assert.ErrorIs(t, errOf(queue.Run(r.ctx, q, anyJob, emptyJob)), devices.ErrClosed)
}

func TestRunClosesAnOutputThatNobodyGets(t *testing.T) {
	r := start(t)
	release := r.gate(r.gpu.Stall())
	ctx, cancel := context.WithCancel(r.ctx)
	var output memory.Buffer[uint32]
	_, err := queue.Run(ctx, r.jobQueue(oneWorker), anyJob, func(j *queue.Job) (_ memory.Buffer[uint32], err error) {
		defer cancel()
		output, err = queue.Output[uint32](j, words)
		return output, cmp.Or(err, queue.Fill(j.Stream(), output, 1))
	})
	assert.ErrorIs(t, err, context.Canceled)
	release()
	r.eventually("the output is closed", func() bool { return errors.Is(errOf(output.View(0, 1)), devices.ErrClosed) })
}
