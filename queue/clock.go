package queue

import (
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// clock is the time by which a queue decides. Much depends on how quick functions and
// devices are, so a test stops it, to get the same decisions on any machine.
type clock struct {
	// stoppedAt is zero while it runs.
	stoppedAt atomic.Int64
}

func (c *clock) read() time.Duration {
	if at := c.stoppedAt.Load(); at != 0 {
		return time.Duration(at)
	}
	return stream.Now()
}
