package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
)

func TestOutputKeepsItsModeAndItsLinks(t *testing.T) {
	target := scratchFile(t, nil)
	require.NoError(t, os.Chmod(target, 0o762))
	dir := filepath.Dir(target)
	for link, to := range map[string]string{"link": "file", "dangling": "new"} {
		link = filepath.Join(dir, link)
		require.NoError(t, os.Symlink(to, link))
		succeed(t, "pack", "-o", link, sample("saxpy.spv"))
		assert.True(t, isLink(link))
		assert.Equal(t, []images.Format{images.SPIRV}, formatsIn(t, filepath.Join(dir, to)))
	}
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o762), info.Mode())
}

func TestOutputThatIsProtectedIsNotReplaced(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("no mode protects a file from root")
	}
	out := scratchFile(t, nil)
	require.NoError(t, os.Chmod(out, 0o400))
	fail(t, "permission denied", "pack", "-o", out, sample("saxpy.spv"))
}

func TestOutputMayBeStandardOutputOrADescriptor(t *testing.T) {
	packed := succeed(t, "pack", "-o", "/dev/stdout", sample("saxpy.spv"))
	assert.Equal(t, []images.Format{images.SPIRV}, formatsIn(t, scratchFile(t, []byte(packed))))

	f, err := os.Open(scratchFile(t, []byte("before")))
	require.NoError(t, err)
	defer f.Close()
	succeed(t, "pack", "-o", fmt.Sprint("/dev/fd/", f.Fd()), sample("saxpy.spv"))
	seen, err := io.ReadAll(f)
	require.NoError(t, err)
	assert.Equal(t, "before"+packed, string(seen))
}

func TestNoOutputIsReplacedIfAnotherFails(t *testing.T) {
	path := scratchFile(t, []byte("precious"))
	var outputs []*output
	for _, name := range []string{path, "/dev/full"} {
		o, err := newOutput(name)
		require.NoError(t, err)
		o.data, outputs = []byte("new"), append(outputs, o)
	}
	require.ErrorContains(t, writeOutputs(io.Discard, outputs...), `cannot write "/dev/full": no space left`)
	assert.Equal(t, "precious", string(content(t, path)))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1, "the temporary file is removed")
}

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := readFile("/dev/zero", 1<<20)
	assert.ErrorContains(t, err, "larger than the limit of 1 MiB")
}

func TestRunKeepsItsReportOutOfDataOnStandardOutput(t *testing.T) {
	needExecution(t)
	o := hoist(t, "run", packedKernels(t), "store", "--items", "1", "out:/dev/stdout:8", "i64:1", "u32:0x64636261")
	require.Zero(t, o.status, o.stderr)
	assert.Equal(t, "\x00\x00\x00\x00abcd", o.stdout)
	assert.Contains(t, o.stderr, " µs\n")
}
