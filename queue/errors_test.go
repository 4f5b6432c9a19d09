package queue_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// faultyError calls fail from one of its methods.
type faultyError struct {
	method string
	fail   func()
}

func (e faultyError) enter(method string) {
	if method == e.method {
		e.fail()
	}
}

func (e faultyError) Error() string {
	e.enter("Error")
	return "a faulty error"
}

func (e faultyError) Unwrap() error {
	e.enter("Unwrap")
	return nil
}

func (e faultyError) Is(error) bool {
	e.enter("Is")
	return false
}

func explode() { panic("on purpose") }

// faultyErrors each have a method that does not return.
var faultyErrors = map[string]error{
	"a nil pointer":         (*fs.PathError)(nil),
	"a wrapped nil pointer": errors.Join(io.EOF, (*fs.PathError)(nil)),
	"Error panics":          faultyError{"Error", explode},
	"Unwrap panics":         faultyError{"Unwrap", explode},
	"Is panics":             faultyError{"Is", explode},
	"Error exits":           faultyError{"Error", runtime.Goexit},
	"Unwrap exits":          faultyError{"Unwrap", runtime.Goexit},
	"Is exits":              faultyError{"Is", runtime.Goexit},
}

// expectReported checks that got stands for the faulty error, and that errors.Is is safe on it.
func (r *rig) expectReported(got, faulty error) {
	r.Helper()
	require.True(r, got != nil, "there is an error")
	assert.False(r, errors.Is(got, context.Canceled))
	if original, ok := faulty.(faultyError); ok && original.method == "Error" { //nolint:errorlint // It may panic if it is unwrapped.
		assert.True(r, errors.As(got, new(faultyError)), "an error that can be unwrapped is passed on")
	} else {
		assert.True(r, errors.As(got, new(*devices.PanicError)), "the error tells of the panic")
	}
}

// withEachFaultyError runs f with a new queue for each error, and then checks that the queue still works.
func withEachFaultyError(t *testing.T, opts engine.Options, f func(r *rig, q *queue.JobQueue, faulty error)) {
	for name, faulty := range faultyErrors {
		t.Run(name, func(t *testing.T) {
			r := startWith(t, opts)
			q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
			f(r, q, faulty)
			r.result(r.submit(q, anyJob, r.kernelJob))
			r.ok(q.Shutdown(r.ctx))
			stats := q.Stats()
			assert.Equal(t, stats.Submitted, stats.Succeeded+stats.Failed+stats.Cancelled)
			assert.Zero(t, stats.Devices[0].InUse)
		})
	}
}

func failWith(err error) jobFunc { return func(*queue.Job) (int, error) { return 0, err } }

func failOnHost(s *queue.Stream, err error) error { return s.Call(func(error) error { return err }) }

func TestAFaultyErrorFailsOnlyTheWorkThatItCameFrom(t *testing.T) {
	// Each source returns the error that the user gets.
	for name, source := range map[string]func(r *rig, q *queue.JobQueue, faulty error) error{
		"a job": func(r *rig, q *queue.JobQueue, faulty error) error {
			return r.failure(r.submit(q, anyJob, failWith(faulty)))
		},
		"a job with commands": func(r *rig, q *queue.JobQueue, faulty error) error {
			return r.failure(r.submit(q, anyJob, func(j *queue.Job) (int, error) {
				assert.NoError(r, errOf(r.kernelJob(j)))
				return 0, faulty
			}))
		},
		"a job that panics with it": func(r *rig, q *queue.JobQueue, faulty error) error {
			return r.failure(r.submit(q, anyJob, func(*queue.Job) (int, error) { panic(faulty) }))
		},
		"a host function": func(r *rig, _ *queue.JobQueue, faulty error) error {
			r.ok(failOnHost(r.s, faulty))
			return r.s.Sync(r.ctx)
		},
		"a host function that panics with it": func(r *rig, _ *queue.JobQueue, faulty error) error {
			r.ok(r.s.Call(func(error) error { panic(faulty) }))
			return r.s.Sync(r.ctx)
		},
		"a job's host function": func(r *rig, q *queue.JobQueue, faulty error) error {
			return r.failure(r.submit(q, anyJob, func(j *queue.Job) (int, error) { return 0, failOnHost(j.Stream(), faulty) }))
		},
		"both a job and its host function": func(r *rig, q *queue.JobQueue, faulty error) error {
			return r.failure(r.submit(q, anyJob, func(j *queue.Job) (int, error) {
				assert.NoError(r, failOnHost(j.Stream(), faulty))
				return 0, faulty
			}))
		},
		"a dependency": func(r *rig, q *queue.JobQueue, faulty error) error {
			blocker, release := r.blockingJob(q, anyJob)
			failing := r.submit(q, after(blocker), failWith(faulty))
			early := r.submit(q, after(failing), emptyJob)
			release()
			r.expectReported(r.failure(early), faulty)
			return r.failure(r.submit(q, after(early), emptyJob))
		},
		"a group": func(r *rig, q *queue.JobQueue, faulty error) error {
			held, release := r.heldJob(q)
			defer release()
			g := queue.NewGroup(r.ctx, q)
			g.Go(after(held), emptyTask)
			g.Go(anyJob, func(*queue.Job) error { return faulty })
			return g.Wait(r.ctx)
		},
		"a map": func(r *rig, q *queue.JobQueue, faulty error) error {
			fail := func(*queue.Job, int) (int, error) { return 0, faulty }
			return errOf(collect(queue.Map(r.ctx, q, upTo(5), queue.MapOptions[int]{}, fail)))
		},
	} {
		check := func(r *rig, q *queue.JobQueue, faulty error) { r.expectReported(source(r, q, faulty), faulty) }
		t.Run(name, func(t *testing.T) { withEachFaultyError(t, engine.Options{}, check) })
		t.Run(name+", with a timeline", func(t *testing.T) {
			withEachFaultyError(t, engine.Options{Timeline: filepath.Join(t.TempDir(), "timeline.json")}, check)
		})
	}
}

func TestAJobWithAFaultyErrorIsInTheTimeline(t *testing.T) {
	file := filepath.Join(t.TempDir(), "timeline.json")
	r := startWith(t, engine.Options{Timeline: file})
	q := r.jobQueue(queue.JobQueueOptions{})
	for name, faulty := range faultyErrors {
		r.submit(q, queue.JobOptions{Name: name}, failWith(faulty))
	}
	r.ok(r.eng.Shutdown(r.ctx))
	text := string(must(os.ReadFile(file))(t))
	for name := range faultyErrors {
		assert.True(t, strings.Contains(text, `"`+name+`"`), name)
	}
}

func TestAFaultyCauseOfCancellationOnlyCancels(t *testing.T) {
	withEachFaultyError(t, engine.Options{}, func(r *rig, q *queue.JobQueue, faulty error) {
		ctx, cancel := context.WithCancelCause(r.ctx)
		started := make(chan struct{})
		running := must(queue.Submit(ctx, q, anyJob, func(j *queue.Job) (int, error) {
			close(started)
			return untilCancelled(j)
		}))(r)
		receive(r, started)
		queued := must(queue.Submit(ctx, q, anyJob, emptyJob))(r)
		cancel(faulty)
		assert.ErrorIs(r, r.failure(running), context.Canceled)
		assert.ErrorIs(r, r.failure(queued), context.Canceled)
	})
}

func TestAGoKernelThatPanicsWithAFaultyErrorIsOnlyAFault(t *testing.T) {
	withEachFaultyError(t, engine.Options{Devices: "host"}, func(r *rig, q *queue.JobQueue, faulty error) {
		prog := must(r.eng.LoadSource(kernels.Source{Funcs: map[string]any{"fail": func(kernels.Group) { panic(faulty) }}}))(r)
		k := must(prog.Kernel("fail"))(r)
		job := r.submit(q, anyJob, func(j *queue.Job) (int, error) { return 0, j.Stream().Launch(k, kernels.Over(1)) })
		r.expectReported(r.failure(job), faulty)
		// Closing the stream looks at a fault that nobody saw.
		r.ok(r.s.Launch(k, kernels.Over(1)))
		r.ok(r.s.Close())
	})
}
