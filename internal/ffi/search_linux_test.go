//go:build !hoist_nogpu && (amd64 || arm64)

package ffi

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

const libraryName = "libprobe.so.1"

func probeBytes(t *testing.T) []byte {
	data, err := os.ReadFile(headertest.Library(t, "testdata/probe.c"))
	require.NoError(t, err)
	return data
}

// writeLibrary puts data in a folder of its own, and returns its path.
func writeLibrary(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), libraryName)
	require.NoError(t, os.WriteFile(path, data, 0o666))
	return path
}

func TestALibraryCutAnywhereIsRefusedOrWhole(t *testing.T) {
	data := probeBytes(t)
	var refused int
	for size := 0; size < len(data); size += 199 {
		path := writeLibrary(t, data[:size])
		var table struct {
			Identity Proc `c:"identity"`
		}
		if err := Load(path, &table); err != nil {
			assert.Regexp(t, "truncated|not an ELF library", err, "at %d bytes", size)
			refused++
			continue
		}
		assert.EqualValues(t, 42, CallWord(&table.Identity, 42))
	}
	assert.Greater(t, refused, 10)
}

func TestALibraryForAnotherArchitectureIsAReasonOnlyIfThereIsNoOther(t *testing.T) {
	const machineAt = 18
	for name, change := range map[string]func([]byte){
		"EM_RISCV":   func(data []byte) { binary.LittleEndian.PutUint16(data[machineAt:], uint16(elf.EM_RISCV)) },
		"ELFCLASS32": func(data []byte) { data[elf.EI_CLASS] = byte(elf.ELFCLASS32) },
	} {
		data := probeBytes(t)
		good := writeLibrary(t, data)
		change(data)
		foreign := writeLibrary(t, data)
		assert.Regexp(t, "another architecture.*"+name, Load(foreign, &struct{}{}))

		s := search{libraryPath: []string{filepath.Dir(foreign)}}
		assert.ErrorIs(t, s.find(libraryName, nil).fault, errForeign)
		s.libraryPath = append(s.libraryPath, filepath.Dir(good))
		assert.Equal(t, good, s.find(libraryName, nil).path)
	}
}

func TestATruncatedCopyThatWouldNotBeLoadedIsNoFault(t *testing.T) {
	data := probeBytes(t)
	good := filepath.Dir(writeLibrary(t, data))
	cut := filepath.Dir(writeLibrary(t, data[:1024]))
	truncated := func(s search) bool { return s.findTruncated(libraryName, nil, map[string]bool{}) != nil }
	assert.False(t, truncated(search{libraryPath: []string{good, cut}}))
	assert.True(t, truncated(search{libraryPath: []string{cut, good}}))
	assert.False(t, truncated(search{program: object{rpath: []string{good}}, libraryPath: []string{cut}}))
	assert.True(t, truncated(search{program: object{runpath: []string{good}}, libraryPath: []string{cut}}))
}

func TestTheLoadersCacheIsReadAndMayBeDamaged(t *testing.T) {
	cache, err := os.ReadFile("/etc/ld.so.cache")
	if err != nil {
		t.Skip(err)
	}
	paths := cachedPaths(cache, "libc.so.6")
	require.NotEmpty(t, paths)
	assert.Equal(t, "libc.so.6", filepath.Base(paths[0]))
	for size := 0; size < len(cache); size += 1 + size/8 {
		assert.NotPanics(t, func() { cachedPaths(cache[:size], "libc.so.6") })
	}
}
