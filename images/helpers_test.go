package images

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return data
}

// samples returns the names of the test files that match the patterns.
func samples(t testing.TB, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join("testdata", pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func parsed(t testing.TB, data []byte) *File {
	t.Helper()
	file, err := Parse(data)
	require.NoError(t, err)
	return file
}

func onlyImage(t testing.TB, data []byte) *Image {
	t.Helper()
	file := parsed(t, data)
	require.Len(t, file.Images, 1)
	return file.Images[0]
}

func sampleImage(t testing.TB, name string) *Image {
	t.Helper()
	return onlyImage(t, sample(t, name))
}

func assertRefused(t testing.TB, data []byte, reason string) {
	t.Helper()
	file, err := Parse(data)
	assert.Nil(t, file)
	assert.ErrorIs(t, err, ErrInvalid)
	assert.ErrorContains(t, err, reason)
}

func kernel(t testing.TB, image *Image, name string) Kernel {
	t.Helper()
	for _, k := range image.Kernels {
		if k.Name == name {
			return k
		}
	}
	require.Failf(t, "no such kernel", "%s", name)
	return Kernel{}
}

func signatures(image *Image) (list []string) {
	for _, k := range image.Kernels {
		list = append(list, k.String())
	}
	return list
}

// targets lists the format and architecture of each image.
func targets(file *File) (list []string) {
	for _, image := range file.Images {
		list = append(list, string(image.Format)+" "+image.Arch)
	}
	return list
}

// tool finds a program under any of its names, or skips the test.
func tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("HOIST_TEST_STRICT") == "1" {
		t.Fatalf("%s is not installed, and HOIST_TEST_STRICT forbids skipping", names[0])
	}
	t.Skipf("%s is not installed", names[0])
	return ""
}
