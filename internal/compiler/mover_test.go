package compiler_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/compiler"
)

func TestTheOutputForTheMover(t *testing.T) {
	out, err := compiler.Compile(t.Context(), "builtin", ".")
	require.NoError(t, err)

	t.Run("is what the library embeds", func(t *testing.T) {
		const stale = "it is stale: run go generate ./internal/compiler/builtin"
		spirv, err := os.ReadFile("../../queue/internal/stream/mover.spv")
		require.NoError(t, err)
		assert.True(t, bytes.Equal(spirv, out.SPIRV), stale)
		ptx, err := os.ReadFile("../../queue/internal/stream/mover.ptx")
		require.NoError(t, err)
		_, afterHeader, _ := bytes.Cut(ptx, []byte("\n"))
		assert.True(t, bytes.Equal(afterHeader, out.PTX), stale)
	})
	t.Run("moves 16 bytes at once, and waits for nothing", func(t *testing.T) {
		assert.Contains(t, string(out.PTX), "ld.global.v4.b32")
		assert.Contains(t, string(out.PTX), "st.global.v4.b32")
		assert.NotContains(t, string(out.PTX), "bar.")
	})
	t.Run("is valid PTX", func(t *testing.T) { accepts(t, out.PTX, "ptxas", "-arch=sm_90") })
	t.Run("is valid SPIR-V", func(t *testing.T) { accepts(t, out.SPIRV, "spirv-val", "--target-env", "spv1.2") })
}
