package queue

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHistogramIsWithinSevenPercentAtEveryScale(t *testing.T) {
	for d := time.Duration(1); d > 0; d += d/50 + 1 {
		var h histogram
		h.add(d)
		require.InEpsilon(t, float64(d), float64(h.quantile(0.5)), 0.07)
	}
	var h histogram
	assert.Zero(t, h.summary())
	h.add(-1)
	h.add(math.MaxInt64)
	assert.Zero(t, h.quantile(0.5))
	assert.InEpsilon(t, float64(math.MaxInt64), float64(h.quantile(1)), 0.07)
}

func TestHistogramQuantiles(t *testing.T) {
	var h histogram
	for i := range time.Duration(1000) {
		h.add((i + 1) * 1000)
	}
	l := h.summary()
	assert.InEpsilonSlice(t, []float64{500e3, 900e3, 990e3}, []float64{float64(l.P50), float64(l.P90), float64(l.P99)}, 0.07)
	assert.Equal(t, []int64{1000, 500_500_000}, []int64{l.Count, int64(l.Sum)})
}

func TestQuantilesForgetAndTotalsDoNot(t *testing.T) {
	for _, steps := range [][]time.Duration{{statsPeriod, 2 * statsPeriod}, {1000 * statsPeriod}} {
		var s outcomes
		s.host.add(5)
		for _, now := range steps {
			assert.EqualValues(t, 5, s.host.summary().P50)
			s.rotate(now)
		}
		assert.Equal(t, Latency{Count: 1, Sum: 5}, s.host.summary())
	}
}

func TestASumOfDurationsStopsAtTheLongest(t *testing.T) {
	var h histogram
	for range 3 {
		h.add(math.MaxInt64 / 2)
	}
	assert.EqualValues(t, math.MaxInt64, h.summary().Sum)
}
