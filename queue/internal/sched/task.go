package sched

import "github.com/hoist-gpu/hoist/internal/list"

// Priority says how urgent a task is.
type Priority uint8

// The priorities, most urgent first.
const (
	High Priority = iota
	Normal
	Low
)

// State is where a task is in its life.
type State uint8

// The states. A New task has not been submitted, or was refused.
const (
	New State = iota
	Blocked
	Waiting
	Ready
	Running
	Ended
)

// Spec is what a submitter says about a task.
type Spec struct {
	Name string
	// Memory is the bytes that it takes on its device.
	Memory int64
	// Devices are those that can run it.
	Devices  DeviceSet
	Priority Priority
	// Pinned keeps it from following the outputs of its dependencies.
	Pinned bool
	// Repeatable lets it run again if its device is lost.
	Repeatable bool
}

// Result is how a task's run, or the task itself, ended.
type Result struct {
	// Err is nil for a success. The scheduler calls none of its methods.
	Err error
	// Cancelled and DeviceLost say what kind of failure Err is.
	Cancelled, DeviceLost bool
	// HasOutputs reports buffers that the task leaves on its device for its dependants.
	HasOutputs bool
}

// Task is one job. Its owner fills in the exported fields, and submits it once.
type Task struct {
	Spec
	// Owner is not used by the scheduler.
	Owner any

	state State
	lane  lane
	// attempts counts the times that its function was run.
	attempts uint8
	// cancelled reports that it was cancelled while it ran.
	cancelled bool
	// claims reports that it may be the claimant of a device.
	claims bool
	run    run
	// id orders tasks by age. A child has that of its parent.
	id uint64
	// ticket orders the tasks of one lane.
	ticket int64
	class  *class
	// queueNode is its place in a lane or among the blocked tasks, and liveNode among all that are admitted.
	queueNode, liveNode list.Node[Task]
	// links is nil for a task that has nothing to do with others, as most have not.
	links  *links
	result Result
}

// run is a task's current or last stay on a device.
type run struct {
	// These never change while it lasts.
	device uint8
	room   roomKind
	merges bool
	// alone reports that it started as the only task.
	alone bool
	// ordinary reports that it took a worker of its own, and not a lent one.
	ordinary bool
	// needed reports that it started from a lane of needed tasks.
	needed bool
	// epoch is that of its device's pace.
	epoch uint32

	// follows reports that it has no worker of its own. See follow.go.
	follows bool
	// returned reports that its function has, and merged that its commands went out with others'.
	returned, merged bool
	// heldOnHost reports that its commands may wait for something other than the device.
	heldOnHost bool
	// waits reports that it is waiting for other tasks.
	waits bool
	// charge is the memory that it holds. It is at least what the task declared.
	charge int64
}

// links is how a task relates to others.
type links struct {
	// memberships has an entry for each set that it is in.
	memberships list.List[member]
	demands     demandCounts

	// after holds its dependencies until it is admitted, and dependencies those that have not ended.
	after        []*Task
	dependencies *Set
	input        input
	// asDependency is the error that its dependants fail with.
	asDependency error

	// waits holds its waits, and activeWaits counts those whose set is not empty.
	waits       list.List[Wait]
	activeWaits int

	// family is that of its parent, and children its own.
	family, children *family
	// adoptions counts the times that its family has changed.
	adoptions int
	// memoryDepth counts its ancestors that declared memory.
	memoryDepth int
	// awaitedByParent reports that ParentWaitsFor has been called for it.
	awaitedByParent bool
}

// linked returns t's links, and makes them if it has none.
func (t *Task) linked() *links {
	if t.links == nil {
		t.links = new(links)
	}
	return t.links
}

// State returns where t is in its life.
func (t *Task) State() State { return t.state }

// Result is valid once t has ended or has been refused.
func (t *Task) Result() Result { return t.result }

// Ran reports whether t's function has been run.
func (t *Task) Ran() bool { return t.attempts > 0 }

// Device returns the index of the device that t runs on, or last ran on.
func (t *Task) Device() int { return int(t.run.device) }

// Urgent reports whether a running task should have a stream of high priority.
func (t *Task) Urgent() bool { return t.run.room == urgentRoom }

// Merges reports whether a running task started among enough others to be merged with them.
func (t *Task) Merges() bool { return t.run.merges }

// Alone reports whether a running task started as the only one, after a function that was quick.
func (t *Task) Alone() bool { return t.run.alone }
