package fast

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/test/rig"
)

var committedImage = sync.OnceValues(func() (*images.File, error) { return images.Parse(_KernelsImage) })

// ptxOf returns the code of a kernel in the committed image.
func ptxOf(t *testing.T, kernel string) string {
	t.Helper()
	file := rig.Must(committedImage())(t)
	at := slices.IndexFunc(file.Images, func(image *images.Image) bool { return image.Format == images.PTX })
	require.GreaterOrEqual(t, at, 0)
	_, rest, found := strings.Cut(string(file.Images[at].Data), ".entry "+kernel+"(")
	require.True(t, found, kernel)
	code, _, _ := strings.Cut(rest, ".entry ")
	return code
}

// The other tests would pass with slow code too. This one shows that it is the fast code that they run.
func TestTheKernelsUseTheFastInstructions(t *testing.T) {
	for kernel, wanted := range map[string][]string{
		"Collect256":   {"shfl.sync"},
		"Exchange256":  {"shfl.sync", "vote.sync.ballot", "match.any.sync"},
		"HandOver":     {"st.release", "ld.acquire"},
		"Unordered":    {"st.relaxed", "ld.relaxed"},
		"RelayQuads":   {"ld.global.v4", "st.global.v4", "ld.shared.v4", "st.shared.v4"},
		"ShiftBytes":   {"ld.global.v4", "st.global.v4", "ld.shared.v4", "st.shared.v4"},
		"ShiftFloat16": {"ld.global.v4", "st.global.v4", "ld.shared.v4", "st.shared.v4"},
		"ShiftFloat64": {"ld.global.v2", "st.global.v2", "ld.shared.v2", "st.shared.v2"},
		"Widen":        {"cvt.f32.f16"},
		"Narrow":       {"cvt.rn.f16.f32"},
		"Dot":          {"dp4a.s32", "dp4a.u32"},
		"Carry":        {"mul.hi.u64", "addc", "subc"},
		"Approximate":  {"div.full", "sqrt.approx", "ex2.approx", "lg2.approx", "sin.approx", "cos.approx"},
		"Unroll":       {".maxnreg 32"},
		"LocateInRow":  {".reqntid 96, 1, 1"},
	} {
		code := ptxOf(t, kernel)
		for _, instruction := range wanted {
			assert.True(t, strings.Contains(code, instruction), "%s lacks %s", kernel, instruction)
		}
	}
}

func TestAnItemVarIsInRegistersUnlessAVariableIndexesIt(t *testing.T) {
	for kernel, inMemory := range map[string]bool{"Keep": false, "Accumulate": false, "Collect": false, "Exchange": false, "Count": true} {
		assert.Equal(t, inMemory, strings.Contains(ptxOf(t, kernel), ".local"), "whether %s uses an item's memory", kernel)
	}
}
