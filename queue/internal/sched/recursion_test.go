package sched

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// split is a job that halves its work until it is depth levels down, and waits for both halves.
type split struct {
	depth, workers int
	// direct has it wait for one half and then the other, and not for a set of both.
	direct bool
	// leafWork is how long a leaf stays on the device.
	leafWork time.Duration
	merges   bool
}

const splitRoom = 32

// splitPeaks is the most that a split has had at once.
type splitPeaks struct {
	live   int
	memory int64
}

// path is the number of jobs from the root to a leaf. Each declares one byte.
func (c split) path() int { return c.depth + 1 }

func (c split) String() string {
	return fmt.Sprintf("depth %d, %d workers, direct %t, leaves of %v, merges %t", c.depth, c.workers, c.direct, c.leafWork, c.merges)
}

func (c split) run(t *testing.T, limit int64) (peaks splitPeaks) {
	s := newSimulator(t, Config{MaxJobs: 4096, Workers: c.workers, InFlight: splitRoom, Devices: gpus(limit, 1)})
	s.auditEvery = 100
	var planAt func(level int, g *group) plan
	planAt = func(level int, g *group) plan {
		p := plan{Spec: sized(1), group: g, host: 20 * time.Microsecond, alone: !c.merges}
		if level == c.depth {
			p.work = c.leafWork
			return p
		}
		p.function = func(j *job, done func()) {
			var halves *group
			if !c.direct {
				halves = new(group)
			}
			s.submitEach(j, 2, func([]*job) plan { return planAt(level+1, halves) }, func(children []*job) {
				peaks.live = max(peaks.live, len(s.live.jobs))
				if c.direct {
					repeat(2, func(i int, next func()) { s.waitForJob(j, children[i], never, next) }, done)
				} else {
					s.waitForGroup(j, halves, never, done)
				}
			})
		}
		return p
	}
	s.submit(nil, planAt(0, nil), nil)
	s.run()
	assert.Equal(t, 1<<c.path()-1, s.starts, "%v", c)
	peaks.memory = s.devices[0].peak
	return peaks
}

func splits() (all []split) {
	const leafWork = 100 * time.Microsecond
	for _, direct := range []bool{false, true} {
		all = append(all, split{13, 32, direct, leafWork, false})
		for _, depth := range []int{3, 9} {
			for _, workers := range []int{1, 2, 8, 32} {
				all = append(all,
					split{depth, workers, direct, 0, false}, split{depth, workers, direct, leafWork, false}, split{depth, workers, direct, leafWork, true})
			}
		}
	}
	return all
}

func TestASplitGoesDepthFirst(t *testing.T) {
	t.Parallel()
	for _, c := range splits() {
		// A path is kept open by a worker, or by a leaf on the device. Each job on it has a sibling.
		paths := c.workers
		switch {
		case c.merges:
			continue // The device has room for every leaf.
		case c.leafWork > 0:
			paths = splitRoom
		}
		assert.LessOrEqual(t, c.run(t, 1<<40).live, 2*c.path()*paths, "%v", c)
	}
}

func TestASplitStaysWithinMemoryThatHoldsFourPaths(t *testing.T) {
	t.Parallel()
	for _, c := range splits() {
		for _, limit := range []int64{int64(4*c.path() + 1), int64(10 * c.path())} {
			assert.LessOrEqual(t, c.run(t, limit).memory, limit, "%v", c)
		}
	}
}

func TestASplitExceedsMemoryByAtMostOnePath(t *testing.T) {
	t.Parallel()
	for _, c := range splits() {
		for _, limit := range []int64{1, int64(c.path()), int64(2 * c.path())} {
			assert.LessOrEqual(t, c.run(t, limit).memory, limit+int64(c.path()), "%v, limit %d", c, limit)
		}
	}
}
