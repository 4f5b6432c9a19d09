package queue

import (
	"context"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// Stream runs commands on one device, in the order of the calls that enqueue
// them. It is safe for concurrent use, and is closed when it is unreachable.
//
// A call that enqueues does not wait for the device, except to keep memory
// bounded: while 512 commands are unfinished, or while those behind a host
// function number 32,768 or take 64 MiB.
type Stream stream.Handle

func (s *Stream) handle() *stream.Handle { return (*stream.Handle)(s) }

// StreamOptions shape a [Stream]. The zero value gives what [NewStream] does.
type StreamOptions struct {
	// Priority, if it is [High], asks a GPU to start the stream's kernels ahead of
	// those that other streams have waiting. A driver may ignore that, and the CPU
	// does. [Low] is the same as [Normal].
	Priority Priority
}

// NewStream returns a stream on dev.
func NewStream(dev devices.Device) (*Stream, error) { return NewStreamWith(dev, StreamOptions{}) }

// NewStreamWith is [NewStream] with options.
func NewStreamWith(dev devices.Device, opts StreamOptions) (*Stream, error) {
	d, err := device.Of(dev)
	if err != nil {
		return nil, err
	}
	if err := opts.Priority.check(); err != nil {
		return nil, err
	}
	h, err := stream.Open(d, opts.Priority == High)
	return (*Stream)(h), err
}

// Device returns the device that s runs on.
func (s *Stream) Device() devices.Device {
	if d := s.handle().Device(); d != nil {
		return d
	}
	return nil
}

// Launch enqueues a run of k over grid. It allocates nothing on a GPU. The
// first launch on a device builds the program there.
//
// Each argument is checked against the kernel's signature, and copied:
//   - for a number or a struct, a Go value of the same size and layout, such
//     as an int32 or uint32 for C's int;
//   - for a pointer or a slice, a [memory.Buffer] of the stream's device, or nil;
//   - for local memory, a [kernels.Local];
//   - for a Go kernel's struct that holds slices, any struct with the same fields
//     in the same order, which has a Buffer or a Local in the place of each slice.
func (s *Stream) Launch(k *kernels.Kernel, grid kernels.Grid, args ...any) error {
	return (*stream.Handle)(s).Launch((*program.Kernel)(k), (*program.Grid)(&grid), args)
}

// Batch calls f, and sends the launches that are enqueued on s meanwhile in
// bulk. Their order and results are as without it. Once a burst of the same
// kernels has been seen before, it goes out as a graph with its arguments
// patched in, which costs a fraction of plain launches.
//
// Launch still checks its arguments, but a failure of the driver arrives at
// Sync. Any other command, or a wait, sends what has gathered. Batch returns
// f's error, and the commands that f enqueued run in any case.
func (s *Stream) Batch(f func() error) error { return s.handle().Batch(f) }

// Call enqueues a host function, which runs on another goroutine once the
// commands before it have finished. Those after it wait until it returns.
//
// f runs exactly once. It gets the fault that Sync would report at that point,
// such as a lost device, and so can tell whether earlier results are valid. An
// error from f, or a panic, is a fault of the stream. f may use other streams,
// but must not wait for this one, or close the engine.
func (s *Stream) Call(f func(prior error) error) error { return s.handle().Call(f) }

// Sync waits until the commands enqueued so far have finished, and returns the
// first fault among them that no earlier Sync has returned. The stream goes on
// after a fault, unless its device is lost. Cancelling ctx ends only the wait.
func (s *Stream) Sync(ctx context.Context) error { return s.handle().Sync(ctx) }

// Query reports, without blocking, whether the commands enqueued so far have
// finished. If so, it also returns what Sync would, and leaves that for Sync.
func (s *Stream) Query() (bool, error) { return s.handle().Query() }

// Close ends the stream. It does not wait: commands that are already enqueued
// still run, and their events still report. A second Close does nothing.
func (s *Stream) Close() error { return s.handle().Close() }
