//go:build !linux

package images

// hasRoom has no cap to look for, since macOS and Windows do not enforce those of ulimit.
func hasRoom(uint64) bool { return true }
