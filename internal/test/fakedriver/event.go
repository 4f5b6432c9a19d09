package fakedriver

import (
	"time"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// epoch is when every GPU's clock started.
var epoch = time.Now()

type event struct {
	handle
	timed bool
	using exclusive
	// Reset clears these.
	recorded, passed, timeRead bool
	at                         time.Duration
}

func (d *device) NewEvent(timed bool) (driver.Event, error) {
	e := &event{timed: timed}
	err := d.call(NewEvent, func() error {
		e.handle = d.newHandleLocked("event")
		return nil
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (s stream) Record(native driver.Event) error {
	e := native.(*event)
	return s.submit(Record, func() error {
		if e.recorded {
			return s.dev.refuseLocked(Record, "the event has not been reset")
		}
		if err := s.pushEventLocked(Record, opRecord, e); err != nil {
			return err
		}
		e.recorded = true
		return nil
	})
}

func (s stream) Wait(native driver.Event) error {
	e := native.(*event)
	return s.submit(Wait, func() error {
		if !e.recorded {
			return s.dev.refuseLocked(Wait, "the event has not been recorded")
		}
		return s.pushEventLocked(Wait, opWait, e)
	})
}

func (s stream) pushEventLocked(call Call, op op, e *event) error {
	if err := e.checkLocked(s.dev, call); err != nil {
		return err
	}
	c := s.pushLocked(op)
	c.event = e
	e.unfinished++
	return nil
}

func (e *event) Done() (bool, error) {
	e.using.enter(e.dev, "an event")
	defer e.using.leave()
	done := false
	err := e.dev.call(QueryEvent, func() error {
		if !e.recorded {
			return e.dev.refuseLocked(QueryEvent, "the event has not been recorded")
		}
		done = e.passed
		return e.checkLocked(e.dev, QueryEvent)
	})
	return done, err
}

func (e *event) Time() (time.Duration, error) {
	e.using.enter(e.dev, "an event")
	defer e.using.leave()
	var at time.Duration
	err := e.dev.call(EventTime, func() error {
		if !e.timed || !e.passed || e.timeRead {
			return e.dev.refuseLocked(EventTime, "the event is not timed, is not passed, or has been read")
		}
		e.timeRead = true
		at = e.at
		return e.checkLocked(e.dev, EventTime)
	})
	return at, err
}

// Reset is not a call that can be counted or fail, since CUDA makes none for it.
func (e *event) Reset() error {
	e.using.enter(e.dev, "an event")
	defer e.using.leave()
	g := e.dev.gpu
	g.driver.mu.Lock()
	defer g.driver.mu.Unlock()
	if e.closed || e.unfinished > 0 && g.loss == nil {
		return e.dev.refuseLocked("Reset", "the event is closed, or a stream has yet to pass it")
	}
	e.recorded = false
	e.passed = false
	e.timeRead = false
	return nil
}

func (e *event) Close() error {
	e.using.enter(e.dev, "an event")
	defer e.using.leave()
	return e.dev.closingCall(CloseEvent, e.closeLocked)
}
