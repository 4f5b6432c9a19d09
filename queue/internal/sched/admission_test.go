package sched

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDevicesMemoryDoesNotOverflowWhenItIsSummed(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(math.MaxInt64, 2)})
	assert.NoError(t, r.Submit(r.task(sized(1)), Request{}))
}

func TestAFullQueueRefusesOrBlocks(t *testing.T) {
	r := newRig(t, Config{MaxJobs: 1})
	first := r.running(normal)
	refused := r.task(normal)
	require.ErrorIs(t, r.Submit(refused, Request{}), ErrFull)
	blocked := r.submit(normal)
	assert.Equal(t, []State{New, Blocked}, []State{refused.State(), blocked.State()})

	r.finish(first)
	assert.Equal(t, map[*Task][]EventKind{first: {Admitted, Resolved}, blocked: {Admitted}}, r.takeEvents())
}

func TestSmallTasksAreNotAdmittedAheadOfALargeOneThatIsBlocked(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(100, 1)})
	first := r.running(sized(10))
	large := r.submit(sized(95))
	small := r.submit(sized(1))
	assert.Equal(t, []State{Blocked, Blocked}, []State{large.State(), small.State()})
	assert.ErrorIs(t, r.Submit(r.task(normal), Request{}), ErrFull)
	assert.Zero(t, r.FreePlaces())

	r.finish(first)
	assert.Equal(t, []State{Ready, Ready}, []State{large.State(), small.State()})
}

func TestTheBlockedMembersOfAnAwaitedGroupAreAdmittedOneAtATime(t *testing.T) {
	r := newRig(t, Config{MaxJobs: 1})
	waiter := r.running(normal)
	set := new(Set)
	members := []*Task{r.request(normal, Request{Set: set}), r.request(normal, Request{Set: set})}
	r.nothingStarts()

	r.WaitForSet(waiter, set)
	for _, member := range members {
		assert.Equal(t, 2, r.Live())
		r.finish(r.starts(member))
	}
}

func TestCloseRefusesAllButChildren(t *testing.T) {
	r := newRig(t, Config{MaxJobs: 1})
	parent := r.running(normal)
	blocked := r.submit(normal)
	assert.False(t, r.Closed())
	r.Close()

	assert.True(t, r.Closed())
	assert.Equal(t, []EventKind{Refused}, r.takeEvents()[blocked])
	assert.ErrorIs(t, blocked.Result().Err, ErrClosed)
	assert.ErrorIs(t, r.Submit(r.task(normal), Request{Block: true}), ErrClosed)
	r.starts(r.child(parent, normal))
}

func TestAbortCancelsTasksInEveryState(t *testing.T) {
	r := newRig(t, Config{MaxJobs: 2})
	parent := r.running(normal)
	ready := r.child(parent, normal)
	waiting := r.request(normal, Request{Parent: parent, After: []*Task{ready}})
	blockedChild := r.child(parent, normal)
	queued := r.submit(normal)
	blocked := r.submit(normal)
	r.takeEvents()
	r.Abort()

	want := map[*Task][]EventKind{
		parent: {Interrupted}, ready: {Resolved}, queued: {Resolved}, waiting: {Resolved}, blockedChild: {Refused}, blocked: {Refused},
	}
	assert.Equal(t, want, r.takeEvents())
	for task := range want {
		assert.ErrorIs(t, task.Result().Err, ErrClosed)
	}
	assert.ErrorIs(t, r.Submit(r.task(normal), Request{Parent: parent}), ErrClosed)
	r.finish(parent)
	requireEmpty(t, r.Scheduler)
}

func TestACutoffCoversLaterChildrenAndNoOtherLaterTasks(t *testing.T) {
	r := newRig(t, Config{})
	parent := r.running(normal)
	cutoff := r.Cutoff()
	r.running(normal)
	child := r.starts(r.child(parent, normal))
	r.finish(parent)
	assert.False(t, r.Drained(cutoff))

	r.finish(child)
	assert.True(t, r.Drained(cutoff))
	assert.False(t, r.Drained(r.Cutoff()))
}

func TestHighTasksPassASubmitterThatWaitsForMemoryOnlySoOften(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(100, 1)})
	holder := r.running(sized(60))
	large := r.submit(Spec{Priority: Low, Memory: 60})
	// The high priority has one turn of its own, after which the passes begin again.
	for range 2*highPasses + 1 {
		r.finish(r.running(Spec{Priority: High, Memory: 1}))
	}
	late := r.submit(Spec{Priority: High, Memory: 1})
	assert.Equal(t, Blocked, late.State())
	r.finish(holder)
	assert.Equal(t, []State{Ready, Ready}, []State{large.State(), late.State()})
}
