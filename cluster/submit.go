package cluster

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// An item whose result has not been announced asks for it after firstPoll, and then ever less often.
const (
	firstPoll = time.Second
	lastPoll  = 8 * time.Second
)

// pending is an item on its way, as its producer sees it.
type pending struct {
	producer *producer
	slot
	// floor is less than the sequence number of each of its messages.
	floor uint64
	// resultFloor is less than that of its result. It rises whenever the result is found not to be there yet.
	resultFloor atomic.Uint64

	input     []byte
	announced chan message
	// checked is closed once it and all earlier items are known to agree with what
	// the batch holds. previous is the same of the item before it, if there is one.
	checked  chan struct{}
	previous <-chan struct{}

	// The loop may read result and err once finished is set.
	finished bool
	result   []byte
	err      error
}

// run submits the item, and waits for its result.
func (it *pending) run() error {
	p := it.producer
	item := message{kind: kindItem, input: digest(it.input), body: it.input}
	it.input = nil
	last, err := it.place(&item)
	if err != nil {
		return err
	}
	if last.kind != kindResult {
		last, err = it.await()
		if err != nil {
			return err
		}
	}
	switch {
	case last.kind == kindRefusal:
		return fmt.Errorf("a worker could not store its result: %s", last.body)
	case last.input != item.input:
		return ErrDifferentInputs
	case last.failure != "":
		return &ItemError{Index: it.index, Attempts: last.attempts, Cause: string(last.body), kind: kindNamed(last.failure)}
	}
	it.result, err = p.unpack(p.ctx, it.batch, last)
	if err != nil {
		return err
	}
	p.discard(p.ctx, it.batch, item.object)
	if !p.named {
		p.discard(p.ctx, it.batch, last.object)
	}
	return nil
}

// place stores the item unless its slot is taken. It returns the slot's message if it has read one.
func (it *pending) place(item *message) (message, error) {
	p := it.producer
	defer func() { item.body = nil }()
	last, err := it.check(item.input)
	if !errors.Is(err, errEmpty) {
		return last, err
	}
	if err := p.pack(p.ctx, it.batch, item); err != nil {
		return message{}, err
	}
	sequence, err := p.write(p.ctx, it.slot, *item, 0)
	if errors.Is(err, errMoved) {
		return it.compare(item.input)
	}
	if err == nil {
		p.seen.Store(sequence)
	}
	return message{}, err
}

// check returns what an earlier producer left in the slot, or errEmpty. It waits
// for the same of earlier items, so that wrong inputs add nothing to a batch.
func (it *pending) check(input string) (last message, err error) {
	p := it.producer
	if !p.resumed {
		return last, errEmpty
	}
	err = errEmpty
	if p.replaying.Load() {
		last, err = it.compare(input)
	}
	if err != nil && !errors.Is(err, errEmpty) {
		return last, err
	}
	if it.previous != nil {
		select {
		case <-it.previous:
		case <-p.ctx.Done():
			return last, p.ctx.Err()
		}
	}
	if err != nil {
		p.replaying.Store(false)
	}
	close(it.checked)
	return last, err
}

// compare returns the slot's last message, if that is for the same input.
func (it *pending) compare(input string) (message, error) {
	last, err := it.producer.read(it.producer.ctx, it.slot, "*")
	if err == nil && last.input != input {
		return last, ErrDifferentInputs
	}
	return last, err
}

func (it *pending) await() (message, error) {
	p := it.producer
	for wait := firstPoll; ; wait = min(2*wait, lastPoll) {
		select {
		case m := <-it.announced:
			return m, nil
		case <-p.ctx.Done():
			return message{}, p.ctx.Err()
		case <-time.After(wait):
		}
		// A result that is still on its way would cross the link twice.
		p.awaitBacklog(p.ctx)
		if len(it.announced) > 0 {
			continue
		}
		seen := p.seen.Load()
		// One item also checks that it is still there. That reads its input back, so not all do.
		if p.isOldest(it) {
			if m, err := p.read(p.ctx, it.slot, "*"); err != nil || m.kind == kindResult {
				return m, err
			}
		} else if m, err := p.read(p.ctx, it.slot, kindResult); !errors.Is(err, errEmpty) {
			return m, err
		}
		it.resultFloor.Store(seen)
	}
}
