package sched

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startAllByDevice returns how many tasks start on each device.
func (r *rig) startAllByDevice() []int {
	counts := make([]int, len(r.devices.all))
	for _, t := range r.startAll() {
		counts[t.Device()]++
	}
	return counts
}

// newUnevenRig has a device that takes 1 ms for a task, and one that takes 10 ms.
func newUnevenRig(t *testing.T) *rig {
	r := newRig(t, Config{InFlight: 2, Devices: gpus(100, 2)})
	r.teachPace(0, time.Millisecond, 3)
	r.teachPace(1, 10*time.Millisecond, 3)
	return r
}

func TestADeviceOfUnknownPaceGetsOneTaskAtATimeIfThereIsAChoice(t *testing.T) {
	r := newRig(t, Config{InFlight: 8, Devices: gpus(100, 2)})
	tasks := r.submitMany(normal, 100)
	require.Equal(t, []int{1, 1}, r.startAllByDevice())

	r.pass(time.Millisecond)
	r.finish(tasks[0])
	assert.Equal(t, []int{8, 0}, r.startAllByDevice())
}

func TestADeviceOfUnknownPaceIsFilledIfThereIsNoChoice(t *testing.T) {
	r := newRig(t, Config{InFlight: 8, Devices: gpus(100, 2)})
	r.submitMany(Spec{Devices: Only(1)}, 100)
	assert.Equal(t, []int{0, 8}, r.startAllByDevice())
}

func TestATrialEndsEvenIfItsTaskDoesNot(t *testing.T) {
	r := newRig(t, Config{InFlight: 8, Devices: gpus(100, 2)})
	r.submitMany(normal, 100)
	r.startAll()
	assert.NotZero(t, r.Deadline())
	r.pass(longestTrial - 1)
	r.nothingStarts()
	r.pass(1)
	assert.Equal(t, []int{7, 7}, r.startAllByDevice())
}

func TestASlowDeviceIsUsedOnlyForABacklogThatTheFastOneWouldNotClearSooner(t *testing.T) {
	// The fast device finishes nine tasks before the slow one finishes one.
	for backlog, want := range map[int][]int{1: {1, 0}, 9: {2, 0}, 10: {2, 1}, 100: {2, 2}} {
		r := newUnevenRig(t)
		r.submitMany(normal, backlog)
		assert.Equal(t, want, r.startAllByDevice(), "%d tasks", backlog)
	}
}

func TestAStalledDeviceIsGoneRound(t *testing.T) {
	r := newUnevenRig(t)
	r.submitMany(normal, 3)
	require.Equal(t, []int{2, 0}, r.startAllByDevice())

	stalledAt := r.now
	for r.Snapshot().Ready > 0 {
		require.NotZero(t, r.Deadline())
		require.Less(t, r.now-stalledAt, 10*time.Millisecond, "the slow device would have finished by now")
		r.pass(r.Deadline() - r.now)
		r.startAll()
	}
	assert.Equal(t, 1, r.Snapshot().Devices[1].InFlight)
}

func TestACPUThatWasQuickOnTinyTasksTakesHeavyOnesOneAtATime(t *testing.T) {
	r := newRig(t, Config{InFlight: 32, Devices: []DeviceConfig{{Memory: 100}, {Memory: 100, CPU: true}}})
	r.teachPace(0, 20*time.Microsecond, 100)
	r.teachPace(1, time.Microsecond, 100)
	r.pass(time.Second)
	r.submitMany(normal, 1000)
	assert.Equal(t, []int{32, 1}, r.startAllByDevice())
}

func TestAnUnmeasuredCPUIsAssumedToBeSlow(t *testing.T) {
	r := newRig(t, Config{InFlight: 2, Devices: []DeviceConfig{{Memory: 100, CPU: true}, {Memory: 100}}})
	r.submitMany(normal, 10)
	assert.Equal(t, []int{0, 1}, r.startAllByDevice())
}

func TestAGPUsSlowFirstTaskIsNotHeldAgainstIt(t *testing.T) {
	r := newRig(t, Config{InFlight: 2, Devices: gpus(100, 2)})
	r.teachPace(0, time.Second, 1)
	r.teachPace(1, time.Millisecond, 3)
	assert.Equal(t, 0, r.running(normal).Device())
}

func TestASlowDeviceIsTriedAgainAfterALongRest(t *testing.T) {
	for tasks, want := range map[int][]int{5_000: {2, 0}, 10_000: {2, 1}} {
		r := newUnevenRig(t)
		r.teachPace(0, time.Millisecond, tasks)
		r.submitMany(normal, 3)
		assert.Equal(t, want, r.startAllByDevice(), "after %d ms", tasks)
	}
}

func TestAFallbackTakesOnlyWhatNoHealthyDeviceCanRun(t *testing.T) {
	r := newRig(t, Config{InFlight: 2, Devices: []DeviceConfig{{Memory: 100, Fallback: true}, {Memory: 100}}})
	r.submitMany(normal, 1000)
	assert.Equal(t, []int{0, 2}, r.startAllByDevice())
	r.pass(time.Hour)
	r.nothingStarts()

	r.running(Spec{Priority: Normal, Devices: Only(0)})
	r.DeviceDown(1, errLost)
	assert.Equal(t, []int{1, 0}, r.startAllByDevice())
}

// bestMakespan gives each of n tasks to the device that would finish it soonest, which is the best for equal tasks.
func bestMakespan(n int, work time.Duration, slowness []int) time.Duration {
	var makespan int
	next := slices.Clone(slowness)
	for range n {
		makespan = slices.Min(next)
		i := slices.Index(next, makespan)
		next[i] += slowness[i]
	}
	return time.Duration(makespan) * work
}

func TestTheMakespanOnDevicesOfMixedSpeedsIsNearTheBest(t *testing.T) {
	const work = time.Millisecond
	for _, slowness := range [][]int{{1, 1}, {1, 3}, {10, 1}, {1, 50}, {1, 2, 5, 20}} {
		for _, n := range []int{200, 2000} {
			t.Run(fmt.Sprintf("%d tasks on %d", n, slowness), func(t *testing.T) {
				s := newSimulator(t, ample(Config{Workers: 4, InFlight: 32, Devices: gpus(100, len(slowness))}), slowness...)
				s.auditEvery = 100
				for range n {
					s.submit(nil, plan{Spec: normal, host: 5 * time.Microsecond, work: work}, nil)
				}
				assert.InEpsilon(t, bestMakespan(n, work, slowness), s.run(), 0.05)
			})
		}
	}
}

func TestAFastDeviceIsStillUsedBesideATaskThatNeverEnds(t *testing.T) {
	r := newRig(t, Config{InFlight: 32, Devices: []DeviceConfig{{Memory: 100}, {Memory: 100, CPU: true}}})
	r.teachPace(0, time.Millisecond, 100)
	r.teachPace(1, 50*time.Millisecond, 100)
	// Its function blocks on the host, so the GPU has nothing to do.
	r.running(Spec{Priority: Normal, Devices: Only(0)})
	r.pass(time.Second)

	// These take over a minute on the CPU, which is far longer than any rest or trial.
	const tasks = 2000
	onGPU := 0
	for range tasks {
		task := r.running(normal)
		took := 50 * time.Millisecond
		if task.Device() == 0 {
			onGPU++
			took = time.Millisecond
		}
		r.pass(took)
		r.finish(task)
	}
	assert.Greater(t, onGPU, tasks/2)
}

func TestAnOverdueGPUGetsAnotherTaskOnlyIfItsOwnMayBeBlockedOnTheHost(t *testing.T) {
	for heldOnHost, want := range map[bool][]int{false: {1, 1}, true: {2, 0}} {
		r := newRig(t, Config{InFlight: 32, Devices: gpus(100, 2)})
		r.teachPace(0, time.Millisecond, 100)
		r.teachPace(1, 50*time.Millisecond, 100)
		overdue := r.running(Spec{Priority: Normal, Devices: Only(0)})
		r.Returned(overdue, 0, false)
		if heldOnHost {
			r.HeldOnHost(overdue)
		}
		r.pass(time.Second)
		r.running(normal)
		devices := r.Snapshot().Devices
		assert.Equal(t, want, []int{devices[0].InFlight, devices[1].InFlight})
	}
}
