//go:build hoist_nogpu || !linux || !amd64

package ffi

import "runtime"

// callAfter calls prelude(arg) and then fn(b[:n]...) on one thread.
func callAfter(prelude, arg, fn uintptr, b *Block, n int) uint32 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	b[MaxArgs] = arg
	if status := call(prelude, b[MaxArgs:MaxArgs+1]); status != 0 {
		return status
	}
	return call(fn, b[:n])
}
