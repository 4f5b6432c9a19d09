//go:build !hoist_portable

package hot

import "unsafe"

//go:noescape
func prefetch(p unsafe.Pointer, offset, size uintptr)
