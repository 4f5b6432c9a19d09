// Package engine opens devices, loads programs, and closes everything in order.
//
//	eng, err := engine.Open(engine.Options{})
//	defer eng.Close()
//	prog, err := eng.Load(image)
//	saxpy, err := prog.Kernel("saxpy")
//	s, err := eng.NewStream()
//
// Package memory allocates buffers, and package queue runs the work.
package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/internal/timeline"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// Engine is a set of open devices. It is safe for concurrent use. A process
// may have several, which share no buffers or programs.
type Engine struct {
	shared   *device.Engine
	devices  []*device.Device
	absent   map[string]error
	programs *program.Registry
	// selected reports that the user chose the devices.
	selected bool
	// loadsLibrary marks the second Engine that Open makes, through which Hoist's own programs are loaded.
	loadsLibrary bool

	shutdown sync.Once
	users    []device.User // set by shutdown
	closed   chan struct{}
	closeErr error // set before closed is closed
}

// Open opens the devices that opts or HOIST_DEVICE select. If neither does, it
// opens every GPU and the CPU. A device costs nothing until it is used.
func Open(opts Options) (*Engine, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	timelineAsked := opts.Timeline != ""
	opts.fromEnvironment()
	terms, err := parseSelection(opts.Devices)
	if err != nil {
		return nil, err
	}
	chosen, absent, err := choose(terms, opts.driverConfig())
	if err != nil {
		return nil, err
	}
	shared := opts.shared(len(chosen))
	e := &Engine{shared: shared, absent: absent, selected: len(terms) > 0, closed: make(chan struct{})}
	for i, d := range chosen {
		e.devices = append(e.devices, device.New(d, shared, i))
	}
	e.programs = program.NewRegistry(shared, e.devices)
	shared.Library.Loader = &Engine{shared: shared, programs: e.programs, loadsLibrary: true}
	if err := e.startTimeline(opts.Timeline); err != nil && timelineAsked {
		return nil, errors.Join(fmt.Errorf("%w: Options.Timeline: %w", devices.ErrBadArgument, err), e.Close())
	} else if err != nil {
		warnOfVariable(opts.Logger, "HOIST_TIMELINE", opts.Timeline, err)
	}
	return e, nil
}

func (e *Engine) startTimeline(path string) (err error) {
	if path == "" {
		return nil
	}
	if e.shared.Timeline, err = timeline.Create(path); err != nil {
		return err
	}
	e.shared.Timeline.NameProcess(0, "jobs that never started")
	for _, d := range e.devices {
		e.shared.Timeline.NameProcess(d.Index+1, d.String())
	}
	return nil
}

var errNoEngine = fmt.Errorf("%w: the engine is nil, or not one from Open", devices.ErrBadArgument)

func (e *Engine) opened() bool { return e != nil && e.shared != nil }

// Devices returns the engine's devices in the order in which they were
// selected, or else best first: discrete GPUs, integrated ones, the CPU.
func (e *Engine) Devices() (list []devices.Device) {
	if e.opened() {
		for _, d := range e.devices {
			list = append(list, d)
		}
	}
	return list
}

// Absent says, for each back end that was tried and has no device, why not.
func (e *Engine) Absent() map[string]error {
	if !e.opened() {
		return nil
	}
	return maps.Clone(e.absent)
}

// NewStream returns a stream on the first of [Engine.Devices]. For another
// device, use [queue.NewStream].
func (e *Engine) NewStream() (*queue.Stream, error) {
	if !e.opened() {
		return nil, errNoEngine
	}
	return queue.NewStream(e.devices[0])
}

// NewJobQueue returns a job queue over all of the engine's devices. For some
// of them, use [queue.NewJobQueue].
//
// Unless [Options.Devices] or HOIST_DEVICE names the CPU, it gets only the jobs
// that name it, and those that no healthy GPU can run.
func (e *Engine) NewJobQueue(opts queue.JobQueueOptions) (*queue.JobQueue, error) {
	if !e.opened() {
		return nil, errNoEngine
	}
	list := e.Devices()
	for i, d := range e.devices {
		if !e.selected && d.Props.Type == devices.CPU {
			list[i] = device.Fallback{Device: d}
		}
	}
	return queue.NewJobQueue(list, opts)
}

// Load returns the program that consists of the given images. They are
// checked now, and built for each device at first use.
func (e *Engine) Load(images ...[]byte) (*kernels.Program, error) {
	return e.LoadSource(kernels.Source{Images: images})
}

// LoadSource is Load for a program that also has Go kernels, build options or constants.
func (e *Engine) LoadSource(src kernels.Source) (*kernels.Program, error) {
	if !e.opened() {
		return nil, errNoEngine
	}
	p, err := e.load(program.Source(src))
	if err != nil {
		return nil, err
	}
	return (*kernels.Program)(program.NewHandle(p)), nil
}

func (e *Engine) load(src program.Source) (*program.Program, error) {
	if e.loadsLibrary {
		return e.programs.LoadLibrary(src)
	}
	p, err := e.programs.Load(src)
	if err != nil {
		return nil, err
	}
	if err := p.Unrunnable(e.devices...); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// SetThreadLimit changes [Options.ThreadLimit] for later launches. Zero or [Off] means none.
func (e *Engine) SetThreadLimit(n int) error {
	err := e.checkLimit(n)
	if err == nil {
		e.shared.Limits.Threads.Store(int64(max(0, n)))
		e.shared.Limits.Changes.Add(1)
	}
	return err
}

// SetTeamLimit changes [Options.TeamLimit] for later launches. Zero or [Off] means none.
func (e *Engine) SetTeamLimit(n int) error {
	err := e.checkLimit(n)
	if err == nil {
		e.shared.Limits.Teams.Store(int64(max(0, n)))
		e.shared.Limits.Changes.Add(1)
	}
	return err
}

func (e *Engine) checkLimit(n int) error {
	if !e.opened() {
		return errNoEngine
	}
	if n < Off {
		return fmt.Errorf("%w: the limit %d is negative", devices.ErrBadArgument, n)
	}
	return nil
}

// Close is Shutdown with no deadline.
func (e *Engine) Close() error { return e.Shutdown(context.Background()) }

// Shutdown closes the engine's job queues, which run the jobs that they have.
// It then refuses new work, waits for the commands that are enqueued, and frees
// every stream, program and buffer. Every call waits for the same shutdown.
//
// If ctx ends first, Shutdown cancels the jobs that are left and returns ctx's
// error. The rest happens when the devices' work has ended.
func (e *Engine) Shutdown(ctx context.Context) error {
	if !e.opened() {
		return nil
	}
	e.shutdown.Do(func() {
		e.announceClosing()
		idle := true
		e.users = e.shared.Users.Close()
		for _, u := range e.users {
			idle = u.Stop() && idle
		}
		if idle {
			e.refuse()
		}
		go e.close()
	})
	select {
	case <-e.closed:
		return e.closeErr
	case <-ctx.Done():
		for _, u := range e.users {
			u.Abort()
		}
		return ctx.Err()
	}
}

// announceClosing tells each device that can stop its kernels. No GPU can.
func (e *Engine) announceClosing() {
	for _, d := range e.devices {
		if interrupter, ok := d.Driver.(driver.Interrupter); ok {
			interrupter.Closing()
		}
	}
}

func (e *Engine) refuse() {
	e.programs.Close()
	for _, d := range e.devices {
		d.Refuse()
	}
}

func (e *Engine) close() {
	defer close(e.closed)
	for _, u := range e.users {
		<-u.Ended()
	}
	e.refuse()
	for _, d := range e.devices {
		d.Drain()
	}
	for _, d := range e.devices {
		e.closeErr = errors.Join(e.closeErr, d.Close())
	}
	if e.shared.Timeline != nil {
		e.closeErr = errors.Join(e.closeErr, e.shared.Timeline.Close())
	}
}
