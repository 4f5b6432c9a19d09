package queue

import "github.com/hoist-gpu/hoist/queue/internal/stream"

// pin is something that a job keeps from its first use until the job has ended.
type pin interface {
	// unpin must not block. Its caller may be polling a stream, and does not hold the queue's mutex.
	unpin()
}

// keyedPin is a pin, and what the job asked for when it got it.
type keyedPin struct {
	key any
	pin pin
}

// pinned returns the job's pin for key, which acquire makes at the first call. acquire must not block.
func (j *Job) pinned(key any, acquire func() (pin, error)) (pin, error) {
	parts := j.lockParts()
	defer parts.mu.Unlock()
	for _, known := range parts.pins {
		if known.key == key {
			return known.pin, nil
		}
	}
	if parts.sealed {
		return nil, stream.ErrLeaseEnded
	}
	p, err := acquire()
	if err == nil {
		parts.pins = append(parts.pins, keyedPin{key, p})
	}
	return p, err
}

// unpinAll lets go of what a job that has ended was keeping.
func (parts *jobParts) unpinAll() {
	// Nothing is added once the job is sealed.
	if len(parts.pins) == 0 {
		return
	}
	parts.mu.Lock()
	pins := parts.pins
	parts.pins = nil
	parts.mu.Unlock()
	for _, p := range pins {
		p.pin.unpin()
	}
}
