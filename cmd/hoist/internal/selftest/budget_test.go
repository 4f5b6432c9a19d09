package selftest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

func TestAStepHasAThirdOfTheTimeAndASlowOneTwoThirds(t *testing.T) {
	b := newBudget(30*time.Second, second(0))
	require.Equal(t, 10*time.Second, b.limit(second(1), false, false))
	require.Equal(t, 20*time.Second, b.limit(second(1), true, false))
}

func TestNoStepOutlastsItsDevicesTime(t *testing.T) {
	b := newBudget(30*time.Second, second(0))
	require.Equal(t, 2*time.Second, b.limit(second(28), false, false))
	require.Equal(t, 2*time.Second, b.limit(second(28), true, false))
	require.Zero(t, b.limit(second(31), false, false))
	b.nextDevice(second(31))
	require.Equal(t, 10*time.Second, b.limit(second(31), false, false))
}

func TestAReplacedChildGetsAWholeShareOrNothing(t *testing.T) {
	b := newBudget(30*time.Second, second(0))
	require.Equal(t, 10*time.Second, b.limit(second(20), false, true))
	require.Zero(t, b.limit(second(21), false, true))
}

func TestAfterAHangEverythingEndsWithinOneTimeoutOfTheStart(t *testing.T) {
	b := newBudget(30*time.Second, second(0))
	b.nextDevice(second(5))
	b.noteHang()
	b.nextDevice(second(16))
	require.Equal(t, 14*time.Second, b.limit(second(16), true, false))
	require.Zero(t, b.limit(second(21), false, false))
}

func TestTheDefaultLeavesTimeToKillAChildWithinThirtySeconds(t *testing.T) {
	require.Less(t, DefaultTimeout+killWait, 30*time.Second)
}
