package device

import (
	"sync"
	"time"
)

// reaper puts off frees on a device where one waits for every running kernel
// and holds up other threads meanwhile. They run once the device is idle, or
// after reapWithin on one that never is.
type reaper struct {
	running sync.Mutex // held while frees run, so that Reap waits for them

	mu      sync.Mutex // guards what follows
	frees   []func() error
	since   time.Time
	timer   *time.Timer
	stopped bool
}

const (
	reapEvery  = 5 * time.Millisecond
	reapWithin = time.Second
)

// Dispose runs free, at once if that stalls nothing.
func (d *Device) Dispose(free func() error) {
	r := &d.reaper
	r.mu.Lock()
	now := r.stopped || !d.Traits.FreeStalls
	if !now {
		if r.frees = append(r.frees, free); len(r.frees) == 1 {
			r.since, r.timer = time.Now(), time.AfterFunc(reapEvery, d.reapIfIdle)
		}
	}
	r.mu.Unlock()
	if now {
		d.Freed(free())
	}
}

func (d *Device) reapIfIdle() {
	r := &d.reaper
	idle := d.Poll()
	r.mu.Lock()
	later := len(r.frees) > 0 && !idle && time.Since(r.since) < reapWithin
	if later {
		r.timer.Reset(reapEvery)
	}
	r.mu.Unlock()
	if !later {
		d.Reap()
	}
}

// Reap runs what Dispose has put off.
func (d *Device) Reap() {
	r := &d.reaper
	r.running.Lock()
	defer r.running.Unlock()
	r.mu.Lock()
	frees := r.frees
	if r.frees = nil; r.timer != nil {
		r.timer.Stop()
	}
	r.mu.Unlock()
	for _, free := range frees {
		d.Freed(free())
	}
}

func (r *reaper) stop(d *Device) {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	d.Reap()
}
