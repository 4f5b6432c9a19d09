//go:build unix

package bench

import (
	"syscall"
	"time"
)

// processorTime returns what the whole process has used, and whether that is known.
func processorTime() (time.Duration, bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}
