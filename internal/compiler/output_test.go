package compiler_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

// committedWith is the Go release whose package math is inlined in the committed image.
const committedWith = "go1.26"

// accepts runs a tool on data, which goes after args as a file.
func accepts(t *testing.T, data []byte, tool string, args ...string) {
	t.Helper()
	path, err := exec.LookPath(tool)
	if err != nil {
		if path, err = exec.LookPath(filepath.Join("/opt/cuda/bin", tool)); err != nil {
			headertest.Skip(t, tool+" is not installed")
		}
	}
	cmd := exec.CommandContext(t.Context(), path, append(args, "input")...)
	cmd.Dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "input"), data, 0o600))
	text, err := cmd.CombinedOutput()
	assert.NoError(t, err)
	assert.Empty(t, string(text))
}

func TestTheOutputForTheWholeLanguage(t *testing.T) {
	out, err := compiler.Compile(t.Context(), "language", ".")
	require.NoError(t, err)

	t.Run("is what its tests run", func(t *testing.T) {
		if !strings.HasPrefix(runtime.Version(), committedWith) {
			t.Skip("the committed image depends on " + committedWith)
		}
		committed, err := os.ReadFile("language/kernels_gen.hoist")
		require.NoError(t, err)
		assert.True(t, bytes.Equal(committed, out.Packed), "it is stale: run go generate ./internal/compiler/language")
	})
	t.Run("orders atomics only if a result is used", func(t *testing.T) {
		fenced := map[string]bool{}
		for entry := range strings.SplitSeq(string(out.PTX), ".entry ") {
			name, body, _ := strings.Cut(entry, "(")
			fenced[name] = strings.Contains(body, "fence.")
		}
		assert.Subset(t, fenced, map[string]bool{"Contend": true, "Count": false})
	})
	t.Run("has no scalar null", func(t *testing.T) { assert.Zero(t, scalarNulls(out.SPIRV)) })
	file, err := images.Parse(out.Packed)
	require.NoError(t, err)
	require.Len(t, file.Images, 3, "SPIR-V, PTX, and SPIR-V without float64")
	for i, part := range file.Images {
		t.Run(fmt.Sprint("is valid in image ", i), func(t *testing.T) {
			if part.Format == images.PTX {
				accepts(t, part.Data, "ptxas", "-arch=sm_90", "-O0")
			} else {
				accepts(t, part.Data, "spirv-val", "--target-env", "spv1.2")
			}
		})
	}
}
