package algo

import (
	"fmt"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Memory returns the bytes of temporaries that a call needs on dev. Make the call
// in f, on the stream that f gets, which runs nothing. Its buffers may be from
// [Placeholder]. For several calls it returns the most that any one needs, since
// each gives its temporaries back. An error from f is returned.
func Memory(dev devices.Device, f func(s *queue.Stream) error) (int64, error) {
	if f == nil {
		return 0, fmt.Errorf("algo.Memory: %w: the function is nil", devices.ErrBadArgument)
	}
	return call.Measure(dev, f)
}

// Placeholder returns a buffer of n elements that takes no memory, for an algorithm
// inside [Memory]. Whatever else would use its elements refuses it, so in place of
// a view make another. If n is negative, or its bytes overflow an int, the algorithm refuses it too.
func Placeholder[T any](n int) memory.Buffer[T] { return call.Placeholder[T](n) }
