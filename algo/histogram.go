package algo

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/histogram"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Histogram cuts [low, high) into len(counts) bins of equal width, and overwrites
// counts with the number of the elements of src in each. It does not count NaNs, nor
// values outside the range. low and high must be finite, and low the less.
//
// The bin of v is (v-low) × len(counts) / (high-low), rounded down, and is the same
// on every device. For integers it is exact if low and high are whole. Floats are
// binned in their own precision, so one that is as near to the edge between two bins
// as a few rounding errors of high-low may be counted on its other side.
func Histogram[T kernels.Number](s *queue.Stream, counts memory.Buffer[int32], src memory.Buffer[T], low, high float64) error {
	c := call.Begin(s, "Histogram")
	call.Writes(c, "counts", counts)
	call.Reads(c, "src", src)
	c.Countable("counts", counts.Len())
	c.Countable("src", src.Len())
	switch {
	case math.IsNaN(low) || math.IsInf(low, 0):
		c.Refuse("low is %v, and must be finite", low)
	case math.IsNaN(high) || math.IsInf(high, 0):
		c.Refuse("high is %v, and must be finite", high)
	case low >= high:
		c.Refuse("the range is empty: low is %v, and must be less than high, which is %v", low, high)
	}
	histogram.Count(c, counts, src, low, high)
	return c.End()
}
