package bench

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// calibrated calibrates an operation that takes each, on a fake clock. The run with the number
// stalled, counted from 1, takes a minute longer. It returns the result and the number of runs.
func calibrated(t *testing.T, each time.Duration, stalled int) (n, runs int) {
	synctest.Test(t, func(t *testing.T) {
		op := func(n int) error {
			runs++
			if runs == stalled {
				time.Sleep(time.Minute)
			}
			time.Sleep(time.Duration(n) * each)
			return nil
		}
		var err error
		n, err = calibrate(&rig{ctx: t.Context(), opts: &Options{SampleTime: 20 * time.Millisecond}}, op, 1)
		require.NoError(t, err)
	})
	return n, runs
}

func TestNoSingleStallChangesTheOperationsInASample(t *testing.T) {
	_, runs := calibrated(t, 10*time.Microsecond, 0)
	for stalled := range runs + 1 {
		n, _ := calibrated(t, 10*time.Microsecond, stalled)
		require.Equal(t, 2000, n, "with a stall in run %d", stalled)
	}
}

func TestAVerySlowOperationIsWarmedUpOnlyTwice(t *testing.T) {
	n, runs := calibrated(t, time.Minute, 0)
	require.Equal(t, 1, n)
	require.Equal(t, 2, runs)
}
