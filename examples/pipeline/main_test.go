package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func folderOf(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i, name := range names {
		require.NoError(t, makeImage(filepath.Join(dir, name), 40+i, 30))
	}
	return dir
}

func list(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestDemoVerifiesItsOutput(t *testing.T) {
	useDevice(t)
	var status strings.Builder
	require.NoError(t, run(t.Context(), nil, &status))
	require.Contains(t, status.String(), "32/32")
	require.Contains(t, status.String(), "verified 32 images")
}

func TestEachImageGetsItsOwnOutput(t *testing.T) {
	useDevice(t)
	in, out := folderOf(t, "a.png", "a.jpg", "a.jpg.png", "b.JPEG", "notes.txt"), t.TempDir()
	require.NoError(t, makeImage(filepath.Join(in, "dot.png"), 1, 1))
	require.NoError(t, makeImage(filepath.Join(in, "line.png"), 1, 300))
	require.NoError(t, run(t.Context(), []string{in, out}, io.Discard))
	require.ElementsMatch(t, []string{"a.png.png", "a.jpg.png", "a.jpg.png.png", "b.JPEG.png", "dot.png.png", "line.png.png"}, list(t, out))
	require.NoError(t, verify(t.Context(), in, out))

	require.NoError(t, writePNG(filepath.Join(out, "a.png.png"), image.NewGray(image.Rect(0, 0, 40, 30))))
	require.ErrorContains(t, verify(t.Context(), in, out), "a.png.png differs")
}

func TestBadFileIsNamed(t *testing.T) {
	useDevice(t)
	good, err := os.ReadFile(filepath.Join(folderOf(t, "a.png"), "a.png"))
	require.NoError(t, err)
	huge := bytes.Clone(good)
	binary.BigEndian.PutUint32(huge[16:], 20_000)
	binary.BigEndian.PutUint32(huge[20:], 20_000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, data := range map[string][]byte{"unknown format": []byte("text"), "png: invalid format": good[:len(good)/2], "20000×20000": huge} {
		in, out := folderOf(t, "a.png", "z.png"), t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(in, "bad.png"), data, 0o600))
		err := convert(t.Context(), in, out, io.Discard)
		require.ErrorContains(t, err, "bad.png")
		require.ErrorContains(t, err, want)
		require.Subset(t, []string{"a.png.png", "z.png.png"}, list(t, out))
	}
}

func TestInputsAreNeverOverwritten(t *testing.T) {
	in := folderOf(t, "a.png", "a.png.png")
	require.ErrorContains(t, convert(t.Context(), in, in+"/.", io.Discard), "in the output folder")
	require.ErrorContains(t, convert(t.Context(), in, in+"/absent/..", io.Discard), "in the output folder")
	links := t.TempDir()
	if err := os.Symlink(filepath.Join(in, "a.png.png"), filepath.Join(links, "a.png")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	require.ErrorContains(t, convert(t.Context(), links, in, io.Discard), "in the output folder")
}

func TestNamesThatDifferInCaseAreRefused(t *testing.T) {
	in := folderOf(t, "a.png", "A.png")
	if len(list(t, in)) == 1 {
		t.Skip("this file system ignores case")
	}
	require.ErrorContains(t, convert(t.Context(), in, t.TempDir(), io.Discard), "would have one output")
}

func TestBadArguments(t *testing.T) {
	require.ErrorContains(t, run(t.Context(), []string{"in"}, io.Discard), "usage")
	require.ErrorContains(t, run(t.Context(), []string{t.TempDir(), t.TempDir()}, io.Discard), "no PNG or JPEG")
}

func TestFailedWriteIsNamedAndLeavesNothing(t *testing.T) {
	useDevice(t)
	in, out := folderOf(t, "a.png"), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(out, "a.png.png"), 0o700))
	require.ErrorContains(t, convert(t.Context(), in, out, io.Discard), "writing "+filepath.Join(out, "a.png.png"))
	require.Equal(t, []string{"a.png.png"}, list(t, out))
}

// onProgress is called whenever the bar is drawn.
type onProgress func()

func (f onProgress) Write(p []byte) (int, error) {
	if bytes.ContainsRune(p, '%') {
		f()
	}
	return len(p), nil
}

func TestInterruptLeavesOnlyWholeFiles(t *testing.T) {
	useDevice(t)
	names := make([]string, 8*runtime.GOMAXPROCS(0))
	for i := range names {
		names[i] = fmt.Sprint(i, ".png")
	}
	in, out := folderOf(t, names...), t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	require.ErrorIs(t, convert(ctx, in, out, onProgress(interrupt)), context.Canceled)
	written := list(t, out)
	require.NotEmpty(t, written)
	require.Less(t, len(written), len(names))
	for _, name := range written {
		src, err := readGray(filepath.Join(in, strings.TrimSuffix(name, ".png")))
		require.NoError(t, err)
		got, err := readGray(filepath.Join(out, name))
		require.NoError(t, err)
		require.Equal(t, reference(src), got)
	}
}

// useDevice keeps to the device in HOIST_DEVICE, or else the CPU.
func useDevice(t *testing.T) {
	t.Helper()
	device := cmp.Or(os.Getenv("HOIST_DEVICE"), "host")
	if device != "host" && strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") {
		t.Skip("Intel's driver executes nothing without a GPU")
	}
	t.Setenv("HOIST_DEVICE", device)
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
}
