package compiler_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/lower"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

// left returns what is left of a kernel, in the words of testdata/waste.
func left(k *ir.Kernel, r lower.Report) string {
	counts := map[string]int{"barriers": r.Barriers, "bytes": r.GroupMemory + r.ItemMemory}
	for i, v := range k.Code {
		switch {
		case v.Op == ir.Mark && v.Region.In(ir.Failure) && k.Code[i-1].Op == ir.Branch && isUsual(k.Code[:i]):
			counts["branches"]++
		case v.Op == ir.Store && v.Region.In(ir.Zeroing):
			counts["zeros"]++
		case v.Op == ir.LoadWide:
			counts["wide"]++
		}
	}
	var text strings.Builder
	for _, name := range []string{"barriers", "branches", "bytes", "wide", "zeros"} {
		if counts[name] > 0 {
			fmt.Fprintf(&text, " %s=%d", name, counts[name])
		}
	}
	return text.String()
}

// isUsual reports whether the last block of the code runs when nothing fails.
func isUsual(code []*ir.Value) bool {
	for _, v := range slices.Backward(code) {
		if v.Op == ir.Mark {
			return !v.Region.In(ir.Failure)
		}
	}
	return true
}

func TestOnlyWhatIsNeededIsLeftOfAKernel(t *testing.T) {
	text, err := os.ReadFile("testdata/waste/waste.go")
	require.NoError(t, err)
	wanted := regexp.MustCompile(`// left:(.*)\n`).FindAllStringSubmatch(string(text), -1)
	p, err := source.Load(t.Context(), "testdata/waste", ".")
	require.NoError(t, err)
	lowered, err := lower.Package(p)
	require.NoError(t, err)
	require.Len(t, lowered.Module.Kernels, len(wanted))
	for i, k := range lowered.Module.Kernels {
		assert.Equal(t, wanted[i][1], left(k, lowered.Reports[i]), k.Name)
	}
}
