//go:build hoist_nogpu || !linux || !amd64

package ffi

import "runtime"

// invoke makes the calls that b describes, on one thread. It drops the upper
// half of each result register, which holds junk.
func invoke(b *Block) uint32 {
	if b[preludeAt] != 0 {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if status := uint32(callWord(b[preludeAt], b[preludeArgAt:])); status != 0 {
			return status
		}
	}
	return uint32(callWord(b[procAt], b[:MaxArgs]))
}
