//go:build !linux

package stream

import "time"

func nap(d time.Duration) { time.Sleep(d) }
