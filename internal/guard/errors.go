package guard

import (
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
)

// Call runs f, and returns a *devices.PanicError if f panics or calls
// runtime.Goexit. Unlike Run it always returns, which costs a goroutine.
func Call(f func()) error {
	done := make(chan error, 1)
	go Run(func() error { f(); return nil }, func(err error) { done <- err })
	return <-done
}

// Try runs f on the caller's goroutine, and ignores a panic in it.
func Try(f func()) {
	defer ignorePanic()
	f()
}

var errNever = errors.New("no error wraps this one")

// Vet returns a user's error, unless errors.Is would panic on it, as it does on
// most nil pointers in an error. It then returns an error that says so.
func Vet(err error) error {
	if err == nil {
		return nil
	}
	if panicked := Call(func() { _ = errors.Is(err, errNever) }); panicked != nil {
		return Broken(err, panicked)
	}
	return err
}

// Broken stands in for err, one of whose methods has panicked.
func Broken(err, panicked error) error {
	return &brokenError{kind: fmt.Sprintf("%T", err), panicked: panicked}
}

type brokenError struct {
	kind     string
	panicked error
}

func (e *brokenError) Error() string {
	return fmt.Sprintf("an error of type %s cannot be unwrapped, perhaps because it holds a nil pointer: %v", e.kind, e.panicked)
}

// As finds the panic. There is no Unwrap, since the panic's value may be as broken as the error was.
func (e *brokenError) As(target any) bool {
	into, ok := target.(**devices.PanicError)
	return ok && errors.As(e.panicked, into)
}
