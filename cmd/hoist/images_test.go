package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
)

func sample(name string) string { return filepath.Join("..", "..", "images", "testdata", name) }

func content(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func scratchFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func formatsIn(t *testing.T, path string) (formats []images.Format) {
	var file images.File
	require.NoError(t, json.Unmarshal([]byte(succeed(t, "inspect", path, "--json")), &file))
	for _, image := range file.Images {
		formats = append(formats, image.Format)
	}
	return formats
}

func TestInspectListsAllThatAFileHolds(t *testing.T) {
	for name, lines := range map[string][]string{
		"golden.hoist": {
			"image 0: spirv 1.2, ", "  inside    offload binary\n", "  compile   -cl-mad-enable\n", "  link      -cl-fast-relaxed-math\n",
			"image 2: ptx 8.0 for sm_90, ", "  kernel    saxpy(float32, pointer, pointer, int32)\n", "image 3: cubin for sm_90a, ",
		},
		"signatures-translated.spv": {
			"  needs     float64\n", "  kernel    reduce(in *float32, scratch local *float32, out *float32), in groups of 64x2x1\n",
		},
		"globals.spv":              {"  global    counter, 4 bytes\n", "  global    primes, 8 bytes, read-only\n"},
		"constants-translated.spv": {"  constant  2: call1 float32\n"},
		"kernels.ptx":              {"  kernel    direct(pointer), with extern __shared__ memory\n"},
		"linked.ptx":               {"  export    thrice\n", "  import    twice\n"},
		"embedded.ar":              {"archive > host file > offload binary", `skipped archive entry "host.elf": host code`},
	} {
		out := succeed(t, "inspect", sample(name))
		for _, line := range lines {
			assert.Contains(t, out, line)
		}
	}
}

func TestInspectPrintsTheDescriptionAsJSON(t *testing.T) {
	want, err := images.Parse(content(t, sample("signatures-translated.spv")))
	require.NoError(t, err)
	want.Images[0].Data = nil
	var got images.File
	require.NoError(t, json.Unmarshal([]byte(succeed(t, "--json", "inspect", sample("signatures-translated.spv"))), &got))
	assert.Equal(t, want.Images[0].Kernels, got.Images[0].Kernels)
}

func TestInspectQuotesControlCharacters(t *testing.T) {
	data := bytes.ReplaceAll(content(t, sample("saxpy.spv")), []byte("saxpy"), []byte("\x1b[2Jk"))
	assert.Contains(t, succeed(t, "inspect", scratchFile(t, data)), `"\x1b[2Jk(`)
}

func TestInspectNamesTheFileAndWhatIsWrongWithIt(t *testing.T) {
	fail(t, "shader.spv: invalid image: a SPIR-V shader", "inspect", sample("shader.spv"))
	fail(t, "absent.spv", "inspect", "absent.spv")
	fail(t, "usage: hoist inspect [--json] FILE", "inspect")
	fail(t, "usage: hoist inspect [--json] FILE", "inspect", "a", "b")
}

func TestPackMayAddToOneOfItsInputs(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.hoist")
	assert.Empty(t, succeed(t, "pack", "-o", out, sample("saxpy.spv"), sample("saxpy.ptx")))
	succeed(t, "-o", out, "pack", out, sample("lz4.fatbin"))
	assert.Equal(t, []images.Format{images.SPIRV, images.PTX, images.Cubin, images.PTX}, formatsIn(t, out))
}

func TestPackSaysWhatItLeftOut(t *testing.T) {
	o := hoist(t, "pack", sample("embedded.ar"), "-o", os.DevNull)
	require.Zero(t, o.status, o.stderr)
	assert.Contains(t, o.stderr, `embedded.ar: left out archive entry "host.elf"`)
}

func TestPackThatFailsChangesNothing(t *testing.T) {
	out := scratchFile(t, []byte("precious"))
	dir := filepath.Dir(out)
	fail(t, "saxpy.cl: invalid image: OpenCL C source", "pack", "-o", out, sample("saxpy.spv"), sample("src/saxpy.cl"))
	fail(t, "usage: hoist pack", "pack", "-o", out)
	fail(t, "needs -o OUT", "pack", sample("saxpy.spv"))
	fail(t, "it is a folder", "pack", "-o", dir, sample("saxpy.spv"))
	fail(t, "cannot write", "pack", "-o", filepath.Join(dir, "absent", "out"), sample("saxpy.spv"))
	assert.Equal(t, "precious", string(content(t, out)))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestReadingStopsAtTheLimit(t *testing.T) {
	path := scratchFile(t, []byte("four"))
	data, err := readFile(path, 4)
	require.NoError(t, err)
	assert.Equal(t, "four", string(data))
	_, err = readFile(path, 3)
	assert.ErrorContains(t, err, "larger than the limit of 3 B")
}
