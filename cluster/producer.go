package cluster

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A producer has one batch's items under way. Its methods are for the goroutine
// of the loop, unless they say otherwise.
type producer struct {
	*store
	// ctx ends with the cause of any fault that is not one item's.
	ctx    context.Context
	cancel context.CancelCauseFunc
	tasks  sync.WaitGroup
	// claim belongs to keep until tasks have ended.
	claim                     *claim
	batch                     string
	named, resumed, unordered bool
	announcements             *nats.Subscription

	// taken counts the inputs, and checked is that of the latest of them.
	taken   int
	checked <-chan struct{}
	// replaying reports that the next items were probably submitted by an earlier producer.
	replaying atomic.Bool
	// failed reports that an item has ended with an error.
	failed atomic.Bool
	// seen is the sequence number of a message that the stream has had.
	seen atomic.Uint64
	// wake tells the loop that an item has finished.
	wake chan struct{}

	mu sync.Mutex // guards what follows, and each item's finished
	// inOrder and byIndex hold the items that have not been yielded.
	inOrder list.List
	byIndex map[int]*list.Element
	// asFinished holds the finished items of an unordered map.
	asFinished []*pending
}

func newProducer(ctx context.Context, s *store, opts MapOptions) (*producer, error) {
	name, expiry := opts.Name, cmp.Or(opts.Expiry, 24*time.Hour)
	if name == "" {
		name, expiry = newID(), cmp.Or(opts.Expiry, 10*time.Minute)
	}
	c, err := s.claim(ctx, name, expiry)
	if err != nil {
		return nil, err
	}
	p := &producer{
		store: s, claim: c, batch: c.held.batch,
		named: opts.Name != "", resumed: c.resumed, unordered: opts.Unordered,
		wake: make(chan struct{}, 1), byIndex: map[int]*list.Element{},
	}
	p.replaying.Store(c.resumed)
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	if err := p.listen(); err != nil {
		p.stop(ctx, c.resumed, false)
		return nil, err
	}
	p.tasks.Go(func() { p.cancel(p.keep()) })
	return p, nil
}

func (p *producer) listen() (err error) {
	p.announcements, err = p.conn.Subscribe(p.done(p.batch+".>"), p.announce)
	if err != nil {
		return err
	}
	// After a round trip, the connection knows whether the subscription was allowed.
	if err := p.try(p.ctx, p.conn.FlushWithContext); err != nil {
		return err
	}
	return p.connectionFault()
}

// announce passes a message to the item that waits for it. It runs on the subscription's goroutine.
func (p *producer) announce(msg *nats.Msg) {
	at, m, err := parseMessage(msg.Subject, msg.Header, msg.Data)
	if err != nil {
		p.cancel(err)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if element, ok := p.byIndex[at.index]; ok {
		select {
		case element.Value.(*pending).announced <- m:
		default:
		}
	}
}

// keep renews the batch until the producer stops, however slow the loop and the
// inputs are. It runs on a goroutine of its own.
func (p *producer) keep() error {
	var trimmed floors
	for sleep(p.ctx, min(time.Second, p.claim.held.expiry/4)) {
		if err := p.claim.renew(p.ctx); err != nil {
			return fmt.Errorf("renewing the batch: %w", err)
		}
		// Nobody can resume a batch with no name, so its results go once they have been yielded.
		if p.named {
			continue
		}
		now := p.floors()
		if err := p.trim(trimmed, now); err != nil {
			return fmt.Errorf("removing results: %w", err)
		}
		trimmed = now
	}
	return nil
}

// floors are sequence numbers that are less than those of all the messages, and
// of all the results, that the loop still needs. A slow item holds back only the first.
type floors struct{ messages, results uint64 }

func (p *producer) floors() floors {
	p.mu.Lock()
	defer p.mu.Unlock()
	seen := p.seen.Load()
	least := floors{seen, seen}
	for _, element := range p.byIndex {
		item := element.Value.(*pending)
		least.messages = min(least.messages, item.floor)
		least.results = min(least.results, max(item.floor, item.resultFloor.Load()))
	}
	return least
}

// trim removes what has come to lie at or under a floor. It runs on keep's goroutine.
func (p *producer) trim(before, now floors) error {
	if now.messages > before.messages {
		if err := p.purge(p.ctx, p.subject(p.batch+".>"), now.messages+1); err != nil {
			return err
		}
	}
	if now.results > max(before.results, now.messages) {
		return p.purge(p.ctx, p.subject(p.batch+".*."+kindResult), now.results+1)
	}
	return nil
}

// isOldest reports whether an item is the first that has not been yielded. It runs on the item's goroutine.
func (p *producer) isOldest(item *pending) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.inOrder.Front() == p.byIndex[item.index]
}

// submit starts an item with that encoded input.
func (p *producer) submit(input []byte) {
	item := &pending{
		producer: p, slot: slot{p.batch, p.taken}, input: input,
		announced: make(chan message, 1), previous: p.checked, checked: make(chan struct{}),
	}
	p.taken++
	p.checked = item.checked
	p.mu.Lock()
	item.floor = p.seen.Load()
	p.byIndex[item.index] = p.inOrder.PushBack(item)
	p.mu.Unlock()
	p.tasks.Go(func() { p.finish(item, item.run()) })
}

// finish hands an item to the loop. It runs on the item's goroutine.
func (p *producer) finish(item *pending, err error) {
	if errors.Is(err, errEmpty) || errors.Is(err, jetstream.ErrBucketNotFound) {
		// What was there a moment ago has gone.
		err = errRemoved
	}
	if _, failed := errors.AsType[*ItemError](err); failed {
		p.failed.Store(true)
	} else if err != nil {
		p.cancel(fmt.Errorf("item %d: %w", item.index, err))
		return
	}
	p.mu.Lock()
	item.err = err
	item.finished = true
	if p.unordered {
		p.asFinished = append(p.asFinished, item)
	}
	p.mu.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// next returns the next item to yield, or the error that ends the map. It waits
// only while more than keep items are pending, and otherwise may return neither.
func (p *producer) next(keep int) (*pending, error) {
	for p.ctx.Err() == nil {
		item, left := p.popFinished()
		if item != nil {
			return item, item.err
		}
		if left <= keep {
			return nil, nil
		}
		select {
		case <-p.wake:
		case <-p.ctx.Done():
		}
	}
	return nil, context.Cause(p.ctx)
}

func (p *producer) popFinished() (item *pending, left int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch oldest := p.inOrder.Front(); {
	case len(p.asFinished) > 0:
		item = p.asFinished[0]
		p.asFinished[0] = nil
		p.asFinished = p.asFinished[1:]
	case oldest != nil && oldest.Value.(*pending).finished:
		item = oldest.Value.(*pending)
	default:
		return nil, p.inOrder.Len()
	}
	p.inOrder.Remove(p.byIndex[item.index])
	delete(p.byIndex, item.index)
	return item, p.inOrder.Len()
}

// checkLength fails if the inputs have ended, and an earlier producer had more.
func (p *producer) checkLength() error {
	if !p.resumed {
		return nil
	}
	_, err := p.read(p.ctx, slot{p.batch, p.taken}, "*")
	switch {
	case err == nil:
		return fmt.Errorf("%w: it began with more than %d", ErrDifferentInputs, p.taken)
	case errors.Is(err, errEmpty):
		return nil
	}
	return cmp.Or(context.Cause(p.ctx), err)
}

// stop ends the producer's goroutines, and removes the batch unless it is to be
// kept. It waits for NATS only briefly unless it is patient, and ctx is alive.
func (p *producer) stop(ctx context.Context, keep, patient bool) {
	p.cancel(nil)
	_ = p.announcements.Unsubscribe() // It fails only if there is nothing to undo.
	p.tasks.Wait()
	if !patient {
		ctx = p.ctx
	}
	ctx, cancel := outlive(ctx, farewell)
	defer cancel()
	if err := p.claim.release(ctx, keep); err != nil && !keep {
		if errors.Is(err, context.Canceled) {
			err = errNoAnswer
		}
		p.log.Warn("hoist: could not remove a batch, which will expire", "batch", p.batch, "error", err)
	}
}
