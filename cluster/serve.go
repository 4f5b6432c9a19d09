package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue"
)

// ServeOptions shape a [Serve] of inputs of type In. A field that is zero takes its default.
type ServeOptions[In any] struct {
	// Job applies to each input's job.
	Job queue.JobOptions
	// Memory, if set, gives [queue.JobOptions.Memory] for each input. It may be called concurrently.
	Memory func(In) int64
	// Prefetch bounds the items that the worker holds at once. The default is 32.
	Prefetch int
	// Attempts is how often an item may fail, or end a worker that runs nothing
	// else, before that is its result. The default is 3.
	Attempts int
	// Grace is how long a worker that is stopping lets its items run on. The default is 5 seconds.
	Grace time.Duration
}

// Serve takes the service's items, and runs f as a job on q for each. As with
// [queue.Submit], f may return a slice that a download has yet to fill. It may
// run more than once for an item, and on more than one worker.
//
// When ctx ends, Serve takes no more items, and gives those that it holds Grace to
// finish. It cancels the rest, hands them back at no cost in attempts, and returns nil.
// [queue.JobQueue.Drain] waits for any job that ignores its context.
//
// If a device of q is lost, Serve hands its items back at once, and returns
// [devices.ErrDeviceLost]. The process should then exit, to be restarted. Serve also
// fails if q or the connection is closed, a permission is denied, or the service is
// deleted. It outlasts any time for which NATS is unreachable.
func Serve[In, Out any](ctx context.Context, s *Service[In, Out], q *queue.JobQueue, opts ServeOptions[In], f func(*queue.Job, In) (Out, error)) error {
	switch {
	case !s.made():
		return errNoService
	case len(q.Stats().Devices) == 0 || f == nil:
		return badArgument("Serve's queue is not from NewJobQueue, or its function is nil")
	case opts.Prefetch < 0 || opts.Attempts < 0 || opts.Grace < 0:
		return badArgument("Prefetch, Attempts or Grace is negative")
	}
	w := &worker{
		store:    s.store,
		jobs:     q,
		prefetch: cmp.Or(opts.Prefetch, 32),
		attempts: cmp.Or(opts.Attempts, 3),
		run:      handler[In, Out]{q, opts, f}.run,
	}
	if err := w.serve(ctx, cmp.Or(opts.Grace, 5*time.Second)); err != nil {
		return fmt.Errorf("serving %s: %w", s.store.names, err)
	}
	return nil
}

// handler is the typed end of a worker.
type handler[In, Out any] struct {
	q    *queue.JobQueue
	opts ServeOptions[In]
	f    func(*queue.Job, In) (Out, error)
}

// run turns an encoded input into an encoded result. The end of ctx cancels the
// job, and that of waiting leaves the job to end by itself.
func (h handler[In, Out]) run(ctx, waiting context.Context, input []byte) (result []byte, err error) {
	// Memory, and the methods of the user's values and errors, run outside the job.
	defer func() {
		if value := recover(); value != nil {
			err = &devices.PanicError{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	in, err := decode[In](input)
	if err != nil {
		return nil, hopeless{badArgument("decoding the input: %w", err)}
	}
	job := h.opts.Job
	if h.opts.Memory != nil {
		job.Memory = h.opts.Memory(in)
	}
	future, err := queue.Submit(ctx, h.q, job, func(j *queue.Job) (Out, error) { return h.f(j, in) })
	if err != nil {
		return nil, h.explain(ctx, err)
	}
	out, err := future.Wait(waiting)
	if err != nil {
		return nil, h.explain(ctx, err)
	}
	result, err = encoder.Marshal(out)
	if err != nil {
		return nil, hopeless{badArgument("encoding the result: %w", err)}
	}
	return result, nil
}

var errQueueClosed = fmt.Errorf("the job queue is %w", devices.ErrClosed)

// explain tells a job that failed from one that a closing queue ended.
func (h handler[In, Out]) explain(ctx context.Context, err error) error {
	if errors.Is(err, devices.ErrClosed) || errors.Is(err, context.Canceled) {
		// A queue shows that it is closed only by refusing a job.
		_, refusal := queue.TrySubmit(ctx, h.q, queue.JobOptions{}, func(*queue.Job) (any, error) { return nil, nil })
		if errors.Is(refusal, devices.ErrClosed) {
			return errQueueClosed
		}
	}
	return flatten(err)
}

// hopeless marks the failure of an item that another attempt would not mend.
type hopeless struct{ error }

func (h hopeless) Unwrap() error { return h.error }

func isHopeless(err error) bool {
	_, ok := errors.AsType[hopeless](err)
	return ok
}
