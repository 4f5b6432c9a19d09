package guard_test

import (
	"io"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/guard"
)

// run guards f on a goroutine of its own. It tells whether Run returned, and what done got.
func run(t *testing.T, f func() error) (returned bool, err error) {
	t.Helper()
	var results []error
	var wg sync.WaitGroup
	wg.Go(func() {
		guard.Run(f, func(err error) { results = append(results, err) })
		returned = true
	})
	wg.Wait()
	require.Len(t, results, 1, "calls of done")
	return returned, results[0]
}

func TestDoneGetsTheResult(t *testing.T) {
	for _, want := range []error{nil, io.EOF} {
		returned, err := run(t, func() error { return want })
		assert.True(t, returned)
		assert.Equal(t, want, err)
	}
}

func explode(value any) error { panic(value) }

func TestAPanicBecomesAnErrorWithItsStack(t *testing.T) {
	returned, err := run(t, func() error { return explode(io.EOF) })
	assert.True(t, returned)
	var panicked *devices.PanicError
	require.ErrorAs(t, err, &panicked)
	assert.Equal(t, io.EOF, panicked.Value)
	assert.Contains(t, panicked.Stack, "guard_test.explode")
}

func TestANilPanicIsNotTakenForGoexit(t *testing.T) {
	returned, err := run(t, func() error { return explode(nil) })
	assert.True(t, returned)
	assert.ErrorAs(t, err, new(*runtime.PanicNilError))
}

func TestGoexitStillReachesDone(t *testing.T) {
	returned, err := run(t, func() error { runtime.Goexit(); return nil })
	assert.False(t, returned)
	var panicked *devices.PanicError
	require.ErrorAs(t, err, &panicked)
	assert.Nil(t, panicked.Value)
	assert.Contains(t, panicked.Stack, "runtime.Goexit")
}

func TestAPanicInDoneIsNotSwallowed(t *testing.T) {
	assert.PanicsWithValue(t, "done", func() {
		guard.Run(func() error { return explode("f") }, func(error) { panic("done") })
	})
}

func TestRunDoesNotAllocate(t *testing.T) {
	var got error
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		guard.Run(func() error { return io.EOF }, func(err error) { got = err })
	}))
	assert.Equal(t, io.EOF, got)
}
