//go:build !linux

package queue

import "time"

func nap(d time.Duration) { time.Sleep(d) }
