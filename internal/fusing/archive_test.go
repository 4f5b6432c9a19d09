package fusing_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/fusing"
)

var modules = []fusing.Module{
	{Kernel: "A", Format: "spirv", Data: []byte("first")},
	{Kernel: "A", Format: "ptx", Data: bytes.Repeat([]byte("second"), 100)},
	{Kernel: "B", Format: "ptx", Data: []byte("third")},
}

// files returns a packed file, and the same with an archive of the modules.
func files(t *testing.T) (bare, whole []byte) {
	t.Helper()
	bare, err := os.ReadFile("../../images/testdata/golden.hoist")
	require.NoError(t, err)
	whole, err = fusing.Append(bytes.Clone(bare), modules)
	require.NoError(t, err)
	return bare, whole
}

func TestEachModuleComesBackByKernelAndFormat(t *testing.T) {
	_, whole := files(t)
	for _, m := range modules {
		data, err := fusing.Extract(whole, m.Kernel, m.Format)
		require.NoError(t, err)
		assert.Equal(t, m.Data, data)
	}
	_, err := fusing.Extract(whole, "B", "spirv")
	assert.Error(t, err)
}

func TestParsingPassesOverTheArchive(t *testing.T) {
	bare, whole := files(t)
	want, err := images.Parse(bare)
	require.NoError(t, err)
	got, err := images.Parse(whole)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestDamageNeverGivesAnotherModule(t *testing.T) {
	bare, whole := files(t)
	last := modules[len(modules)-1]
	for at := len(bare); at < len(whole); at++ {
		_, err := fusing.Extract(whole[:at], last.Kernel, last.Format)
		require.Error(t, err, "cut at %d", at)
		whole[at] ^= 0x80
		if data, err := fusing.Extract(whole, last.Kernel, last.Format); err == nil {
			require.Equal(t, last.Data, data, "changed at %d", at)
		}
		whole[at] ^= 0x80
	}
}
