package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

// MapOptions shape a [Map]. A field that is zero takes its default.
type MapOptions struct {
	// Name, if set, lets a later Map with the same name and inputs resume the batch. It may be any text.
	Name string
	// Window bounds the inputs that have been taken and whose results have not
	// been yielded. Keep it above the sum of the workers' Prefetch. The default is 256.
	Window int
	// Unordered yields results as they finish, and not in the order of the inputs.
	Unordered bool
	// Progress, if set, is called before each result, with their number so far.
	Progress func(done int)
	// Expiry is how long the batch's data is kept once its producer has gone. The
	// default is 24 hours for a batch with a name, and otherwise 10 minutes.
	Expiry time.Duration
}

// Map has the service's workers run each input, and yields the results. If there
// is no worker, it waits for one.
//
// It stops at the first error, which it yields last, or when the loop over it
// ends. The batch ends, and its data is removed, after its last result, a break,
// or the failure of an item, which is an [*ItemError].
//
// A batch with a name is kept if anything else stops it: the end of ctx, a fault
// of NATS, a panic, or a crash. The next Map with that name takes it over, even from a
// producer that still runs. That Map yields every result from the first, those that
// were yielded before included, and no item that has a result runs again. It fails
// with [ErrDifferentInputs] unless its inputs begin with those that were submitted.
//
// The inputs, Progress and the loop all run on the caller's goroutine, so no
// result is yielded while inputs is blocked. Each input is encoded as it is taken.
func Map[In, Out any](ctx context.Context, s *Service[In, Out], inputs iter.Seq[In], opts MapOptions) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		var zero Out
		switch {
		case !s.made():
			yield(zero, errNoService)
		case inputs == nil || opts.Window < 0:
			yield(zero, badArgument("Map's inputs are nil, or its window is negative"))
		case opts.Expiry != 0 && opts.Expiry < time.Second:
			yield(zero, badArgument("Expiry is under a second"))
		default:
			m := &mapping[In, Out]{opts: opts, yield: yield}
			if err := m.run(ctx, s.store, inputs); err != nil && !m.broken {
				yield(zero, err)
			}
		}
	}
}

// mapping is one loop over a Map, and the typed end of its producer.
type mapping[In, Out any] struct {
	*producer
	opts  MapOptions
	yield func(Out, error) bool
	done  int
	// broken reports that the loop has ended, and ended that the batch has.
	broken, ended bool
}

var errBreak = errors.New("the loop has ended")

func (m *mapping[In, Out]) run(ctx context.Context, s *store, inputs iter.Seq[In]) (err error) {
	m.producer, err = newProducer(ctx, s, m.opts)
	if err != nil {
		return fmt.Errorf("beginning a batch: %w", err)
	}
	defer func() {
		keep := m.opts.Name != "" && !m.ended || errors.Is(err, errVersion)
		m.stop(ctx, keep, m.ended)
	}()
	err = m.feed(inputs)
	if ctx.Err() != nil {
		// The inputs or the loop may have stopped only because ctx did.
		return ctx.Err()
	}
	_, failed := errors.AsType[*ItemError](err)
	m.ended = err == nil || failed || m.broken
	return err
}

func (m *mapping[In, Out]) feed(inputs iter.Seq[In]) error {
	window := cmp.Or(m.opts.Window, 256)
	var refusal error
	for in := range inputs {
		body, err := encoder.Marshal(in)
		if err != nil {
			refusal = badArgument("encoding input %d: %w", m.taken, err)
			break
		}
		m.submit(body)
		if err := m.deliver(window - 1); err != nil {
			return err
		}
		if m.failed.Load() {
			break
		}
	}
	if err := m.deliver(0); err != nil {
		return err
	}
	if refusal != nil {
		return refusal
	}
	return m.checkLength()
}

// deliver yields what has finished, and waits for more until at most keep are pending.
func (m *mapping[In, Out]) deliver(keep int) error {
	for {
		p, err := m.next(keep)
		if p == nil || err != nil {
			return err
		}
		out, err := decode[Out](p.result)
		if err != nil {
			return badArgument("decoding the result of item %d: %w", p.index, err)
		}
		m.done++
		if m.opts.Progress != nil {
			m.opts.Progress(m.done)
		}
		if !m.yield(out, nil) {
			m.broken = true
			return errBreak
		}
	}
}
