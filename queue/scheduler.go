package queue

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hoist-gpu/hoist/internal/device"
)

// scheduler polls one device's streams for as long as something waits for
// them. At other times its goroutine is parked.
type scheduler struct {
	dev    *device.Device
	events eventPool
	clock  deviceClock
	mover  mover
	kicked chan struct{}
	loop   sync.WaitGroup

	mu               sync.Mutex // guards what follows, and storing stream.watched
	watching         []*stream
	started, stopped bool
}

func schedulerOf(d *device.Device) *scheduler {
	return device.PartOf(d, device.StreamsPart, func(d *device.Device) *scheduler {
		return &scheduler{dev: d, events: eventPool{dev: d}, kicked: make(chan struct{}, 1)}
	})
}

// watch has s polled until the command that is wanted of it has finished.
func (sc *scheduler) watch(s *stream) {
	sc.mu.Lock()
	if !s.watched.Swap(true) {
		sc.watching = append(sc.watching, s)
	}
	if !sc.started && !sc.stopped {
		sc.started = true
		sc.loop.Go(sc.run)
	}
	sc.mu.Unlock()
	sc.kick()
}

func (sc *scheduler) kick() {
	select {
	case sc.kicked <- struct{}{}:
	default:
	}
}

// The pause between polls is an eighth of the time since anything happened,
// which bounds the delay that it adds to about as much.
const (
	schedulerSpin = 50 * time.Microsecond
	longestNap    = 200 * time.Microsecond
	// Go's timers are no finer than slowPause, which is used from slowAfter on.
	slowPause = time.Millisecond
	slowAfter = 8 * slowPause
	// A wake-up can cost a tenth of slowPause, so a long wait has longer ones.
	longestPause = 8 * slowPause
)

func (sc *scheduler) run() {
	var streams []*stream
	var eventful, asked time.Time
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var stopped bool
		if streams, stopped = sc.prune(streams); stopped {
			return
		}
		now := time.Now()
		// A counter says nothing of a lost device, so the driver is asked now and then.
		ask := now.Sub(asked) >= slowPause
		if ask {
			asked = now
		}
		again := len(streams) > 0 && !sc.dev.Traits.Notifies
		for _, s := range streams {
			before := s.Completed.Load()
			if !s.poll(ask || s.asks()) {
				again = true
			}
			if s.flushIfStarved(now.Sub(epoch)) || s.Completed.Load() != before {
				eventful, again = now, true
			}
		}
		switch quiet := now.Sub(eventful); {
		case !again:
			<-sc.kicked
			eventful = time.Now()
		case quiet < schedulerSpin:
			runtime.Gosched()
		case quiet < slowAfter:
			select {
			case <-sc.kicked:
				eventful = time.Now()
			default:
				nap(min(quiet/8, longestNap))
			}
		default:
			timer.Reset(min(max(quiet/64, slowPause), longestPause))
			select {
			case <-sc.kicked:
				eventful = time.Now()
			case <-timer.C:
			}
		}
	}
}

// prune stops watching what nobody waits for, and copies the rest over into.
func (sc *scheduler) prune(into []*stream) (streams []*stream, stopped bool) {
	clear(into)
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.watching = slices.DeleteFunc(sc.watching, func(s *stream) bool {
		done := s.Completed.Load() >= s.wanted.Load()
		if done {
			s.watched.Store(false)
		}
		return done
	})
	return append(into[:0], sc.watching...), sc.stopped
}

// Close follows the end of every stream.
func (sc *scheduler) Close() error {
	sc.mu.Lock()
	sc.stopped = true
	sc.mu.Unlock()
	sc.kick()
	sc.loop.Wait()
	return sc.events.close()
}
