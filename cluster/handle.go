package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/hoist-gpu/hoist/devices"
)

const (
	// suspectAfter is how many deliveries must have ended with no word for an item
	// to run alone. At one, every crash would make a worker's items run one by one.
	suspectAfter = 2
	// retryDelay is how long an item rests for each attempt that has failed.
	retryDelay = 250 * time.Millisecond
)

// suspectsTurn keeps the suspects of a process's several services apart, since one that ends the process ends them all.
var suspectsTurn = semaphore.NewWeighted(1)

var (
	// errSettled means that an item needs no more work: it has a result, or its batch has ended.
	errSettled = errors.New("the item is settled")
	// errRetry means that an attempt has failed, and the item has more.
	errRetry = errors.New("the item is to be tried again")
	// errVanished is the cause that is stored before a suspect runs. It stays if the worker does not.
	errVanished = errors.New("its worker died, or fell silent, while it ran no other item")
)

// A delivery is an item in a worker's hands.
type delivery struct {
	*worker
	msg *nats.Msg
	at  slot
	// ctx ends when the worker cancels its jobs, or with errSettled.
	ctx  context.Context
	item message
	// failed has the item's counts before this delivery, and its last failure, if any.
	failed message
	// last is the sequence number of the slot's last message.
	last    uint64
	suspect bool
}

// handle works on an item, and then tells the server what is to become of it.
// If that word is lost, the item comes again, which is harmless.
func (w *worker) handle(msg *nats.Msg) {
	d := &delivery{worker: w, msg: msg}
	err := d.process()
	switch {
	case err == nil, errors.Is(err, errSettled):
		_ = msg.Ack()
	case errors.Is(err, errRetry):
		_ = msg.NakWithDelay(min(retryDelay*time.Duration(d.failed.attempts+1), w.ackWait))
	case w.taking.Err() != nil:
		// While a request is open, the item could come straight back to this worker.
		<-w.pulled
		_ = msg.Nak()
	default:
		w.log.Warn("hoist: handing an item back", "subject", msg.Subject, "error", err)
		if isFull(err) {
			d.refuse(err)
		}
		_ = msg.NakWithDelay(w.ackWait)
	}
}

// refuse tells the producer that its item cannot end, by a way that needs no storage.
func (d *delivery) refuse(cause error) {
	m := message{input: d.item.input, body: causeOf(cause, d.maxBody)}
	_ = d.conn.PublishMsg(&nats.Msg{Subject: d.done(d.at.tokens(kindRefusal)), Header: m.header(), Data: m.body})
}

func (d *delivery) process() (err error) {
	d.at, d.item, err = parseMessage(d.msg.Subject, d.msg.Header, d.msg.Data)
	if err != nil {
		return err
	}
	defer d.hold()()
	if err := d.recall(); err != nil {
		return err
	}
	if d.failed.attempts >= d.attempts {
		result := d.failed
		result.kind = kindResult
		return d.advance(result)
	}
	err = d.attemptInTurn()
	if err == nil || errors.Is(err, errSettled) || errors.Is(err, errRetry) {
		return err
	}
	// Any item may be the one that lost a device. No item is the cause of another stop.
	if d.taking.Err() != nil && !errors.Is(d.fault(), devices.ErrDeviceLost) {
		return errors.Join(err, d.countReturn())
	}
	return err
}

// countReturn explains this delivery, so that restarts of workers do not make the item a suspect.
func (d *delivery) countReturn() error {
	m := d.failed
	m.kind = kindAttempt
	m.input = d.item.input
	m.returns++
	return d.advance(m)
}

func (d *delivery) attemptInTurn() error {
	leave, err := d.enter()
	if err != nil {
		return err
	}
	// The outcome is stored before the next suspect has its turn.
	defer leave()
	if d.suspect {
		return d.attemptAlone()
	}
	return d.attempt()
}

// hold sets d.ctx, and tells the server that the item is in hand until release is called.
func (d *delivery) hold() (release func()) {
	ctx, cancel := context.WithCancelCause(d.running)
	d.ctx = ctx
	held, letGo := context.WithCancel(d.storing)
	stopped := make(chan struct{})
	interval := d.ackWait / 3
	// Most items have gone before the first beat, and so need no goroutine.
	first := time.AfterFunc(interval, func() {
		defer close(stopped)
		for held.Err() == nil {
			beat, endBeat := context.WithTimeout(held, interval)
			_ = d.msg.InProgress() // At worst, the item runs twice.
			if err := d.checkOpen(beat); errors.Is(err, errSettled) {
				cancel(err)
			}
			<-beat.Done()
			endBeat()
		}
	})
	return func() {
		letGo()
		if !first.Stop() {
			<-stopped
		}
		cancel(nil)
	}
}

// look returns the slot's last message, with errSettled if there is none or it is a result.
func (d *delivery) look(ctx context.Context) (message, error) {
	m, err := d.read(ctx, d.at, "*")
	if errors.Is(err, errEmpty) || err == nil && m.kind == kindResult {
		return m, errSettled
	}
	return m, err
}

// checkOpen returns look's error, and spares the link a copy of the input while the item is still to be done.
func (d *delivery) checkOpen(ctx context.Context) error {
	if d.seemsOpen(ctx, d.at) {
		return nil
	}
	_, err := d.look(ctx)
	return err
}

// recall finds out what became of the item's earlier deliveries.
func (d *delivery) recall() error {
	meta, err := d.msg.Metadata()
	if err != nil {
		return err
	}
	d.last = meta.Sequence.Stream
	if meta.NumDelivered == 1 {
		return nil
	}
	m, err := d.look(d.running)
	if err != nil {
		return err
	}
	d.last = m.sequence
	if m.kind == kindAttempt {
		d.failed = m
	}
	unexplained := int(meta.NumDelivered) - 1 - d.failed.attempts - d.failed.returns
	d.suspect = unexplained >= suspectAfter
	return nil
}

// enter waits until the item may run, which for a suspect is when no other does.
func (d *delivery) enter() (leave func(), err error) {
	units := int64(1)
	if d.suspect {
		units = int64(d.prefetch)
	}
	if err := d.gate.Acquire(d.taking, units); err != nil {
		return nil, err
	}
	return func() { d.gate.Release(units) }, nil
}

// attemptAlone counts the attempt as failed beforehand, since a dead worker can count nothing.
func (d *delivery) attemptAlone() error {
	if err := suspectsTurn.Acquire(d.taking, 1); err != nil {
		return err
	}
	defer suspectsTurn.Release(1)
	if err := d.advance(d.failure(kindAttempt, errVanished)); err != nil {
		return err
	}
	counted := d.last
	err := d.attempt()
	if err == nil || errors.Is(err, errSettled) || d.last != counted {
		return err
	}
	// The item goes back with no outcome, through no fault of its own.
	before := d.failed
	before.kind = kindAttempt
	before.input = d.item.input
	return errors.Join(err, d.advance(before))
}

// attempt runs the item, and stores the outcome unless the item is not to blame for it.
func (d *delivery) attempt() error {
	input, err := d.unpack(d.ctx, d.at.batch, d.item)
	// An outage is not the item's fault, and may be over by the time that a failure is stored.
	if errors.Is(err, nats.ErrTimeout) {
		return err
	}
	if err == nil {
		var output []byte
		output, err = d.run(d.ctx, d.running, input)
		if err == nil {
			return d.succeed(output)
		}
	}
	if errors.Is(err, devices.ErrDeviceLost) || errors.Is(err, errQueueClosed) {
		d.fail(err)
	} else if fault := errors.Join(d.deviceFault(), d.connectionFault()); fault != nil {
		d.fail(fault)
	}
	// Only an item that ran alone is to blame for the loss of a device.
	if fault := d.fault(); d.suspect && errors.Is(fault, devices.ErrDeviceLost) {
		return d.charge(fault)
	}
	if d.ctx.Err() != nil {
		return context.Cause(d.ctx)
	}
	return d.charge(err)
}

// charge counts a failed attempt. The last one is the item's result.
func (d *delivery) charge(cause error) error {
	if isHopeless(cause) || d.failed.attempts+1 >= d.attempts {
		return d.advance(d.failure(kindResult, cause))
	}
	if err := d.advance(d.failure(kindAttempt, cause)); err != nil {
		return err
	}
	return errRetry
}

func (d *delivery) failure(kind string, cause error) message {
	return message{
		kind: kind, input: d.item.input, body: causeOf(cause, min(maxCause, d.maxBody)),
		failure: nameOfKind(cause), attempts: d.failed.attempts + 1, returns: d.failed.returns,
	}
}

func (d *delivery) succeed(output []byte) error {
	result := message{kind: kindResult, input: d.item.input, body: output}
	if len(output) <= d.maxBody {
		return d.advance(result)
	}
	// This keeps a late worker from making a bucket for a batch that has ended.
	if _, err := d.look(d.storing); err != nil {
		return err
	}
	err := d.pack(d.storing, d.at.batch, &result)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		// The batch has ended during the upload, unless somebody has deleted only its bucket.
		_, settled := d.look(d.storing)
		return cmp.Or(settled, err)
	}
	if err == nil {
		err = d.advance(result)
	}
	if errors.Is(err, errSettled) {
		if stored, err := d.look(d.storing); errors.Is(err, errSettled) && stored.object != result.object {
			d.discard(d.storing, d.at.batch, result.object)
		}
	}
	return err
}

// advance adds m to the slot, unless the item is settled.
func (d *delivery) advance(m message) error {
	for {
		sequence, err := d.write(d.storing, d.at, m, d.last)
		if err == nil {
			d.last = sequence
			return nil
		}
		if !errors.Is(err, errMoved) {
			return fmt.Errorf("storing the %s: %w", m.kind, err)
		}
		last, err := d.look(d.storing)
		if err != nil {
			return err
		}
		d.last = last.sequence
	}
}
