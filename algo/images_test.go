package algo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/test/rig"
)

// This is the one test that also runs on Intel's driver with no GPU.
func TestEveryKernelIsSeparateAndBuilds(t *testing.T) {
	rig.NeedGPU(t)
	names := rig.Must(filepath.Glob("internal/*/*.hoist"))(t)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(filepath.Dir(name)), func(t *testing.T) {
			t.Parallel()
			data := rig.Must(os.ReadFile(name))(t)
			for _, img := range rig.Must(images.Parse(data))(t).Images {
				require.Len(t, img.Kernels, 1, "a first call would build kernels that it does not need")
			}
			program := rig.Must(rig.Engine.Load(data))(t)
			defer program.Close()
			require.NoError(t, program.Build(t.Context(), rig.Target))
		})
	}
}
