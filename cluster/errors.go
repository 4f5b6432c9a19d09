package cluster

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
)

var (
	// ErrDifferentInputs means that a batch was resumed with other inputs than it began with.
	ErrDifferentInputs = errors.New("the batch has different inputs")
	// ErrBatchLost means that a batch was taken over by another producer, was
	// removed, or expired, while its loop ran.
	ErrBatchLost = errors.New("the batch was lost")
)

// ItemError is the error of an item that workers gave up on. It matches the
// kind in package devices that its cause did, if any.
type ItemError struct {
	// Index is the item's place among the inputs, counted from 0.
	Index int
	// Attempts is how many attempts at it failed.
	Attempts int
	// Cause is the text of the last failure. At most 16 KiB of it are kept.
	Cause string

	kind error
}

func (e *ItemError) Error() string {
	return fmt.Sprintf("item %d failed at attempt %d: %s", e.Index, e.Attempts, e.Cause)
}

func (e *ItemError) Unwrap() error { return e.kind }

// kinds are the errors that keep their identity on the way to a producer. The names are part of the format.
var kinds = []struct {
	name string
	err  error
}{
	{"device-lost", devices.ErrDeviceLost},
	{"out-of-memory", devices.ErrOutOfMemory},
	{"no-device", devices.ErrNoDevice},
	{"no-image", devices.ErrNoImage},
	{"bad-image", devices.ErrBadImage},
	{"not-found", devices.ErrNotFound},
	{"bad-argument", devices.ErrBadArgument},
	{"unsupported", devices.ErrUnsupported},
	{"closed", devices.ErrClosed},
}

func nameOfKind(err error) string {
	for _, kind := range kinds {
		if errors.Is(err, kind.err) {
			return kind.name
		}
	}
	return "other"
}

func kindNamed(name string) error {
	for _, kind := range kinds {
		if kind.name == name {
			return kind.err
		}
	}
	return nil
}

// maxCause bounds the text of a failure.
const maxCause = 16 << 10

// causeOf returns err's text, cut to at most limit bytes.
func causeOf(err error, limit int) []byte {
	const mark = " [cut]"
	text := err.Error()
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
	}
	return []byte(text)
}

func badArgument(format string, args ...any) error {
	return fmt.Errorf("%w: %w", devices.ErrBadArgument, fmt.Errorf(format, args...))
}

// flatError is an error's text and kind, with none of its code.
type flatError struct {
	text string
	kind error
}

func flatten(err error) error { return flatError{err.Error(), kindNamed(nameOfKind(err))} }

func (e flatError) Error() string { return e.text }
func (e flatError) Unwrap() error { return e.kind }
