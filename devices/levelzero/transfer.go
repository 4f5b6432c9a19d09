package levelzero

import (
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

const (
	// maxPattern is the longest pattern for which Intel's driver needs no allocation of its own.
	maxPattern = 64
	// maxFill bounds one fill. Intel's driver computes the offsets within it in 32 bits.
	maxFill = 1 << 30
)

func (s *stream) Copy(dst, src driver.Ptr, n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Within its own memory, a device's compute engines are the faster.
	to := &s.compute
	crosses := (dst.Host == nil) != (src.Host == nil)
	followsCopy := s.current == &s.copier && !s.seenIdleLocked()
	if crosses && (followsCopy || s.dev.wantsCopyEngine(n)) {
		to = &s.copier
	}
	if err := s.enterLocked(to); err != nil {
		return err
	}
	// Intel's driver makes a small copy to or from a discrete GPU on the calling
	// thread, after it has waited for the list. It stops once the list has waited
	// for an event. A list that is not in order has had a barrier, which does the same.
	if crosses && !to.hasWaited && s.dev.platform.inOrder && s.dev.info.Type == devices.Discrete {
		if err := s.handOverLocked(to); err != nil {
			return err
		}
	}
	return s.appendLocked(&ze.Fn.AppendMemoryCopy, to.list, dst.Addr, src.Addr, uintptr(n), 0, 0, 0)
}

// wantsCopyEngine reports whether n bytes between the host and the device are worth a change of lanes.
func (d *device) wantsCopyEngine(n int) bool {
	from := d.platform.config.CopyEngineMin
	return from >= 0 && n >= from && d.copy.Queues > 0
}

func (s *stream) Fill(dst driver.Ptr, pattern []byte, n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.enterLocked(&s.compute); err != nil {
		return err
	}
	s.patterns++
	return s.fillLocked(s.compute.list, dst, pattern, n)
}

// fillLocked appends to the compute lane's list, or to a graph's.
func (s *stream) fillLocked(list uintptr, dst driver.Ptr, pattern []byte, n int) error {
	s.args.Set(pattern, 0)
	for done := 0; done < n; done += maxFill {
		size := min(n-done, maxFill)
		err := s.appendToLocked(&ze.Fn.AppendMemoryFill, list, dst.Addr+uintptr(done), s.args.Addr, uintptr(len(pattern)), uintptr(size), 0, 0, 0)
		if err != nil {
			return err
		}
	}
	return nil
}

// appendToLocked is appendLocked, except that the list may be a graph's.
func (s *stream) appendToLocked(p *ffi.Proc, args ...uintptr) error {
	if args[0] != s.current.list {
		return s.doLocked(p, args...)
	}
	return s.appendLocked(p, args...)
}

func (s *stream) Prefetch(p driver.Ptr, n int) error {
	if !s.dev.platform.config.SharedMigration {
		return nil // The memory stays on the host.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.enterLocked(&s.compute); err != nil {
		return err
	}
	return s.appendLocked(&ze.Fn.AppendMemoryPrefetch, s.compute.list, p.Addr, uintptr(n))
}
