//go:build !hoist_nogpu && (amd64 || arm64)

package ffi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// search follows the rules of ld.so(8) to the file that dlopen would take.
type search struct {
	program object
	// libraryPath is LD_LIBRARY_PATH, and cache the bytes of /etc/ld.so.cache.
	libraryPath []string
	cache       []byte
}

// startingLibraryPath is read early, since the dynamic loader sees no later change.
// In this list alone, a semicolon separates folders as a colon does.
var startingLibraryPath = strings.ReplaceAll(os.Getenv("LD_LIBRARY_PATH"), ";", ":")

var thisProgram = sync.OnceValue(func() object {
	path, _ := os.Executable() // without which the program's own folders go unsearched
	return readObject(path)
})

func systemSearch() *search {
	program := thisProgram()
	cache, _ := os.ReadFile("/etc/ld.so.cache") // which not every system has
	return &search{program: program, libraryPath: splitFolders(startingLibraryPath, program.path), cache: cache}
}

// defaultFolders covers the distributions' layouts. Files for other processors are passed over.
var defaultFolders = []string{
	"/lib/" + native.triplet, "/usr/lib/" + native.triplet, "/lib64", "/usr/lib64", "/lib", "/usr/lib",
}

// find returns the first file that the dynamic loader would not pass over, or
// else the first that it would, or else the zero object. The library is needed
// by the first of parents, which is needed by the next.
func (s *search) find(library string, parents []object) object {
	var passedOver object
	for _, path := range s.candidates(library, parents) {
		found := readObject(path)
		switch {
		case errors.Is(found.fault, fs.ErrNotExist), errors.Is(found.fault, syscall.ENOTDIR):
		case errors.Is(found.fault, errForeign), errors.Is(found.fault, fs.ErrPermission):
			if passedOver.path == "" && exists(path) {
				passedOver = found
			}
		default:
			return found
		}
	}
	return passedOver
}

// exists is false for a name in a folder that may not be searched.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// findTruncated returns the first truncated file that loading library would map, or nil.
func (s *search) findTruncated(library string, parents []object, seen map[string]bool) *object {
	if seen[library] {
		return nil
	}
	seen[library] = true
	found := s.find(library, parents)
	if found.path == "" || loaded(library) {
		return nil
	}
	if errors.Is(found.fault, errTruncated) {
		return &found
	}
	parents = slices.Concat([]object{found}, parents)
	for _, needed := range found.needed {
		if truncated := s.findTruncated(needed, parents, seen); truncated != nil {
			return truncated
		}
	}
	return nil
}

func (s *search) candidates(library string, parents []object) []string {
	if strings.Contains(library, "/") {
		return []string{library}
	}
	in := func(folders []string) (paths []string) {
		for _, folder := range folders {
			paths = append(paths, filepath.Join(folder, library))
		}
		return paths
	}
	parents = slices.Concat(parents, []object{s.program})
	var rpath []string
	if len(parents[0].runpath) == 0 {
		for _, parent := range parents {
			rpath = append(rpath, parent.rpath...)
		}
	}
	return slices.Concat(in(rpath), in(s.libraryPath), in(parents[0].runpath), cachedPaths(s.cache, library), in(defaultFolders))
}

// splitFolders splits a search path that belongs to the file at owner.
func splitFolders(list, owner string) []string {
	origin := filepath.Dir(owner)
	return filepath.SplitList(strings.NewReplacer("${ORIGIN}", origin, "$ORIGIN", origin).Replace(list))
}

// The layout of glibc's ld.so.cache. An older format may come before the magic,
// from which all offsets count.
const (
	cacheMagic      = "glibc-ld.so.cache1.1"
	cacheHeaderSize = 48
	cacheEntrySize  = 24
	cacheNameAt     = 4
	cachePathAt     = 8
)

// cachedPaths returns the files that a cache lists under a name, best first.
func cachedPaths(cache []byte, library string) (paths []string) {
	start := bytes.Index(cache, []byte(cacheMagic))
	if start < 0 || len(cache)-start < cacheHeaderSize {
		return nil
	}
	cache = cache[start:]
	text := func(field []byte) string {
		offset := min(int(binary.LittleEndian.Uint32(field)), len(cache))
		before, _, _ := bytes.Cut(cache[offset:], []byte{0})
		return string(before)
	}
	entries := cache[cacheHeaderSize:]
	count := min(int(binary.LittleEndian.Uint32(cache[len(cacheMagic):])), len(entries)/cacheEntrySize)
	for entry := range slices.Chunk(entries[:count*cacheEntrySize], cacheEntrySize) {
		if text(entry[cacheNameAt:]) == library {
			paths = append(paths, text(entry[cachePathAt:]))
		}
	}
	return paths
}
