package sched

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
)

// input is where the first of a task's dependencies that made outputs left them.
type input struct {
	known bool
	// position is that of the dependency in Request.After.
	position int
	device   uint8
}

// note takes account of a dependency that has succeeded.
func (in *input) note(dependency *Task, position int) {
	if dependency.result.HasOutputs && (!in.known || position < in.position) {
		*in = input{known: true, position: position, device: dependency.run.device}
	}
}

// awaitDependencies has a newly admitted task wait for those of its dependencies that have not ended.
func (s *Scheduler) awaitDependencies(t *Task) {
	after := t.links.after
	t.links.after = nil
	t.state = Waiting
	s.waiting++
	for _, dependency := range after {
		if dependency.state == Ended && dependency.result.Err != nil {
			s.failDependant(t, dependency)
			return
		}
	}
	set := &Set{dependant: t}
	for position, dependency := range after {
		if dependency.state == Ended {
			t.links.input.note(dependency, position)
		} else {
			s.join(set, dependency).position = position
		}
	}
	if set.empty() {
		s.release(t)
		return
	}
	t.links.dependencies = set
	s.staleSets.Push(set)
}

// dependencyEnded follows the removal of an ended task from the dependencies of t.
func (s *Scheduler) dependencyEnded(t, dependency *Task, position int) {
	switch {
	case t.state != Waiting:
	case dependency.result.Err != nil:
		s.failDependant(t, dependency)
	default:
		t.links.input.note(dependency, position)
		if t.links.dependencies.empty() {
			s.release(t)
		}
	}
}

// release makes ready a task whose dependencies have all succeeded.
func (s *Scheduler) release(t *Task) {
	t.links.dependencies = nil
	if in := t.links.input; in.known && !t.Pinned {
		if !t.Devices.Has(int(in.device)) {
			s.end(t, Result{Err: fmt.Errorf(
				"%w: the job's input is on %s, which lacks its programs or the memory that it declares: name a device, and use CopyPeer",
				devices.ErrBadArgument, s.devices.all[in.device].Name)})
			return
		}
		t.Devices = Only(int(in.device))
	}
	s.unlist(t)
	s.makeReady(t, atBack)
}

// failDependant ends t because a dependency has failed. A chain of dependants
// shares one error, so that its text does not grow with the chain.
func (s *Scheduler) failDependant(t, dependency *Task) {
	failed := dependency.linked()
	if failed.asDependency == nil {
		failed.asDependency = &dependencyError{dependency.Name, dependency.result.Err}
	}
	t.links.asDependency = failed.asDependency
	s.end(t, Result{Err: failed.asDependency, Cancelled: dependency.result.Cancelled})
}

// dependencyError is the failure of a task that never ran, because one that it depends on failed.
type dependencyError struct {
	name  string
	cause error
}

func (e *dependencyError) Error() string {
	if e.name == "" {
		return fmt.Sprintf("a job that this one depends on failed: %v", e.cause)
	}
	return fmt.Sprintf("job %q, which this one depends on, failed: %v", e.name, e.cause)
}

func (e *dependencyError) Unwrap() error { return e.cause }
