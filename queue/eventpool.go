package queue

import (
	"errors"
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

	mu   sync.Mutex // guards idle
	idle map[bool][]*nativeEvent
}

// nativeEvent is reused once its stream has passed it, and so has every stream
// that was told to wait for it.
type nativeEvent struct {
	driver.Event
	pool  *eventPool
	timed bool
	users atomic.Int32
}

// take returns an event for release.
func (p *eventPool) take(timed bool) (*nativeEvent, error) {
	var e *nativeEvent
	p.mu.Lock()
	if idle := p.idle[timed]; len(idle) > 0 {
		e, p.idle[timed] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	p.mu.Unlock()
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

func (e *nativeEvent) release() {
	if e.users.Add(-1) > 0 {
		return
	}
	p := e.pool
	keep := p.dev.Lost() == nil && p.dev.Check(e.Reset()) == nil
	p.mu.Lock()
	// A lost device may hold on to an event for as long as any list names it.
	if keep = keep && len(p.idle[e.timed]) < maxIdleEvents || p.dev.Lost() != nil; keep {
		if p.idle == nil {
			p.idle = map[bool][]*nativeEvent{}
		}
		p.idle[e.timed] = append(p.idle[e.timed], e)
	}
	p.mu.Unlock()
	if !keep {
		p.dev.Freed(e.Close())
	}
}

func (p *eventPool) close() (err error) {
	for _, idle := range p.idle {
		for _, e := range idle {
			err = errors.Join(err, e.Close())
		}
	}
	return err
}
