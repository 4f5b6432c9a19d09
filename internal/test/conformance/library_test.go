package conformance_test

import (
	"sync"

	"github.com/hoist-gpu/hoist/internal/test/otherlib"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// nativeCopy has the library copy src to dst, on s.
func nativeCopy(s *queue.Stream, dst, src memory.Buffer[uint32]) error {
	return s.Native(func(h queue.Handles) error { return otherlib.Copy(h, h.Addresses[0], h.Addresses[1], 4*src.Len()) }, dst, src)
}

// foreign is memory that the library has allocated.
type foreign struct {
	addr uintptr
	// free may be called again. freed is closed by the first call.
	free  func()
	freed chan struct{}
}

// foreignAlloc has the library allocate. The memory is freed before the engine closes, if not earlier.
func (r *rig) foreignAlloc(size int) *foreign {
	r.Helper()
	needGPU(r.T)
	m := &foreign{freed: make(chan struct{})}
	var handles queue.Handles
	r.ok(r.s.Native(func(h queue.Handles) (err error) {
		handles = h
		m.addr, err = otherlib.Alloc(h, size)
		return err
	}))
	r.sync()
	m.free = sync.OnceFunc(func() {
		defer close(m.freed)
		if err := otherlib.Free(handles, m.addr); err != nil {
			r.Errorf("freeing the library's memory: %v", err)
		}
	})
	r.Cleanup(m.free)
	return m
}
