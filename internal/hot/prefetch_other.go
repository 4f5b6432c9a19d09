//go:build !amd64 || hoist_portable

package hot

import "unsafe"

func prefetch(unsafe.Pointer, uintptr, uintptr) {}
