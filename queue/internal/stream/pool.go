package stream

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/internal/list"
)

// Pool lends the streams of one device, all of one priority. A borrower has a
// stream to itself while it enqueues. The next borrower's commands may then queue
// behind its unfinished ones.
//
// The pool spreads its leases over a number of regular streams. When none of
// those is available it makes extra ones, which share the regular ones' hardware
// queues. However many borrowers there are, the pool thus leaves the device's
// other queues free.
type Pool struct {
	dev    *device.Device
	shared *shared
	opts   PoolOptions

	mu hot.Mutex // guards what follows, and each pooled stream's node
	// added is signalled when an attempt to make a stream has ended.
	added sync.Cond
	// started counts the regular streams, with those that are being made. regulars has those that exist.
	started  int
	regulars []*pooled
	// extra counts the extra streams that are open, and made all that there have been.
	extra, made int
	// available holds the streams that can be lent, with the last to come back at its end.
	available list.List[pooled]
}

// PoolOptions shape a Pool.
type PoolOptions struct {
	// Streams is the number of regular streams.
	Streams      int
	HighPriority bool
	// Finished gets the leases of one stream whose commands have finished. It must
	// not block, enqueue commands or keep the slice.
	Finished func([]*Lease)
	// Clock times lone leases.
	Clock func() time.Duration
}

// pooled is one of a pool's streams.
type pooled struct {
	pool   *Pool
	stream *Stream
	node   list.Node[pooled]
	extra  bool
	// leases counts those that have been taken and have not finished.
	leases atomic.Int32
	// load does the same for all the streams on its hardware queue.
	load *atomic.Int32
}

const (
	// maxCompared bounds the streams that one borrower chooses among.
	maxCompared = 32
	// maxIdleExtra is how many extra streams are kept after a burst of more.
	maxIdleExtra = 64
)

// NewPool returns a pool that has no streams yet.
func NewPool(d *device.Device, opts PoolOptions) *Pool {
	p := &Pool{dev: d, shared: sharedOf(d), opts: opts}
	p.added.L = &p.mu
	return p
}

// take returns the stream with the least work ahead. For a borrower that merges,
// it prefers one where other leases have gathered.
func (p *Pool) take(merges bool) (*pooled, error) {
	p.mu.Lock()
	m, ideal := p.chooseLocked(merges)
	if m == nil || !ideal && p.started < p.opts.Streams {
		return p.addAndUnlock()
	}
	p.available.Remove(&m.node)
	m.enter()
	p.mu.Unlock()
	return m, nil
}

// chooseLocked returns the best available stream, and reports whether a new one would be no better.
func (p *Pool) chooseLocked(merges bool) (best *pooled, ideal bool) {
	// The stream that came back first is the likeliest to have gone idle.
	best = p.available.Front()
	if best == nil {
		return nil, false
	}
	least := best.load.Load() + 1
	m := p.available.Back()
	for range min(p.available.Len(), maxCompared) {
		if merges && m.stream.batch.open.Load() {
			return m, true
		}
		if load := m.load.Load(); load < least {
			best = m
			least = load
		}
		m = m.node.Prev()
	}
	return best, best.load.Load() == 0
}

// addAndUnlock makes a stream for the caller. That may take long, so the mutex is not held.
func (p *Pool) addAndUnlock() (*pooled, error) {
	// An extra stream needs a regular one whose queue it can share.
	for p.started >= p.opts.Streams && len(p.regulars) == 0 {
		p.added.Wait()
	}
	m := &pooled{pool: p, extra: p.started >= p.opts.Streams, load: new(atomic.Int32)}
	opts := driver.StreamOptions{HighPriority: p.opts.HighPriority}
	count := &p.started
	if m.extra {
		count = &p.extra
	}
	*count++
	if m.extra && p.dev.Traits.Queues > 0 {
		regular := p.regulars[p.made%len(p.regulars)]
		p.made++
		opts.SameQueueAs = regular.stream.native
		m.load = regular.load
	}
	p.mu.Unlock()

	s, err := newStream(p.dev, opts, nil)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.added.Broadcast()
	if err != nil {
		*count--
		return nil, err
	}
	m.stream = s
	m.enter()
	if !m.extra {
		p.regulars = append(p.regulars, m)
	}
	return m, nil
}

func (m *pooled) enter() {
	m.leases.Add(1)
	m.load.Add(1)
}

// putBack makes m available to the next borrower.
func (p *Pool) putBack(m *pooled) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.available.PushBack(m, &m.node)
}

// leave counts n leases of m as finished, and closes an extra stream that is one too many.
func (p *Pool) leave(m *pooled, n int32) {
	m.load.Add(-n)
	idle := m.leases.Add(-n) == 0
	if !idle || !m.extra {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.extra > maxIdleExtra && m.node.Listed() && m.leases.Load() == 0 {
		p.available.Remove(&m.node)
		p.extra--
		// The caller may be polling the stream, and then cannot lock it.
		p.dev.Go(m.stream.Shut)
	}
}

// finish takes leases of one stream.
func (p *Pool) finish(leases []*Lease) {
	for _, l := range leases {
		if l.keepsStream {
			p.putBack(l.pooled)
		}
		if l.loneRun.sent != 0 {
			p.shared.loneTimes.note(l.loneRun, p.opts.Clock()-l.loneRun.sent)
		}
	}
	p.leave(leases[0].pooled, int32(len(leases)))
	p.opts.Finished(leases)
}

// Close closes the streams. Every lease has finished.
func (p *Pool) Close() {
	p.mu.Lock()
	var streams []*Stream
	for m := range p.available.All {
		streams = append(streams, m.stream)
		p.available.Remove(&m.node)
	}
	p.regulars = nil
	p.mu.Unlock()
	for _, s := range streams {
		s.Shut()
	}
}

// Keeper keeps a stream from one lease for the next, which spares a series of them the pool's
// mutex. One goroutine uses it at a time. The zero Keeper holds no stream.
type Keeper struct{ held *pooled }

// Release gives the stream back to its pool.
func (k *Keeper) Release() {
	if m := k.held; m != nil {
		k.held = nil
		m.pool.putBack(m)
		m.pool.leave(m, 1)
	}
}

// take returns a stream of p for a new lease.
func (k *Keeper) take(p *Pool, merges bool) (*pooled, error) {
	if m := k.held; m != nil && m.pool == p {
		k.held = nil
		return m, nil
	}
	k.Release()
	return p.take(merges)
}
