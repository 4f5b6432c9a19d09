package stream

import (
	"time"

	"golang.org/x/sys/unix"
)

// nap sleeps for less than the millisecond to which an idle Go runtime rounds its timers.
func nap(d time.Duration) {
	ts := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&ts, nil) // a signal only makes it shorter
}
