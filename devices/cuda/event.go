package cuda

import (
	"sync"
	"time"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

type event struct {
	dev    *device
	handle uintptr
	block  ffi.Block
	// anchor reports that the clock has taken handle, which Reset must replace.
	anchor *anchor
}

func (d *device) NewEvent(timed bool) (driver.Event, error) {
	if _, err := d.context(); err != nil {
		return nil, err
	}
	e := &event{dev: d}
	if err := e.create(timed); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *event) create(timed bool) error {
	flags := uintptr(cu.EventDisableTiming)
	if timed {
		flags = 0
	}
	return e.dev.api.Do(&cu.Fn.EventCreate, uintptr(unsafe.Pointer(&e.handle)), flags)
}

func (e *event) Done() (bool, error) { return e.dev.query(&e.block, &cu.Fn.EventQuery, e.handle) }

// Reset has nothing to clear, since recording overwrites an event.
func (e *event) Reset() error {
	if e.anchor == nil {
		return nil
	}
	if err := e.Close(); err != nil {
		return err
	}
	return e.create(true)
}

func (e *event) Close() error {
	handle, anchor := e.handle, e.anchor
	e.handle, e.anchor = 0, nil
	if anchor != nil {
		e.dev.clock.mu.Lock()
		defer e.dev.clock.mu.Unlock()
		return anchor.dropLocked(e.dev)
	}
	if handle == 0 {
		return nil
	}
	return e.dev.api.Do(&cu.Fn.EventDestroy, handle)
}

// clock turns the driver's differences between events into times. Those are
// float32 milliseconds, which lose precision as they grow, so each event is
// measured from a recent one.
type clock struct {
	mu     sync.Mutex // guards anchor, and every anchor's owners
	anchor *anchor
}

// anchor is a passed event whose time is known. The clock and the event that
// it came from both own it, since streams may still be told to wait for that.
type anchor struct {
	handle uintptr
	at     time.Duration
	owners int
}

func (a *anchor) dropLocked(d *device) error {
	if a.owners--; a.owners > 0 {
		return nil
	}
	return d.api.Do(&cu.Fn.EventDestroy, a.handle)
}

func (e *event) Time() (time.Duration, error) {
	c := &e.dev.clock
	c.mu.Lock()
	defer c.mu.Unlock()
	var at time.Duration
	if c.anchor != nil {
		proc := &cu.Fn.EventElapsedTime
		if !proc.Present() {
			proc = &cu.Fn.EventElapsedTimeOld
		}
		var ms float32
		if err := e.dev.api.Do(proc, uintptr(unsafe.Pointer(&ms)), c.anchor.handle, e.handle); err != nil {
			return 0, err
		}
		at = c.anchor.at + time.Duration(float64(ms)*float64(time.Millisecond))
		if at-c.anchor.at < time.Second {
			return at, nil
		}
	}
	err := c.close(e.dev)
	e.anchor = &anchor{handle: e.handle, at: at, owners: 2}
	c.anchor = e.anchor
	return at, err
}

// close gives up the anchor. The caller holds c.mu, or is the last user.
func (c *clock) close(d *device) error {
	if c.anchor == nil {
		return nil
	}
	return c.anchor.dropLocked(d)
}
