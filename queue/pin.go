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
	m := &j.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, known := range m.pins {
		if known.key == key {
			return known.pin, nil
		}
	}
	if m.sealed {
		return nil, stream.ErrLeaseEnded
	}
	p, err := acquire()
	if err == nil {
		m.pins = append(m.pins, keyedPin{key, p})
	}
	return p, err
}

// unpinAll lets go of what a job that has ended was keeping.
func (m *jobMemory) unpinAll() {
	m.mu.Lock()
	pins := m.pins
	m.pins = nil
	m.mu.Unlock()
	for _, p := range pins {
		p.pin.unpin()
	}
}
