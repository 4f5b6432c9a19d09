//go:build unix

package conformance_test

import (
	"syscall"
	"time"
)

// processTime returns the processor time used so far, if the system tells.
func processTime() (time.Duration, bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}
