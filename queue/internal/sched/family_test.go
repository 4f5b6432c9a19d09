package sched

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
)

// reachable counts the tasks that survive a collection while keep is alive.
func reachable(tasks []weak.Pointer[Task], keep ...any) (n int) {
	runtime.GC()
	for _, t := range tasks {
		if t.Value() != nil {
			n++
		}
	}
	runtime.KeepAlive(keep)
	return n
}

func TestAFullQueueAdmitsMaxJobsChildrenForEachParent(t *testing.T) {
	r := newRig(t, Config{MaxJobs: 2, Workers: 1})
	parent := r.running(normal)
	r.submit(normal)
	first := r.child(parent, normal)
	r.child(parent, normal)
	assert.ErrorIs(t, r.Submit(r.task(normal), Request{Parent: parent}), ErrFull)
	r.nothingStarts()

	third := r.child(parent, normal)
	assert.Equal(t, Blocked, third.State())
	r.finish(r.starts(first))
	assert.Equal(t, Ready, third.State())
}

func TestABlockedChildWhoseParentEndsWaitsLikeAnyOtherTask(t *testing.T) {
	r := newRig(t, Config{MaxJobs: 1})
	parent := r.running(normal)
	first := r.child(parent, normal)
	second := r.child(parent, normal)
	r.finish(parent)
	assert.Equal(t, Blocked, second.State())

	r.finish(r.starts(first))
	r.starts(second)
}

func TestAWaitThatDoesNotSayWhoseItIsCountsAsTheParents(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	parent := r.running(normal)
	child := r.child(parent, normal)
	r.nothingStarts()

	r.ParentWaitsFor(child)
	r.ParentWaitsFor(child)
	assert.Equal(t, 1, parent.links.waits.Len(), "polling a child piles up no waits")
	r.starts(child)
}

func TestAChildDoesNotKeepItsEndedAncestorsReachable(t *testing.T) {
	for _, adopted := range []bool{false, true} {
		r := newRig(t, Config{})
		var request Request
		if adopted {
			request.Parent = r.running(normal)
		}
		var ancestors []weak.Pointer[Task]
		last := r.starts(r.request(normal, request))
		for range 100 {
			child := r.starts(r.child(last, normal))
			r.WaitForTask(last, child)
			r.finish(last)
			ancestors = append(ancestors, weak.Make(last))
			last = child
		}
		r.takeEvents()
		assert.Zero(t, reachable(ancestors, r, last), "adopted: %t", adopted)
	}
}

func TestAChildIsNotPassedUpEveryLevelOfADeepRecursion(t *testing.T) {
	r := newRig(t, Config{})
	path := []*Task{r.running(normal)}
	for range 2 * maxAdoptions {
		path = append(path, r.starts(r.child(path[len(path)-1], normal)))
	}
	orphan := path[len(path)-1]
	for level := range maxAdoptions {
		r.finish(orphan.Parent())
		assert.Same(t, path[len(path)-3-level], orphan.Parent())
	}
	r.finish(orphan.Parent())
	assert.Nil(t, orphan.Parent())
}
