package sched

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shares counts tasks by priority.
type shares [Low + 1]int

// runOneAtATime starts and finishes n tasks.
func (r *rig) runOneAtATime(n int) (started shares) {
	for range n {
		t := r.Next()
		require.NotNil(r.t, t)
		started[t.Priority]++
		r.finish(t)
	}
	return started
}

// With one place, each task is admitted just before it starts, so the shares are those of admission.
var contests = map[string]Config{"to start": {Workers: 1}, "to be admitted": {MaxJobs: 1}}

func TestPrioritiesShareTurnsSixteenToFourToOne(t *testing.T) {
	for name, config := range contests {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, config)
			first := r.running(normal)
			for p := range Low + 1 {
				r.submitMany(Spec{Priority: p}, 200)
			}
			r.finish(first)
			r.runOneAtATime(21)
			for range 10 {
				assert.Equal(t, shares{16, 4, 1}, r.runOneAtATime(21))
			}
		})
	}
}

func TestAPriorityWithNoTasksSavesUpNoTurns(t *testing.T) {
	for name, config := range contests {
		for absent := range Low + 1 {
			t.Run(priorityNames[absent]+" "+name, func(t *testing.T) {
				r := newRig(t, config)
				for p := range Low + 1 {
					if p != absent {
						r.submitMany(Spec{Priority: p}, 600)
					}
				}
				r.runOneAtATime(500)
				r.submitMany(Spec{Priority: absent}, 100)
				assert.InDelta(t, shares{16, 4, 1}[absent], r.runOneAtATime(21)[absent], 1)
			})
		}
	}
}

func TestTasksOfOnePriorityStartOldestFirstWhateverTheirDevices(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(100, 12)})
	var tasks []*Task
	for i := range 40 {
		tasks = append(tasks, r.submit(Spec{Devices: Only(i * 7 % 12)}))
	}
	for _, task := range tasks {
		r.starts(task)
	}
}

func TestATaskWhoseDeviceIsFullHoldsUpOnlyItsOwnClass(t *testing.T) {
	r := newRig(t, Config{InFlight: 1, Devices: gpus(100, 2)})
	r.running(Spec{Priority: Normal, Devices: Only(0)})
	r.submit(Spec{Priority: Normal, Devices: Only(0)})
	r.running(Spec{Priority: Normal, Devices: Only(1)})

	assert.True(t, r.HasReady(Normal, Only(0)))
	assert.False(t, r.HasReady(Low, Only(0)))
	assert.False(t, r.HasReady(Normal, Only(1)))
}
