package levelzero

import (
	"time"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
)

// Intel's driver writes out what kernels have printed, and frees the patterns of
// fills, when a wait on their own list finds it idle. A wait on a later event,
// or on another list, does neither. So a stream makes those waits as well. A
// failure of one shows at the stream's next wait.

const (
	// settle covers the moment between a list's last event and its becoming idle.
	settle = uintptr(100 * time.Microsecond)
	// keptPatterns is how many patterns are not yet worth a call.
	keptPatterns = 64
)

func (s *stream) untidyLocked() bool {
	return s.dev.platform.listSync && (s.prints || s.patterns > keptPatterns)
}

// tidy is called when an event of s has passed.
func (s *stream) tidy() {
	if !s.mu.TryLock() {
		return // a command is being appended, and is waited for in its turn
	}
	defer s.mu.Unlock()
	s.tidyLocked(nil)
}

// tidyLocked waits on the lanes that run kernels. A wait has just found idle so, if that is not nil.
func (s *stream) tidyLocked(idle *lane) {
	if idle == &s.compute || s.untidyLocked() && s.settleLocked(&s.compute) {
		s.patterns = 0
	}
	if s.prints && idle != &s.cooperative {
		s.settleLocked(&s.cooperative)
	}
}

func (s *stream) settleLocked(l *lane) (idle bool) {
	var timeout uintptr = noWait
	if s.prints {
		timeout = settle
	}
	return l.list != 0 && s.dev.api.CallWith(&s.block, &ze.Fn.ListHostSynchronize, l.list, timeout) == ze.Success
}
