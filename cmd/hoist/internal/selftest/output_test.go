package selftest

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestAnExcerptIsTheEndOfWhatIsNew(t *testing.T) {
	var o output
	for i := range 100 {
		fmt.Fprintf(&o, "line %d\r\n", i)
	}
	lines := strings.Split(o.excerpt(), "\n")
	require.Len(t, lines, tailLines)
	require.Equal(t, "line 80", lines[0])
	require.Equal(t, "line 99", lines[tailLines-1])
	require.Empty(t, o.excerpt())
}

func TestAnExcerptKeepsTheCauseAheadOfManyStacks(t *testing.T) {
	var o output
	fmt.Fprintln(&o, "SIGSEGV: segmentation violation")
	for i := range 1000 {
		fmt.Fprintf(&o, "goroutine %d [running]:\nmain.f()\n", i)
	}
	lines := strings.Split(o.excerpt(), "\n")
	require.Len(t, lines, 1+stackLines)
	require.Equal(t, []string{"SIGSEGV: segmentation violation", "goroutine 0 [running]:"}, lines[:2])
}

func TestEndlessOutputIsBounded(t *testing.T) {
	var o output
	chunk := strings.Repeat("€", 10_000)
	for range 200 {
		fmt.Fprint(&o, chunk)
		require.LessOrEqual(t, len(o.text), 2*keptOutput)
	}
	excerpt := o.excerpt()
	require.InDelta(t, lineBytes, len(excerpt), 4)
	require.True(t, utf8.ValidString(excerpt))
}
