package guard_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/guard"
)

func TestCallReturnsOnceItsFunctionHas(t *testing.T) {
	calls := 0
	assert.NoError(t, guard.Call(func() { calls++ }))
	assert.Equal(t, 1, calls)
}

func TestCallReturnsAPanicWithItsStack(t *testing.T) {
	var panicked *devices.PanicError
	require.ErrorAs(t, guard.Call(func() { _ = explode("value") }), &panicked)
	assert.Equal(t, "value", panicked.Value)
	assert.Contains(t, panicked.Stack, "guard_test.explode")
}

func TestCallReturnsAfterGoexit(t *testing.T) {
	returned, err := run(t, func() error { return guard.Call(runtime.Goexit) })
	assert.True(t, returned)
	var panicked *devices.PanicError
	require.ErrorAs(t, err, &panicked)
	assert.Nil(t, panicked.Value)
}

// The types below each have one method that calls the function that they are.
type (
	failsInError  func()
	failsInUnwrap func()
	failsInIs     func()
)

func (f failsInError) Error() string {
	f()
	return "Error"
}

func (failsInUnwrap) Error() string { return "Unwrap" }

func (f failsInUnwrap) Unwrap() error {
	f()
	return nil
}

func (failsInIs) Error() string { return "Is" }

func (f failsInIs) Is(error) bool {
	f()
	return false
}

func TestVetPassesOnASoundError(t *testing.T) {
	assert.NoError(t, guard.Vet(nil))
	for _, sound := range []error{io.EOF, &fs.PathError{Err: io.EOF}, errors.Join(io.EOF, fs.ErrExist)} {
		assert.Same(t, sound, guard.Vet(sound))
	}
}

func TestVetDoesNotAskAnErrorForItsText(t *testing.T) {
	asked := false
	assert.IsType(t, failsInError(nil), guard.Vet(failsInError(func() { asked = true })))
	assert.False(t, asked)
}

func TestVetReplacesAnErrorThatCannotBeUnwrapped(t *testing.T) {
	var nilPointer error = (*fs.PathError)(nil)
	for name, broken := range map[string]error{
		"a nil pointer":                 nilPointer,
		"a wrapped nil pointer":         fmt.Errorf("wrapped: %w", nilPointer),
		"a joined nil pointer":          errors.Join(io.EOF, nilPointer),
		"Unwrap panics":                 failsInUnwrap(func() { panic("on purpose") }),
		"Unwrap panics with a bad kind": failsInUnwrap(func() { panic(nilPointer) }),
		"Unwrap exits":                  failsInUnwrap(runtime.Goexit),
		"Is panics":                     failsInIs(func() { panic("on purpose") }),
		"Is exits":                      failsInIs(runtime.Goexit),
	} {
		t.Run(name, func(t *testing.T) {
			vetted := guard.Vet(broken)
			assert.ErrorContains(t, vetted, fmt.Sprintf("%T", broken))
			assert.ErrorAs(t, vetted, new(*devices.PanicError))
			assert.False(t, errors.Is(vetted, io.ErrClosedPipe))
			assert.Same(t, vetted, guard.Vet(vetted))
		})
	}
}

func TestBrokenTellsOfThePanicAndHidesItsValue(t *testing.T) {
	panicked := &devices.PanicError{Value: io.EOF}
	broken := guard.Broken(failsInError(runtime.Goexit), panicked)
	assert.ErrorContains(t, broken, "guard_test.failsInError")
	assert.ErrorContains(t, broken, panicked.Error())
	var found *devices.PanicError
	require.ErrorAs(t, broken, &found)
	assert.Same(t, panicked, found)
	assert.NotErrorIs(t, broken, io.EOF)
	assert.NotErrorAs(t, broken, new(*fs.PathError))
}

func TestTryReturnsAfterAPanic(t *testing.T) {
	began := false
	assert.NotPanics(t, func() {
		guard.Try(func() {
			began = true
			panic("on purpose")
		})
	})
	assert.True(t, began)
}
