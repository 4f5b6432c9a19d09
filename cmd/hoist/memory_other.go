//go:build !linux

package main

// canMap has no cap to look for, since macOS and Windows do not enforce those of ulimit.
func canMap(int64) bool { return true }

func hasUlimit() bool { return false }
