package headertest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// AtEveryStackDepth checks the result of a foreign call with an out parameter.
// At some depths the stack grows, and so moves, after the address was taken.
func AtEveryStackDepth(t *testing.T, want uintptr, call func() uintptr) {
	t.Helper()
	got := make(chan uintptr)
	for frames := range 1000 {
		go func() { got <- descend(frames, call) }()
		require.Equal(t, want, <-got, "below %d frames", frames)
	}
}

// descend calls f with that many more frames on the stack.
func descend(frames int, f func() uintptr) uintptr {
	if frames == 0 {
		return f()
	}
	return descend(frames-1, f)
}
