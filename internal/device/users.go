package device

import (
	"maps"
	"slices"
	"sync"
)

// User is something, such as a job queue, whose work must end before an
// engine's devices refuse more.
type User interface {
	// Stop refuses new work, and reports whether none is left.
	Stop() bool
	// Abort cancels what is left after Stop.
	Abort()
	// Ended is closed once it has stopped, and uses the devices no more.
	Ended() <-chan struct{}
}

// Users is the set of an engine's users.
type Users struct {
	mu     sync.Mutex // guards what follows
	set    map[User]struct{}
	closed bool
}

// Add reports false after Close.
func (s *Users) Add(u User) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if s.set == nil {
		s.set = map[User]struct{}{}
	}
	s.set[u] = struct{}{}
	return true
}

// Remove undoes Add.
func (s *Users) Remove(u User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.set, u)
}

// Close refuses new users, and returns those that there are.
func (s *Users) Close() []User {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return slices.Collect(maps.Keys(s.set))
}
