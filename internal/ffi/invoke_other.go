//go:build hoist_nogpu || hoist_portable || !linux || !amd64

package ffi

import "runtime"

// invoke makes the calls that b describes, on one thread. It drops the upper
// half of each result register, which holds junk.
//
// It uses only purego's public API. The tag hoist_portable selects it on
// linux/amd64 too, in case a release of Go breaks the assembly there.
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
