package compiler_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/compiler"
	"github.com/hoist-gpu/hoist/internal/compiler/lower"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

func TestTheOutputForEveryKindOfParameter(t *testing.T) {
	out, err := compiler.Compile(t.Context(), "language/parameters", ".")
	require.NoError(t, err)

	t.Run("is what its tests run", func(t *testing.T) {
		committed, err := os.ReadFile("language/parameters/kernels_gen.hoist")
		require.NoError(t, err)
		assert.True(t, bytes.Equal(committed, out.Packed), "it is stale: run go generate ./internal/compiler/language/parameters")
	})
	t.Run("is valid SPIR-V", func(t *testing.T) { accepts(t, out.SPIRV, "spirv-val", "--target-env", "spv1.2") })
	t.Run("is valid PTX", func(t *testing.T) { accepts(t, out.PTX, "ptxas", "-arch=sm_90", "-O0") })
	t.Run("passes only the variables that cannot be declared", func(t *testing.T) {
		m, err := manifest.Parse(out.Manifest)
		require.NoError(t, err)
		assert.Equal(t, []int{10245, 10240}, m.Kernels["Mixed"].Passed)
		assert.Empty(t, m.Kernels["SumInt32"].Passed)
	})
	t.Run("marks a ReadOnly unless a global is written", func(t *testing.T) {
		lowered, err := lower.Package(out.Program)
		require.NoError(t, err)
		marked := map[string]string{}
		for _, k := range lowered.Module.Kernels {
			var names []string
			for _, p := range k.Params {
				if p.ReadOnly {
					names = append(names, k.Names[p].Text)
				}
			}
			marked[k.Name] = strings.Join(names, " ")
		}
		assert.Subset(t, marked, map[string]string{"Add": "x y", "GatherInt32": "w.Strided.Data", "Accumulate": "", "Transpose": ""})
	})
}

func TestARefusalSaysWhichInstanceItIsAbout(t *testing.T) {
	_, err := compiler.Compile(t.Context(), "testdata/parameters", ".")
	require.Error(t, err)
	assert.Regexp(t, `and string holds more.*\n\t.*parameters\.go:\d+:1: in OneInstance\[string\]\n`, err.Error())
	assert.NotContains(t, err.Error(), "OneInstance[int32]")
}
