package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// quickRig returns a scheduler that has seen only quick functions, and whose events have been taken.
func quickRig(t *testing.T, c Config) *rig {
	r := newRig(t, c)
	for range 1000 {
		task := r.running(normal)
		r.Returned(task, 100*time.Nanosecond, false)
		r.Finish(task, Result{})
	}
	r.takeEvents()
	return r
}

func TestOnlyQuickOrdinaryTasksInACrowdHaveFollowers(t *testing.T) {
	slow := newRig(t, Config{})
	slow.submitMany(normal, mergeFrom)
	assert.Zero(t, slow.Followers(slow.Next()))

	for spec, n := range map[Spec]int{normal: mergeFrom - 1, {Priority: High}: mergeFrom} {
		r := quickRig(t, Config{})
		r.submitMany(spec, n)
		assert.Zero(t, r.Followers(r.Next()), "%d of %+v", n, spec)
	}

	r := quickRig(t, Config{})
	r.submitMany(normal, mergeFrom)
	assert.Equal(t, MaxFollowers, r.Followers(r.Next()))
}

func TestFollowersTakeNoWorkerAndNoTurnOfAnotherPriority(t *testing.T) {
	r := quickRig(t, Config{Workers: 1})
	tasks := r.submitMany(normal, mergeFrom)
	leader := r.starts(tasks[0])
	assert.Same(t, tasks[1], r.NextFollower(leader))
	assert.Equal(t, 1, r.Snapshot().Functions)
	r.submit(Spec{Priority: Low})
	assert.Nil(t, r.NextFollower(leader))
}

func TestFollowersKeepToTheBoundsOnRoomAndMemory(t *testing.T) {
	for want, c := range map[int]Config{mergedShare: {InFlight: 2}, 39: {Devices: gpus(40, 2)}} {
		r := quickRig(t, c)
		r.submitMany(Spec{Priority: Normal, Memory: 1, Devices: Only(0)}, 70)
		leader, followers := r.Next(), 0
		for r.NextFollower(leader) != nil {
			followers++
		}
		assert.Equal(t, want, followers)
	}
}

func TestAFollowerThatTakesOverHoldsItsLeadersWorker(t *testing.T) {
	r := quickRig(t, Config{Workers: 1})
	tasks := r.submitMany(normal, mergeFrom)
	leader := r.starts(tasks[0])
	running, givenBack := r.NextFollower(leader), r.NextFollower(leader)
	r.Abandon(givenBack, nil)
	r.Returned(leader, 0, true)
	r.TakeOver(running)
	r.nothingStarts()
	r.Returned(running, 0, false)
	r.starts(givenBack)
}

func TestRidersHavePlacesButNoEventsUntilTheyAreSeated(t *testing.T) {
	const places = 40
	r := quickRig(t, Config{MaxJobs: places})
	leader := r.submit(normal)
	r.SetIntake(places - 1)
	r.starts(leader)
	require.True(t, leader.Merges(), "the intake makes a crowd")
	ride, n := r.Board(leader, 3)
	require.Equal(t, 3, n)
	assert.Equal(t, places, r.Live())
	assert.Equal(t, 4, r.Snapshot().Devices[0].InFlight)
	blocked := r.submit(normal)
	require.Equal(t, Blocked, blocked.State())
	r.takeEvents()

	rode, seatedLate, seated := r.task(normal), r.task(normal), r.task(normal)
	r.RiderReturned(rode, &ride, 0)
	r.RiderReturned(seatedLate, &ride, 0)
	assert.Empty(t, r.takeEvents())
	r.RiderSucceeded(rode, false)
	assert.True(t, rode.Ran())
	assert.Equal(t, Ready, blocked.State(), "it has the rider's place")

	r.SeatReturned(seatedLate, nil)
	r.Seat(seated, nil, &ride, 2)
	assert.False(t, r.Drained(r.Cutoff()))
	r.Cancel(blocked, errCancelled)
	r.SetIntake(0)
	r.Returned(leader, 0, true)
	r.Returned(seated, 0, true)
	for _, task := range []*Task{leader, seatedLate, seated} {
		r.Finish(task, Result{})
	}
	r.takeEvents()
	requireEmpty(t, r.Scheduler)
}

func TestNoRiderPassesAReadyTask(t *testing.T) {
	r := quickRig(t, Config{})
	tasks := r.submitMany(normal, 2)
	r.SetIntake(100)
	_, n := r.Board(r.starts(tasks[0]), MaxFollowers)
	assert.Zero(t, n)
}

func TestTasksThatAreGivenBackInAnyOrderStartOldestFirst(t *testing.T) {
	r := quickRig(t, Config{})
	tasks := r.submitMany(normal, 2)
	r.SetIntake(100)
	leader := r.starts(tasks[0])
	follower := r.NextFollower(leader)
	ride, _ := r.Board(leader, 2)
	first, second := r.task(normal), r.task(normal)
	newest := r.submit(normal)
	r.Seat(second, nil, &ride, 1)
	r.Seat(first, nil, &ride, 0)
	for _, task := range []*Task{first, follower, second} {
		r.Abandon(task, nil)
	}
	r.finish(leader)
	for _, task := range []*Task{follower, first, second, newest} {
		r.finish(r.starts(task))
	}
}
