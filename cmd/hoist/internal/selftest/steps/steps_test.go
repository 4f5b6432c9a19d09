package steps

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	_ "github.com/hoist-gpu/hoist/kernels/kerneltest"
)

func TestEachStepHasItsOwnNameAndFollowsThoseThatItNeeds(t *testing.T) {
	var earlier []string
	for _, step := range All() {
		require.NotContains(t, earlier, step.Name)
		require.Subset(t, earlier, step.Needs, step.Name)
		earlier = append(earlier, step.Name)
	}
	require.Equal(t, Close, earlier[len(earlier)-1])
}

func TestKerneltestFindsNothingInAnyStep(t *testing.T) {
	session := &Session{Device: "kerneltest", Limit: time.Minute}
	for _, step := range All() {
		require.NoError(t, step.Run(session), step.Name)
	}
}

func TestAComparisonNamesTheFirstWrongElement(t *testing.T) {
	require.NoError(t, compare("x", []int{1, 2}, []int{1, 2}))
	require.EqualError(t, compare("x", []int{1, 7, 3, 9}, []int{1, 2, 3, 4}),
		"x: 2 of 4 elements are wrong: element 1 is 7, and should be 2")
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func TestATrialEndsAtItsFirstFailureAndClosesWhatItMade(t *testing.T) {
	var closed []int
	err := tried(func(t *trial) {
		for i := range 2 {
			t.keep(closerFunc(func() error {
				closed = append(closed, i)
				return errors.New("not closed")
			}))
		}
		t.failf("first")
		t.failf("second")
	})(nil)
	require.EqualError(t, err, "first")
	require.Equal(t, []int{1, 0}, closed)
}

func TestAFailureToCloseOrOnAnotherGoroutineFailsATrial(t *testing.T) {
	broken := errors.New("broken")
	closing := func(t *trial) { t.keep(closerFunc(func() error { return broken })) }
	require.ErrorIs(t, tried(closing)(nil), broken)
	require.ErrorIs(t, tried(func(t *trial) { t.together(3, closing) })(nil), broken)
}

func TestATrialDoesNotHideOtherPanics(t *testing.T) {
	require.PanicsWithValue(t, "a bug", func() { _ = tried(func(*trial) { panic("a bug") })(nil) })
}
