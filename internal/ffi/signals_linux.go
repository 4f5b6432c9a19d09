//go:build amd64 || arm64

package ffi

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's struct, which is not the C library's.
type sigaction struct {
	handler, flags, restorer, mask uint64
}

const saOnStack = 0x08000000

// signalMu keeps a repair from writing back a handler that a guarded call has
// replaced since it was read.
var signalMu sync.Mutex

// GuardSignals runs f, which may make a driver install a fault handler, and
// then moves that handler to the signal stack. Go makes any nil dereference
// fatal if the handler runs elsewhere. The handler stays, because shared
// memory needs it; it passes on the faults that are not its own.
func GuardSignals(f func()) {
	signalMu.Lock()
	defer signalMu.Unlock()
	defer moveHandlersLocked()
	f()
}

func moveHandlersLocked() {
	for _, signal := range []unix.Signal{unix.SIGSEGV, unix.SIGBUS} {
		var action sigaction
		// The kernel reads and writes action only during each call.
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
		if errno == 0 && action.flags&saOnStack == 0 {
			action.flags |= saOnStack
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
		}
	}
}
