package images

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/fusing"
)

func imagesToPack(t *testing.T) (list []*Image) {
	for _, name := range []string{"saxpy.spv", "saxpy-pvc.zebin", "saxpy.ptx", "saxpy-sm_90a.cubin"} {
		list = append(list, sampleImage(t, name))
	}
	list[0].CompileOptions, list[0].LinkOptions = "-cl-mad-enable", "-cl-fast-relaxed-math"
	return list
}

func TestPackedImagesAreReadBackWhole(t *testing.T) {
	want := imagesToPack(t)
	packed, err := Pack(want...)
	require.NoError(t, err)
	for _, image := range want {
		image.Containers = []string{"offload binary"}
	}
	assert.Equal(t, &File{Images: want}, parsed(t, packed))
}

// Users keep packed files for ever, so golden.hoist is never written again.
func TestFilePackedByTheFirstVersionIsStillReadAndWritten(t *testing.T) {
	golden := sample(t, "golden.hoist")
	file := parsed(t, golden)
	require.Equal(t, []string{"spirv ", "zebin pvc", "ptx sm_90", "cubin sm_90a"}, targets(file))
	assert.Equal(t, "-cl-mad-enable", file.Images[0].CompileOptions)
	assert.Equal(t, "-cl-fast-relaxed-math", file.Images[0].LinkOptions)
	again, err := Pack(file.Images...)
	require.NoError(t, err)
	assert.Equal(t, golden, again)
}

func TestLLVMUnpacksWhatPackWrote(t *testing.T) {
	unpacker := tool(t, "llvm-offload-binary-22", "llvm-offload-binary")
	list, dir := imagesToPack(t), t.TempDir()
	packed, err := Pack(list...)
	require.NoError(t, err)
	packed, err = fusing.Append(packed, []fusing.Module{{Kernel: "as hoist gen adds it"}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "packed"), packed, 0o600))
	for i, match := range []string{"compile-opts=-cl-mad-enable", "triple=spirv64-intel,arch=pvc", "arch=sm_90", "arch=sm_90a"} {
		command := exec.CommandContext(t.Context(), unpacker, "packed", "--image=file=unpacked,"+match)
		command.Dir = dir
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		unpacked, err := os.ReadFile(filepath.Join(dir, "unpacked"))
		require.NoError(t, err)
		assert.Equal(t, list[i].Data, unpacked, match)
	}
}

func TestPackRefusesWhatCouldNotBeLoaded(t *testing.T) {
	code := sample(t, "saxpy.spv")
	for want, list := range map[string][]*Image{
		"no images":         nil,
		"1: it is nil":      {{Format: SPIRV, Data: code}, nil},
		"truncated":         {{Format: SPIRV, Data: code[:len(code)-4]}},
		`of format "ptx"`:   {{Format: PTX, Data: code}},
		"not a bare module": {{Format: SPIRV, Data: sample(t, "saxpy.offload")}},
		"NUL":               {{Format: SPIRV, Data: code, LinkOptions: "a\x00b"}},
	} {
		_, err := Pack(list...)
		assert.ErrorContains(t, err, want)
	}
}
