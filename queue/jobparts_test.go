package queue

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// takeTurns returns the ranks that get the next n turns, while only some have work.
func takeTurns(f *fairness, n int, busy ...rank) (turns [rankCount]int) {
	for range n {
		order := f.order()
		r := order[slices.IndexFunc(order[:], func(r rank) bool { return slices.Contains(busy, r) })]
		f.took(r)
		turns[r]++
	}
	return turns
}

func TestFairnessSharesTurnsSixteenToFourToOne(t *testing.T) {
	var f fairness
	for range 10 {
		assert.Equal(t, [rankCount]int{0, 16, 4, 1}, takeTurns(&f, 21, High.rank(), Normal.rank(), Low.rank()))
	}
	assert.Equal(t, [rankCount]int{nested: 50}, takeTurns(&f, 50, nested, High.rank()))
}

func TestFairnessSavesUpNoTurns(t *testing.T) {
	for _, alone := range []Priority{Low, Normal, High} {
		var f fairness
		takeTurns(&f, 1000, alone.rank())
		turns := takeTurns(&f, 21, High.rank(), Normal.rank(), Low.rank())
		assert.InDeltaSlice(t, []int{0, 16, 4, 1}, turns[:], 1, "after priority %d ran alone", alone)
	}
}

func TestATaskIsOnTwoListsIndependently(t *testing.T) {
	rng, tasks := rand.New(rand.NewPCG(1, 0)), make([]task, 8)
	lists, models := [2]taskList{{link: rankLink}, {link: liveLink}}, [2][]*task{}
	for range 2000 {
		which, x := rng.IntN(2), &tasks[rng.IntN(len(tasks))]
		l, model := &lists[which], models[which]
		if i := slices.Index(model, x); i >= 0 {
			l.remove(x)
			model = slices.Delete(model, i, i+1)
		} else {
			i = rng.IntN(len(model) + 1)
			l.insert(x, append([]*task{nil}, model...)[i])
			model = slices.Insert(model, i, x)
		}
		models[which] = model
		require.Equal(t, len(model), l.n)
		forwards, backwards := l.first, l.last
		for i := range model {
			require.Same(t, model[i], forwards)
			require.Same(t, model[len(model)-1-i], backwards)
			forwards, backwards = forwards.links[l.link].next, backwards.links[l.link].prev
		}
		require.True(t, forwards == nil && backwards == nil)
	}
}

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
		var s totals
		s.host.add(5)
		for _, now := range steps {
			assert.EqualValues(t, 5, s.host.summary().P50)
			s.rotate(now)
		}
		assert.Equal(t, Latency{Count: 1, Sum: 5}, s.host.summary())
	}
}
