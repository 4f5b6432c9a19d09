package queue

import "context"

// Run is [Submit] and then [Future.Wait], both with ctx, and is the quickest way
// to run one job. If the job can start at once, f runs on the caller's goroutine.
// Run then does not return before f has, and a call of runtime.Goexit in f ends that goroutine.
// If ctx ends first, the job's outputs are closed when it has ended.
func Run[T any](ctx context.Context, q *JobQueue, opts JobOptions, f func(*Job) (T, error)) (T, error) {
	guest := &worker{q: q}
	future, err := submit(ctx, q, &opts, f, &submission{blocks: true, guest: guest})
	var zero T
	if err != nil {
		return zero, err
	}
	if err := guest.see(ctx, &future.t); err != nil {
		go future.t.discard()
		return zero, err
	}
	return future.value, future.t.Result().Err
}

// see runs t if w, which submitted it as a guest, was given it. It then waits as t.wait does.
func (w *worker) see(ctx context.Context, t *task) error {
	if len(w.bundle.tasks) > 0 {
		w.runBundle()
	}
	if !w.polls {
		return t.wait(ctx)
	}
	t.poll(t.spinLimit())
	t.endSpin()
	return t.block(ctx)
}

// discard waits for a task whose result nobody gets, and closes its outputs.
func (t *task) discard() {
	<-t.signal().closed
	t.closeOutputs()
}
