package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startsAfterPresumption requires that t starts at the deadline and no sooner, and returns how long that took.
func (r *rig) startsAfterPresumption(t *Task) time.Duration {
	r.t.Helper()
	require.NotZero(r.t, r.Deadline())
	patience := r.Deadline() - r.now
	r.pass(patience - 1)
	r.nothingStarts()
	r.pass(1)
	r.starts(t)
	return patience
}

func TestAParentIsPresumedToWaitOnceTheQueueStandsStill(t *testing.T) {
	for lacking, config := range map[string]Config{"a worker": {Workers: 1}, "room": {InFlight: 1}, "memory": {Devices: gpus(100, 1)}} {
		r := newRig(t, config)
		parent := r.running(sized(100))
		assert.Equal(t, 100*time.Millisecond, r.startsAfterPresumption(r.child(parent, sized(100))), lacking)
	}
}

func TestNothingIsPresumedWhileNoTaskIsReady(t *testing.T) {
	r := newRig(t, Config{})
	r.starts(r.child(r.running(normal), normal))
	assert.Zero(t, r.Deadline())
}

func TestOnePresumptionMakesTheNextQuickForAWhile(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	patience := func() time.Duration {
		parent := r.running(normal)
		child := r.child(parent, normal)
		waited := r.startsAfterPresumption(child)
		// The child's function wakes the parent, and its commands finish after the parent has.
		r.Returned(child, time.Millisecond, false)
		r.finish(parent)
		r.finish(child)
		return waited
	}
	for range 2 {
		assert.Equal(t, []time.Duration{maxPatience, minPatience, minPatience}, []time.Duration{patience(), patience(), patience()})
		r.pass(impatientFor)
	}
}

func TestAParentThatSubmitsAgainIsNoLongerPresumedToWait(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	parent := r.running(normal)
	first := r.child(parent, normal)
	r.startsAfterPresumption(first)
	r.child(parent, normal)
	r.finish(first)
	r.nothingStarts()
}

func TestAStillFamilyIsPresumedToWaitLaterWhileOthersProgress(t *testing.T) {
	r := newRig(t, Config{InFlight: 1})
	child := r.child(r.running(normal), normal)
	const step = maxPatience / 2
	for range familyPatience/step - 1 {
		r.pass(step)
		r.finish(r.running(Spec{Priority: High}))
		r.nothingStarts()
	}
	assert.Equal(t, step, r.startsAfterPresumption(child))
}

func TestAPresumedWaitCoversTheChildrenOfAChildThatHasEnded(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	child := r.child(r.running(normal), normal)
	r.startsAfterPresumption(child)
	grandchild := r.child(child, normal)
	r.finish(child)
	r.starts(grandchild)
}
