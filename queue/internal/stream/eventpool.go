package stream

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// maxIdleEvents bounds each of a device's two lists of unused events.
const maxIdleEvents = 2 * window

// eventPool reuses a device's native events.
type eventPool struct {
	dev *device.Device

	mu           sync.Mutex // guards what follows
	plain, timed []*nativeEvent
}

// nativeEvent is reused once its stream has passed it, and so has every stream
// that was told to wait for it.
type nativeEvent struct {
	driver.Event
	pool  *eventPool
	timed bool
	users atomic.Int32
}

func (p *eventPool) idleLocked(timed bool) *[]*nativeEvent {
	if timed {
		return &p.timed
	}
	return &p.plain
}

// take returns an event, which the caller must release.
func (p *eventPool) take(timed bool) (*nativeEvent, error) {
	e := p.takeIdle(timed)
	if e == nil {
		native, err := p.dev.Driver.NewEvent(timed)
		if err != nil {
			return nil, err
		}
		e = &nativeEvent{Event: native, pool: p, timed: timed}
	}
	e.users.Store(1)
	return e, nil
}

func (p *eventPool) takeIdle(timed bool) *nativeEvent {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idleLocked(timed)
	last := len(*idle) - 1
	if last < 0 {
		return nil
	}
	e := (*idle)[last]
	*idle = (*idle)[:last]
	return e
}

func (e *nativeEvent) release() {
	if e.users.Add(-1) > 0 {
		return
	}
	dev := e.pool.dev
	reusable := dev.Lost() == nil && dev.Check(e.Reset()) == nil
	if !e.pool.keep(e, reusable) {
		dev.Freed(e.Close())
	}
}

// keep reports whether the pool has taken e back.
func (p *eventPool) keep(e *nativeEvent, reusable bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idleLocked(e.timed)
	// A lost device may hold on to an event for as long as any list names it, so it keeps them all.
	if p.dev.Lost() == nil && (!reusable || len(*idle) >= maxIdleEvents) {
		return false
	}
	*idle = append(*idle, e)
	return true
}

func (p *eventPool) close() (err error) {
	for _, e := range slices.Concat(p.plain, p.timed) {
		err = errors.Join(err, e.Close())
	}
	return err
}
