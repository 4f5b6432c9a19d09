package stream

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/driver"
)

func bytesAt(from, n int) driver.Span {
	return driver.Span{Ptr: driver.Ptr{Addr: uintptr(from)}, Size: n}
}

func TestOnlyAWriteOrdersCommandsOnTheSameBytes(t *testing.T) {
	var h hazards
	h.note(bytesAt(100, 10), writing, 2)
	h.note(bytesAt(50, 10), reading, 3)
	assert.EqualValues(t, 2, h.last(bytesAt(109, 5), reading))
	assert.EqualValues(t, 3, h.last(bytesAt(0, 200), writing))
	assert.Zero(t, h.last(bytesAt(50, 10), reading))
	assert.Zero(t, h.last(bytesAt(60, 40), writing), "it only touches its neighbours")
	assert.Zero(t, h.last(bytesAt(105, 0), writing), "it is empty")
}

func TestHazardsMissNoConflictAmongRandomRanges(t *testing.T) {
	type access struct {
		span driver.Span
		use  use
		at   stage
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var h hazards
		var all []access
		for range 40 {
			next := access{bytesAt(rng.IntN(1000), rng.IntN(40)), rng.IntN(2) == 0, stage(1 + rng.IntN(50))}
			for _, earlier := range all {
				if earlier.span.Overlaps(next.span) && (earlier.use == writing || next.use == writing) {
					require.GreaterOrEqual(t, h.last(next.span, next.use), earlier.at)
				}
			}
			h.note(next.span, next.use, next.at)
			all = append(all, next)
		}
		for i := 1; i < len(h); i++ {
			require.LessOrEqual(t, h[i-1].to, h[i].from)
		}
	}
}
