package queue_test

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

// panickingHandler counts each record from its level up, and then panics.
type panickingHandler struct {
	level   slog.Level
	records atomic.Int64
}

func (h *panickingHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h *panickingHandler) WithAttrs([]slog.Attr) slog.Handler               { return h }
func (h *panickingHandler) WithGroup(string) slog.Handler                    { return h }

func (h *panickingHandler) Handle(context.Context, slog.Record) error {
	h.records.Add(1)
	panic("on purpose")
}

func TestALoggerThatPanicsOnWarningsLosesOnlyItsRecords(t *testing.T) {
	handler := &panickingHandler{level: slog.LevelWarn}
	r := startWith(t, engine.Options{Logger: slog.New(handler)})
	q := r.jobQueue(queue.JobQueueOptions{})
	r.ok(failOnHost(r.s, io.EOF))
	r.ok(r.s.Close())
	r.eventually("the fault that nobody saw is logged", func() bool { return handler.records.Load() == 1 })

	r.gate(r.gpu.Stall())
	job := r.submit(q, anyJob, r.kernelJob)
	r.functionsReturn(q)
	r.gpu.Lose()
	assert.ErrorIs(t, r.failure(job), devices.ErrDeviceLost)
	r.result(r.submit(q, anyJob, r.kernelJob))
	r.ok(r.eng.Shutdown(r.ctx))
	assert.GreaterOrEqual(t, handler.records.Load(), int64(2), "the loss is logged too")
}

func TestALoggerThatPanicsOnDriverCallsLosesOnlyItsRecords(t *testing.T) {
	handler := &panickingHandler{level: slog.LevelDebug}
	var r *rig
	require.NotPanics(t, func() { r = startWith(t, engine.Options{Logger: slog.New(handler)}) })
	r.result(r.submit(r.jobQueue(queue.JobQueueOptions{}), anyJob, r.kernelJob))
	r.ok(r.eng.Shutdown(r.ctx))
	assert.Positive(t, handler.records.Load())
}

func TestAStreamIsFreedThoughTheFaultThatItLogsIsFaulty(t *testing.T) {
	for name, faulty := range faultyErrors {
		t.Run(name, func(t *testing.T) {
			// The handler asks the fault for its text.
			r := startWith(t, engine.Options{Logger: slog.New(slog.NewTextHandler(io.Discard, nil))})
			r.ok(failOnHost(r.s, faulty))
			r.ok(r.s.Close())
			r.ok(r.eng.Shutdown(r.ctx))
		})
	}
}
