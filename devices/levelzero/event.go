package levelzero

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

const poolSize = 64

// eventPools hands out the places in a device's event pools.
type eventPools struct {
	mu    sync.Mutex // guards what follows, and creating or destroying an event
	pools []*eventPool
	free  []place
}

type eventPool struct {
	handle uintptr
	stamps driver.Ptr // a timestamp for each place, once any is timed
}

type place struct {
	pool  *eventPool
	index int
}

type event struct {
	dev    *device
	handle uintptr
	place  place
	stamp  driver.Ptr // zero unless the event is timed
	recording

	// mu is held for each call that takes the handle once streams may wait for it.
	// Intel's driver rewrites a plain event of an in-order list when it first finds
	// it passed, with no lock against a wait that another thread is appending.
	mu     sync.Mutex
	waiter waiter
}

// recording is the place in a stream that an event marks. It is zero for a handover.
type recording struct {
	stream *stream
	seq    uint64
	// tidies reports that the stream has work to do once the event has passed.
	tidies bool
}

func (d *device) NewEvent(timed bool) (driver.Event, error) {
	e, err := d.newEvent(timed)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (d *device) newEvent(timed bool) (*event, error) {
	if err := d.acquire(); err != nil {
		return nil, err
	}
	p := &d.events
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) == 0 {
		if err := p.growLocked(d); err != nil {
			return nil, err
		}
	}
	e := &event{dev: d, place: p.free[len(p.free)-1]}
	pool := e.place.pool
	if timed {
		if pool.stamps.Host == nil {
			stamps, err := d.Alloc(driver.PinnedMemory, 8*poolSize)
			if err != nil {
				return nil, err
			}
			pool.stamps = stamps
		}
		e.stamp = pool.stamps.Add(8 * e.place.index)
	}
	desc := ze.EventDesc{Header: ze.Header{Type: ze.TypeEventDesc}, Index: uint32(e.place.index), Signal: ze.ScopeHost, Wait: ze.ScopeDevice}
	if err := d.api.Do(&ze.Fn.EventCreate, pool.handle, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return nil, err
	}
	p.free = p.free[:len(p.free)-1]
	return e, nil
}

func (p *eventPools) growLocked(d *device) error {
	pool := new(eventPool)
	desc := ze.EventPoolDesc{Header: ze.Header{Type: ze.TypeEventPoolDesc}, Flags: ze.PoolHostVisible, Count: poolSize}
	var pins ffi.Pins
	defer pins.Unpin()
	if d.counterEvents {
		// Only the lanes of streams signal events, never a graph's list.
		desc.Next = ffi.Pin(&pins, &ze.CounterPoolDesc{Header: ze.Header{Type: ze.TypeCounterPoolDesc}, Flags: ze.CounterImmediate})
	}
	if err := d.api.Do(&ze.Fn.EventPoolCreate, d.context, uintptr(unsafe.Pointer(&desc)),
		1, uintptr(unsafe.Pointer(&d.handle)), uintptr(unsafe.Pointer(&pool.handle))); err != nil {
		return err
	}
	p.pools = append(p.pools, pool)
	for i := range poolSize {
		p.free = append(p.free, place{pool, poolSize - 1 - i})
	}
	return nil
}

func (p *eventPools) close(d *device) (err error) {
	for _, pool := range p.pools {
		err = errors.Join(err, d.api.Do(&ze.Fn.EventPoolDestroy, pool.handle))
		if pool.stamps.Host != nil {
			err = errors.Join(err, d.Free(driver.PinnedMemory, pool.stamps, 8*poolSize))
		}
	}
	return err
}

// await polls with a query where it can. From release 26.01, a wait on a passed
// event of an in-order list goes on to wait for all that the engine was given,
// whatever its timeout. Older drivers keep the wait, since in capture mode
// nothing else makes an event pass.
func (e *event) await(timeout uintptr) (bool, error) {
	proc, args := &ze.Fn.EventHostSynchronize, []uintptr{e.handle, timeout}
	if timeout == noWait && e.dev.platform.inOrder {
		proc, args = &ze.Fn.EventQueryStatus, args[:1]
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	done, err := e.waiter.await(e.dev, proc, args...)
	if done && e.stream != nil {
		e.stream.reach(e.seq)
	}
	return done, err
}

func (e *event) Done() (bool, error) {
	done, err := e.await(noWait)
	if done && e.tidies {
		e.tidies = false
		e.stream.tidy()
	}
	return done, err
}

func (e *event) Time() (time.Duration, error) {
	return e.dev.clock.unwrap(atomic.LoadUint64((*uint64)(e.stamp.Host)), time.Now()), nil
}

func (e *event) Reset() error {
	e.waiter.checkAt = 0
	e.recording = recording{}
	if e.dev.counterEvents {
		return nil
	}
	return e.dev.api.CallWith(&e.waiter.block, &ze.Fn.EventHostReset, e.handle).Err(&ze.Fn.EventHostReset)
}

func (e *event) Close() error {
	p := &e.dev.events
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := e.dev.api.Do(&ze.Fn.EventDestroy, e.handle); err != nil {
		return err
	}
	p.free = append(p.free, e.place)
	return nil
}

// clock turns the device's timestamps, which wrap every few minutes, into times.
type clock struct {
	tick float64 // in nanoseconds
	bits uint32

	mu    sync.Mutex // guards the last reading, and when it was made
	ticks int64
	when  time.Time
}

// unwrap adds to raw the number of wraps that best fits the host's clock.
func (c *clock) unwrap(raw uint64, now time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.when.IsZero() {
		c.when = now
		c.ticks = int64(raw)
	}
	expected := c.ticks + int64(float64(now.Sub(c.when))/c.tick)
	// Extending the sign of the valid bits gives the shorter way round.
	unused := 64 - min(64, max(c.bits, 1))
	c.ticks, c.when = expected+(int64(raw)-expected)<<unused>>unused, now
	return time.Duration(float64(c.ticks) * c.tick)
}
