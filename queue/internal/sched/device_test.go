package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHighHasARoomOfItsOwn(t *testing.T) {
	r := newRig(t, Config{InFlight: 2})
	r.submitMany(normal, 3)
	regular := r.startAll()
	assert.Len(t, regular, 2)
	assert.False(t, regular[0].Urgent())

	r.submitMany(Spec{Priority: High}, 3)
	high := r.startAll()
	if assert.Len(t, high, 2) {
		assert.True(t, high[0].Urgent())
	}
}

func TestWhatAHighTaskWaitsForRunsInItsRoom(t *testing.T) {
	r := newRig(t, Config{InFlight: 1})
	r.running(normal)
	parent := r.running(Spec{Priority: High})
	child := r.child(parent, Spec{Priority: Low})
	r.nothingStarts()

	r.WaitForTask(parent, child)
	assert.True(t, r.starts(child).Urgent())
}

func TestOnlyNeededTasksTakeAWaitersRoom(t *testing.T) {
	r := newRig(t, Config{InFlight: 1})
	parent := r.running(normal)
	r.submit(normal)
	child := r.child(parent, normal)
	r.WaitForTask(parent, child)
	r.starts(child)
	r.WaitForTask(child, r.running(Spec{Priority: High}))
	r.nothingStarts()
}

func TestAWaitersChildrenDoNotTakeEveryPlaceThatIsFreed(t *testing.T) {
	r := newRig(t, Config{InFlight: 2})
	parent := r.running(normal)
	set := new(Set)
	r.WaitForSet(parent, set)
	for range 100 {
		r.request(normal, Request{Parent: parent, Set: set})
	}
	children := r.startAll()
	other := r.submit(normal)
	for i := range 8 {
		r.finish(children[i])
		children = append(children, r.startAll()...)
	}
	assert.True(t, other.Ran())
}

// startAllMerged returns from each function at once, with commands that are merged.
func (r *rig) startAllMerged() (started int) {
	for t := r.Next(); t != nil; t = r.Next() {
		r.Returned(t, time.Millisecond, true)
		started++
	}
	return started
}

func TestMergedTasksCountAsAThirtySecondOnlyIfTheyAreSmall(t *testing.T) {
	for each, want := range map[time.Duration]int{smallTask: 2 * mergedShare, 2 * smallTask: 2} {
		r := newRig(t, Config{InFlight: 2})
		r.teachPace(0, each, 2)
		r.submitMany(normal, 100)
		assert.Equal(t, want, r.startAllMerged(), "tasks of %v", each)
	}
}

func TestTasksMergeOnlyInACrowdOfTheirOwnRoom(t *testing.T) {
	r := newRig(t, Config{})
	r.submitMany(normal, mergeFrom-1)
	assert.False(t, r.Next().Merges())
	r.submit(normal)
	assert.True(t, r.Next().Merges())
	assert.False(t, r.running(Spec{Priority: High}).Merges())
}
