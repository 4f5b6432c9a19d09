package sched

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAChildGoesAheadOfOlderTasksOnlyWhileItsParentWaits(t *testing.T) {
	for name, c := range map[string]struct{ waits, givesUp bool }{"no wait": {}, "a wait": {true, false}, "a wait that is given up": {true, true}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Config{})
			parent := r.running(normal)
			want := r.submit(normal)
			child := r.child(parent, normal)
			switch {
			case c.givesUp:
				r.EndWait(r.WaitForTask(parent, child))
			case c.waits:
				r.WaitForTask(parent, child)
				want = child
			}
			r.starts(want)
		})
	}
}

func TestLeadsGoAheadOfOtherNeededTasks(t *testing.T) {
	for _, p := range []Priority{High, Normal} {
		r := newRig(t, Config{})
		parent := r.running(Spec{Priority: p})
		set := new(Set)
		r.WaitForSet(parent, set)
		first := r.request(normal, Request{Parent: parent, Set: set})
		second := r.request(normal, Request{Parent: parent, Set: set})
		r.starts(first)
		grandchild := r.child(first, normal)
		r.WaitForTask(first, grandchild)

		r.starts(grandchild)
		r.starts(second)
	}
}

func TestWaitingForADependantMakesItsDependenciesNeeded(t *testing.T) {
	r := newRig(t, Config{Workers: 1, InFlight: 1})
	waiter := r.running(normal)
	r.submit(normal)
	first := r.submit(normal)
	second := r.dependant(normal, first)
	third := r.dependant(normal, second)
	r.WaitForTask(waiter, third)
	for _, task := range []*Task{first, second, third} {
		r.finish(r.starts(task))
	}
	r.nothingStarts()
}

func TestAWaitForAnEmptySetLendsNothingUntilItHasAMember(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	waiter := r.running(normal)
	set := new(Set)
	r.WaitForSet(waiter, set)
	high := r.submit(Spec{Priority: High})
	r.nothingStarts()

	r.Cancel(high, errCancelled)
	member := r.task(normal)
	r.Admit(member, set)
	r.starts(member)
}

func TestAWaitThatHasEndedMayBeEndedAgain(t *testing.T) {
	r := newRig(t, Config{})
	waiter := r.running(normal)
	target := r.running(normal)
	forTask := r.WaitForTask(waiter, target)
	forSet := r.WaitForSet(waiter, new(Set))
	r.finish(target)
	assert.Nil(t, r.WaitForTask(waiter, target))
	r.finish(waiter)
	for _, w := range []*Wait{forTask, forSet, nil} {
		r.EndWait(w)
	}
	requireEmpty(t, r.Scheduler)
}
