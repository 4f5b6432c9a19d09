package devices

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hoist-gpu/hoist/images"
)

// The kinds of error, for [errors.Is]. They are the same on every back end.
var (
	// ErrNoDevice means that a device that was asked for is absent.
	ErrNoDevice = errors.New("no device")
	// ErrNoImage means that a program has no form that the device can run.
	ErrNoImage = errors.New("no image for the device")
	// ErrBadImage means that an image is damaged, or does not build or link.
	ErrBadImage = images.ErrInvalid
	// ErrNotFound means that a program has no such kernel, global or function.
	ErrNotFound = errors.New("not found")
	// ErrBadArgument means that the call was refused and did nothing.
	ErrBadArgument = errors.New("bad argument")
	// ErrUnsupported means that the device or its driver lacks a feature.
	ErrUnsupported = errors.ErrUnsupported
	// ErrOutOfMemory means that device or host memory ran out.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrDeviceLost means that the device has failed and does no more work.
	ErrDeviceLost = errors.New("device lost")
	// ErrClosed means that something was used after it was closed.
	ErrClosed = errors.New("closed")
)

// DriverError is a failed call of a GPU driver.
type DriverError struct {
	// Call is the driver's function, such as "zeModuleCreate".
	Call string
	// Code is what it returned, and Name the driver's name for that.
	Code uint32
	Name string
	// Log is the whole build or link log, if the call made one.
	Log string
	// Kind is one of this package's errors, or nil if none fits.
	Kind error
}

// Error names the call and its result, followed by the log.
func (e *DriverError) Error() string {
	text := fmt.Sprintf("%s returned %s (%#x)", e.Call, e.Name, e.Code)
	if e.Kind != nil {
		text = e.Kind.Error() + ": " + text
	}
	if log := strings.TrimSpace(e.Log); log != "" {
		text += "\n" + log
	}
	return text
}

// Unwrap returns e.Kind.
func (e *DriverError) Unwrap() error { return e.Kind }

// PanicError is a panic in Go code that Hoist ran: a kernel, a host function
// or a job.
type PanicError struct {
	// Value is the argument of panic. It is nil after [runtime.Goexit].
	Value any
	// Stack is that of the goroutine when it panicked. For a kernel on a GPU, it
	// is the file and line that failed, and then those of the calls around.
	Stack string
}

// Error gives the value, followed by the stack.
func (e *PanicError) Error() string {
	if e.Value == nil {
		return "runtime.Goexit was called\n" + e.Stack
	}
	return fmt.Sprintf("panic: %v\n%s", e.Value, e.Stack)
}

// Unwrap returns the value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
