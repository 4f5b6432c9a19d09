package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/random"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Uniform fills dst with uniform random numbers: floats in [0, 1), or integers of any value that T has.
//
// dst[i] is what Uniform[T](seed, offset+i) of package kernels/philox returns, where the sum wraps around. So the bits are
// the same on every device, and a buffer may be filled in parts. For new numbers, advance the offset or change the seed.
func Uniform[T kernels.Number](s *queue.Stream, dst memory.Buffer[T], seed, offset uint64) error {
	c := call.Begin(s, "Uniform")
	call.Writes(c, "dst", dst)
	random.Uniform(c, dst, seed, offset)
	return c.End()
}

// Normal fills dst with random numbers from the normal distribution with a mean of 0 and a variance
// of 1. They are those of Normal[T] of package kernels/philox, and it is otherwise as [Uniform].
func Normal[T Float](s *queue.Stream, dst memory.Buffer[T], seed, offset uint64) error {
	c := call.Begin(s, "Normal")
	call.Writes(c, "dst", dst)
	random.Normal(c, dst, seed, offset)
	return c.End()
}
