package algo

import (
	"fmt"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Memory returns the bytes of temporary memory that a call of an algorithm needs on
// dev, without running it. Make the call in f, on the stream that f gets. Its
// buffers may come from [Placeholder]. If f makes several calls, Memory returns the
// greatest need, since each call gives its temporaries back. An error from f is
// returned.
func Memory(dev devices.Device, f func(s *queue.Stream) error) (int64, error) {
	if f == nil {
		return 0, fmt.Errorf("algo.Memory: %w: the function is nil", devices.ErrBadArgument)
	}
	return call.Measure(dev, f)
}

// Placeholder returns a buffer of n elements that takes no memory. It stands in for
// a real buffer in a call inside [Memory], and any other use of its elements is an
// error. That includes taking a view: make a shorter placeholder instead. If n is
// negative, or its size in bytes overflows an int, the algorithm refuses the
// placeholder.
func Placeholder[T any](n int) memory.Buffer[T] { return call.Placeholder[T](n) }
