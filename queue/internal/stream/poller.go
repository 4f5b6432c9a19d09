package stream

import (
	"runtime"
	"sync"
	"time"
)

// poller is the goroutine that polls one device's streams for the waiters that
// have parked. It looks only at streams that may have news, and is parked itself
// while there are none.
type poller struct {
	kicked chan struct{}
	loop   sync.WaitGroup

	mu sync.Mutex // guards what follows
	// added holds the streams that the goroutine has yet to take.
	added            []*Stream
	started, stopped bool
}

// add has s polled at least once more.
func (p *poller) add(s *Stream) {
	if !s.progress.listed.Load() && !s.progress.listed.Swap(true) {
		p.mu.Lock()
		p.added = append(p.added, s)
		if !p.started && !p.stopped {
			p.started = true
			p.loop.Go(p.run)
		}
		p.mu.Unlock()
	}
	p.kick()
}

func (p *poller) kick() {
	select {
	case p.kicked <- struct{}{}:
	default:
	}
}

// take appends the added streams to streams.
func (p *poller) take(streams []*Stream) (_ []*Stream, stopped bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	streams = append(streams, p.added...)
	p.added = emptied(p.added)
	return streams, p.stopped
}

func (p *poller) stop() {
	p.mu.Lock()
	p.stopped = true
	p.mu.Unlock()
	p.kick()
	p.loop.Wait()
}

// The pause between rounds is an eighth of the time since anything happened,
// which bounds the delay that it adds to about as much.
const (
	// There is no pause at all for pollerSpin, or for urgentSpin while a stream of high priority is waited for.
	pollerSpin = 50 * time.Microsecond
	urgentSpin = 400 * time.Microsecond
	longestNap = 200 * time.Microsecond
	// Go's timers are no finer than slowPause, which is used from slowAfter on.
	slowPause = time.Millisecond
	slowAfter = 8 * slowPause
	// A wake-up can cost a tenth of slowPause, so a long wait has longer pauses.
	longestPause = 8 * slowPause
)

// round is one pass over the streams.
type round struct {
	now time.Duration
	// ask has the driver asked even where there is a counter, which says nothing of a lost device.
	ask bool
	// eventful reports that something happened, or is about to.
	eventful bool
	spinFor  time.Duration
	forecast *forecast
	// due is how soon the forecast expects progress on some stream.
	due time.Duration
	// maySpin reports that there is credit for following it, and roused that a waiter was told to.
	maySpin, roused bool
}

func (p *poller) run() {
	var streams []*Stream
	var lastEvent, lastAsked time.Duration
	var expectations forecast
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var stopped bool
		streams, stopped = p.take(streams)
		if stopped {
			return
		}
		r := round{now: Now(), spinFor: pollerSpin, forecast: &expectations, due: never}
		r.maySpin = expectations.maySpin(r.now)
		if r.now-lastAsked >= slowPause {
			r.ask = true
			lastAsked = r.now
		}
		streams = r.visitAll(streams)
		if r.eventful {
			lastEvent = r.now
		}
		quiet := r.now - lastEvent
		switch {
		case r.due == 0:
			runtime.Gosched()
			expectations.spend(Now() - r.now)
		case r.roused, quiet < r.spinFor && (len(streams) > 0 || r.eventful):
			runtime.Gosched()
		case len(streams) == 0:
			streams = emptied(streams)
			<-p.kicked
			lastEvent = Now()
		default:
			if kicked := p.pause(quiet, r.due-oversleep, timer); kicked {
				lastEvent = Now()
			}
		}
	}
}

// pause waits between two rounds, for at most limit, and reports whether the poller was kicked.
func (p *poller) pause(quiet, limit time.Duration, timer *time.Timer) bool {
	// A timer may run over by slowPause.
	if quiet < slowAfter || limit < 2*slowPause {
		select {
		case <-p.kicked:
			return true
		default:
			nap(min(quiet/8, longestNap, limit))
			return false
		}
	}
	timer.Reset(min(max(quiet/64, slowPause), longestPause, limit-slowPause))
	select {
	case <-p.kicked:
		return true
	case <-timer.C:
		return false
	}
}

// visitAll polls each stream, and returns those that need another round.
func (r *round) visitAll(streams []*Stream) []*Stream {
	kept := streams[:0]
	for _, s := range streams {
		keep := r.visit(s)
		if !keep {
			keep = r.visitLast(s)
		}
		if keep {
			kept = append(kept, s)
		}
	}
	clear(streams[len(kept):])
	return kept
}

// visitLast takes s off the list, and reports whether it has put it back. An
// add that found s still listed did nothing, so s is visited once more.
func (r *round) visitLast(s *Stream) bool {
	s.progress.listed.Store(false)
	if keep := r.visit(s); !keep {
		return false
	}
	addedAgain := s.progress.listed.Swap(true)
	return !addedAgain
}

// visit polls s, and reports whether nothing but another poll would tell of its progress.
func (r *round) visit(s *Stream) bool {
	if !s.isWatched() {
		r.expect(s)
		return false
	}
	before := s.Completed.Load()
	polled := s.poll(r.ask || s.mustAsk())
	starved := s.flushIfStarved(r.now)
	if starved || s.Completed.Load() != before {
		r.eventful = true
	}
	r.expect(s)
	if s.highPriority {
		r.spinFor = urgentSpin
	}
	switch {
	case !s.isWatched():
		return false
	case !polled || s.batch.open.Load():
		return true
	case s.dev.Traits.Notifies:
		return false
	}
	// A backlog calls Progress when it sends a command.
	return !s.backlog.waiting.Load() || s.Completed.Load() < s.sent.Load()
}
