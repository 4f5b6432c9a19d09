//go:build amd64 || arm64

package ffi

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's struct, which is not the C library's.
type sigaction struct {
	handler, flags, restorer, mask uint64
}

const saOnStack = 0x08000000

var faultSignals = [...]unix.Signal{unix.SIGSEGV, unix.SIGBUS}

// faults is the process's state for each of faultSignals.
var faults struct {
	mu sync.Mutex // is held during a guarded call, and guards what follows
	// removed has the handler that GuardSignals took out, or else zeros.
	removed [len(faultSignals)]sigaction
}

// guardEvery is how often GuardSignals looks at the handlers while a driver starts.
const guardEvery = time.Millisecond

// GuardSignals runs f, and takes out any fault handler that a driver installs
// meanwhile. Intel's handler is needed only for memory that migrates, and while it
// is in place, a nil dereference on any goroutine ends the process. A driver takes
// long to start, so the guard does not wait for f to return.
func GuardSignals(f func()) {
	faults.mu.Lock()
	defer faults.mu.Unlock()
	var before [len(faultSignals)]sigaction
	for i, signal := range faultSignals {
		before[i] = handlerOf(signal)
	}
	defer restoreHandlers(before)
	returned := make(chan struct{})
	var guard sync.WaitGroup
	defer guard.Wait()
	defer close(returned)
	guard.Go(func() {
		for tick := time.Tick(guardEvery); ; {
			select {
			case <-tick:
				restoreHandlers(before)
			case <-returned:
				return
			}
		}
	})
	f()
}

// restoreHandlers puts back each of before that has been changed. GuardSignals holds the mutex for it.
func restoreHandlers(before [len(faultSignals)]sigaction) {
	for i, signal := range faultSignals {
		now := handlerOf(signal)
		if now.handler != before[i].handler {
			faults.removed[i] = now
		}
		if now != before[i] {
			setHandler(signal, before[i])
		}
	}
}

// AdmitFaultHandler runs f, which allocates memory that needs the driver's fault
// handler. It puts back one that GuardSignals took out, and moves it, or one that
// f installs, to the signal stack. Go makes any nil dereference fatal if the
// handler runs elsewhere. The handler passes on the faults that are not its own.
func AdmitFaultHandler(f func()) {
	faults.mu.Lock()
	defer faults.mu.Unlock()
	for i, signal := range faultSignals {
		if removed := faults.removed[i]; removed.handler != 0 {
			setHandlerOnStack(signal, removed)
			faults.removed[i] = sigaction{}
		}
		defer func() { setHandlerOnStack(signal, handlerOf(signal)) }()
	}
	f()
}

// The kernel uses action only during each of these calls, which fail only for a bad signal or address.

func handlerOf(signal unix.Signal) (action sigaction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
	return action
}

func setHandler(signal unix.Signal, action sigaction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
}

func setHandlerOnStack(signal unix.Signal, action sigaction) {
	action.flags |= saOnStack
	setHandler(signal, action)
}
