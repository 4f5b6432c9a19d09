//go:build !amd64 || hoist_portable

package hostcopy

func stream(dst, src []byte) { copy(dst, src) }
