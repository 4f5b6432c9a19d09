package sched

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newMemoryRig has one healthy device of 100 bytes. A lost one lets the queue admit any amount.
func newMemoryRig(t *testing.T) *rig {
	r := newRig(t, Config{Devices: []DeviceConfig{{Memory: 100}, {Memory: 1 << 40}}})
	r.DeviceDown(1, errLost)
	return r
}

func TestAClaimKeepsSmallTasksFromTheMemoryThatALargeOneWaitsFor(t *testing.T) {
	r := newMemoryRig(t)
	holder := r.running(sized(30))
	large := r.submit(Spec{Priority: Low, Memory: 80})
	r.nothingStarts()
	small := r.submit(sized(10))
	r.nothingStarts()
	r.running(Spec{Priority: High})

	r.finish(holder)
	r.starts(large)
	r.starts(small)
}

func TestAClaimEndsWithItsClaimant(t *testing.T) {
	r := newMemoryRig(t)
	r.running(sized(30))
	large := r.submit(Spec{Priority: Low, Memory: 80})
	r.nothingStarts()
	small := r.submit(sized(10))
	r.Cancel(large, errCancelled)
	r.starts(small)
}

func TestSixteenHighTasksMayPassAClaimant(t *testing.T) {
	r := newMemoryRig(t)
	r.running(sized(30))
	r.submit(sized(80))
	r.nothingStarts()
	r.submitMany(Spec{Priority: High, Memory: 1}, 30)
	assert.Len(t, r.startAll(), 16)
}

func TestAClaimDoesNotHoldUpTheTasksThatTheHolderWaitsFor(t *testing.T) {
	r := newMemoryRig(t)
	parent := r.running(sized(30))
	r.submit(sized(80))
	r.nothingStarts()
	set := new(Set)
	r.WaitForSet(parent, set)
	for range 2 {
		r.starts(r.request(sized(10), Request{Parent: parent, Set: set}))
	}
}

func TestATaskThatIsPutBackAheadOfAClaimantStarts(t *testing.T) {
	r := newMemoryRig(t)
	first := r.running(sized(30))
	r.submit(sized(80))
	r.nothingStarts()
	r.Abandon(first, nil)
	r.starts(first)
}

func TestALeadOverdrawsOnceOnlyWaitersHoldMemory(t *testing.T) {
	r := newMemoryRig(t)
	parent := r.running(sized(80))
	other := r.running(sized(10))
	set := new(Set)
	r.WaitForSet(parent, set)
	lead := r.request(sized(50), Request{Parent: parent, Set: set})
	r.request(sized(50), Request{Parent: parent, Set: set})
	r.nothingStarts()

	r.finish(other)
	r.starts(lead)
	r.nothingStarts()
	assert.EqualValues(t, 130, r.Snapshot().Devices[0].Reserved)
}

func TestUndeclaredMemoryThatFillsADeviceKeepsOutAllButLeads(t *testing.T) {
	r := newMemoryRig(t)
	greedy := r.running(normal)
	r.Charge(greedy, 99)
	r.running(normal)
	r.Charge(greedy, 100)
	r.Charge(greedy, 1)
	next := r.submit(normal)
	r.nothingStarts()

	child := r.child(greedy, normal)
	r.WaitForTask(greedy, child)
	r.starts(child)
	r.finish(greedy)
	r.starts(next)
	assert.Zero(t, r.Snapshot().Memory)
}

func TestResidentDataLeavesRoomForOneTaskAtLeast(t *testing.T) {
	r := newMemoryRig(t)
	_, ok := r.AddResident(0, 90)
	require.True(t, ok)
	present, ok := r.AddResident(0, 11)
	assert.False(t, ok)
	assert.EqualValues(t, 90, present)

	r.running(sized(50))
	second := r.submit(sized(50))
	r.nothingStarts()
	r.RemoveResident(0, 90)
	r.starts(second)
}

func TestOneHighTaskAtATimePassesUndeclaredMemoryThatFillsADevice(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(100, 1)})
	r.Charge(r.running(normal), 200)
	first := r.running(Spec{Priority: High})
	second := r.submit(Spec{Priority: High})
	r.nothingStarts()
	r.finish(first)
	r.starts(second)
}
