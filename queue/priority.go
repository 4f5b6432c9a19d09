package queue

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// Priority says how urgent a job is. While jobs of every priority wait, 16 of
// [High] start for every 4 of [Normal] and 1 of [Low], so none is starved.
//
// High jobs also have room of their own on each device, and on a GPU they get
// streams of high priority. They do not wait for other jobs' kernels to finish.
type Priority int

// The priorities.
const (
	Low Priority = iota - 1
	Normal
	High
)

func (p Priority) check() error {
	if p < Low || p > High {
		return fmt.Errorf("%w: the priority %d is not Low, Normal or High", devices.ErrBadArgument, p)
	}
	return nil
}

// forScheduler converts a priority that has passed check.
func (p Priority) forScheduler() sched.Priority { return sched.High + sched.Priority(High-p) }
