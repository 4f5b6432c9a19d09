package stream

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// runLone runs some work n times, and returns how often that was in place, and the time in all.
func runLone(times *loneTimes, n int, copied time.Duration, inPlace func(i int) time.Duration) (count int, total time.Duration) {
	const work = 0xabc << 52
	for i := range n {
		run, took := loneRun{work: work, inPlace: times.favoursInPlace(work)}, copied
		if run.inPlace {
			took = inPlace(i)
			count++
		}
		times.note(run, took)
		total += took
	}
	return count, total
}

func always(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }

func TestWorkRunsInPlaceOnlyAfterItHasBeenQuickWithCopies(t *testing.T) {
	count, _ := runLone(new(loneTimes), trialRuns, 15*µs, always(10*µs))
	assert.Zero(t, count)
	count, _ = runLone(new(loneTimes), 1000, 15*µs, always(10*µs))
	assert.Greater(t, count, 980)
	count, _ = runLone(new(loneTimes), 1000, 2*longestInPlace, always(10*µs))
	assert.Zero(t, count)
}

func TestWorkThatIsSlowerInPlaceLosesLittle(t *testing.T) {
	const runs, copied = 20_000, 20 * µs
	for _, slow := range []time.Duration{21 * µs, 60 * µs, 500 * µs} {
		_, total := runLone(new(loneTimes), runs, copied, always(slow))
		assert.Less(t, total, runs*copied*107/100, "%v in place", slow)
	}
}

func TestAnInterruptionDoesNotEndRunningInPlace(t *testing.T) {
	count, _ := runLone(new(loneTimes), 1000, 15*µs, func(i int) time.Duration {
		if i%100 == 0 {
			return 5 * time.Millisecond
		}
		return 10 * µs
	})
	assert.Greater(t, count, 980)
}
