package queue

import (
	"context"
	"sync"
)

// withExpiry returns a context with the given values that ends only when it is
// cancelled. If the cause is context.DeadlineExceeded, so is its Err, and that of
// every context made from it. A plain cancel would make those context.Canceled.
func withExpiry(values context.Context) (context.Context, context.CancelCauseFunc) {
	e := &expiry{Context: context.WithoutCancel(values), done: make(chan struct{})}
	ctx, cancel := context.WithCancelCause(e)
	return ctx, func(cause error) {
		if cause == context.DeadlineExceeded { //nolint:errorlint // It is a context's Err, which is never wrapped.
			e.once.Do(e.expire)
		} else {
			cancel(cause)
		}
	}
}

// expiry is a context whose deadline passes when it is told to. It has one child.
type expiry struct {
	context.Context
	once sync.Once
	done chan struct{}
	// tellChild is set as the child is made.
	tellChild func()
}

func (e *expiry) expire() {
	close(e.done)
	if e.tellChild != nil {
		e.tellChild()
	}
}

// Done implements context.Context.
func (e *expiry) Done() <-chan struct{} { return e.done }

// Err implements context.Context.
func (e *expiry) Err() error {
	select {
	case <-e.done:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

// AfterFunc spares package context a goroutine that would wait on Done. Telling a
// child that has been cancelled does nothing, so there is nothing to stop.
func (e *expiry) AfterFunc(f func()) (stop func() bool) {
	e.tellChild = f
	return func() bool { return false }
}
