// Package steps is the work that hoist selftest gives a device, through the
// public API alone. Each step compares what the device computed with what the
// host did. Its waits have no deadline, since a call of the driver can hang as
// well as a wait can: the caller runs it in a process that it can kill.
package steps

import (
	"context"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
)

// Step is one part of the self-test.
type Step struct {
	Name string
	// Needs names the steps that must have passed in the same session.
	Needs []string
	// Slow says that the step loads a driver or a compiler, which can take long on a sound machine.
	Slow bool
	// Run does the step, and says what went wrong.
	Run func(*Session) error
}

// The names of the steps that prepare and end a session.
const (
	Open  = "open"
	Build = "build"
	Close = "close"
)

// All returns the steps in order. The copies need no kernel, and come before
// the build so that they are tried even where the compiler fails.
func All() []Step {
	opened := []string{Open}
	built := []string{Open, Build}
	return []Step{
		{Name: Open, Slow: true, Run: (*Session).open},
		{Name: "copy-small", Needs: opened, Run: tried(copySmall)},
		{Name: "copy-staged", Needs: opened, Run: tried(copyStaged)},
		{Name: "copy-pinned", Needs: opened, Run: tried(copyPinned)},
		{Name: "copy-unaligned", Needs: opened, Run: tried(copyUnaligned)},
		{Name: "fill", Needs: opened, Run: tried(fill)},
		{Name: Build, Needs: opened, Slow: true, Run: (*Session).build},
		{Name: "launch", Needs: built, Run: tried(launch)},
		{Name: "launch-groups", Needs: built, Run: tried(launchGroups)},
		{Name: "launch-streams", Needs: built, Run: tried(launchStreams)},
		{Name: "launch-copies", Needs: built, Run: tried(launchBetweenCopies)},
		{Name: "failed-check", Needs: built, Run: tried(failedCheck)},
		{Name: "event-order", Needs: built, Run: tried(eventOrder)},
		{Name: "event-time", Needs: built, Run: tried(eventTime)},
		{Name: "graph-replay", Needs: built, Run: tried(graphReplay)},
		{Name: "graph-update", Needs: built, Run: tried(graphUpdate)},
		{Name: "graph-batch", Needs: built, Run: tried(graphBatch)},
		{Name: "shared-memory", Needs: built, Run: tried(sharedMemory)},
		{Name: "shared-syscall", Needs: built, Run: tried(sharedSystemCalls)},
		{Name: "shared-panics", Needs: built, Run: tried(sharedPanics)},
		{Name: "jobs", Needs: built, Run: tried(jobs)},
		{Name: "jobs-merged", Needs: built, Run: tried(jobsMerged)},
		{Name: Close, Needs: opened, Run: (*Session).close},
	}
}

// Session is what the steps on one device share. They run one at a time.
type Session struct {
	// Device is the ID of the device that the step Open opens.
	Device string
	// Limit is how long the present step may take.
	Limit time.Duration

	engine  *engine.Engine
	dev     devices.Device
	program *program
}

// OpenEngine opens a selection of devices as the self-test needs them. With no
// disk cache every build is a real one, and leaves no file. A mode that waited
// after each command would hide faults of order, and would stop jobs from merging.
func OpenEngine(selection string) (*engine.Engine, error) {
	return engine.Open(engine.Options{Devices: selection, CacheLimit: engine.Off, Mode: engine.Async})
}

// Lost reports whether the session's device has failed, so that later steps need a new session.
func (s *Session) Lost() bool { return s.dev != nil && s.dev.Err() != nil }

func (s *Session) open() error {
	eng, err := OpenEngine(s.Device)
	if err != nil {
		return err
	}
	s.engine = eng
	s.dev = eng.Devices()[0]
	// A driver does most of its setting up for the first stream.
	stream, err := eng.NewStream()
	if err != nil {
		return err
	}
	return stream.Close()
}

func (s *Session) build() error {
	p, err := loadProgram(s.engine)
	if err != nil {
		return err
	}
	s.program = p
	return p.Build(context.Background(), s.dev)
}

func (s *Session) close() error { return s.engine.Close() }
