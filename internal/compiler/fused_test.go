package compiler_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler"
	"github.com/hoist-gpu/hoist/internal/fusing"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

func TestTheFusedEntries(t *testing.T) {
	out, err := compiler.Compile(t.Context(), "language/fused", ".")
	require.NoError(t, err)
	m, err := manifest.Parse(out.Manifest)
	require.NoError(t, err)
	entry := func(t *testing.T, kernel string, format images.Format) []byte {
		t.Helper()
		data, err := fusing.Extract(out.Packed, kernel, string(format))
		require.NoError(t, err)
		return data
	}

	for name, k := range m.Kernels {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, name != "Count" && name != "Say", k.Fused, "a kernel has one unless it uses a global or prints")
			if k.Fused {
				assert.Zero(t, scalarNulls(entry(t, name, images.SPIRV)))
				accepts(t, entry(t, name, images.SPIRV), "spirv-val", "--target-env", "spv1.2")
				accepts(t, entry(t, name, images.PTX), "ptxas", "-arch=sm_90", "-O0")
			}
		})
	}
	t.Run("read rows and a ReadOnly through the read-only cache", func(t *testing.T) {
		// The record's own state is all that is left, and a failure reads that.
		usual, _, _ := strings.Cut(string(entry(t, "Mix", images.PTX)), "atom.")
		assert.Equal(t, 1, strings.Count(usual, "ld.global.")-strings.Count(usual, "ld.global.nc."))
	})
	t.Run("have only the tables that they read", func(t *testing.T) {
		assert.Equal(t, 1, strings.Count(string(entry(t, "Share", images.PTX)), "\n.global "))
		assert.NotContains(t, string(entry(t, "Saxpy", images.PTX)), "\n.global ")
	})
}
