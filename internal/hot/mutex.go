// Package hot helps paths on which several processors pass state to one another.
package hot

import (
	"runtime"
	"sync"
	"time"
)

// Mutex is a mutex for sections of well under a microsecond that many
// processors want. Parking and waking a goroutine costs ten times that, and
// sync.Mutex parks after a few hundred nanoseconds, so this one tries for longer.
type Mutex struct{ sync.Mutex }

// tries lasts some tens of microseconds. On few processors, the holder may need this one.
var tries = min(runtime.NumCPU()-1, 4) * 256

// Lock locks m.
func (m *Mutex) Lock() {
	if !m.TryLock() {
		m.lockSlowly()
	}
}

func (m *Mutex) lockSlowly() {
	for range tries {
		// Reading the clock is a pause that leaves the mutex's cache line alone.
		if _ = time.Since(start); m.TryLock() {
			return
		}
	}
	m.Mutex.Lock()
}

var start = time.Now()
