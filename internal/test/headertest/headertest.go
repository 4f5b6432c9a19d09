// Package headertest compares Go bindings with the C header that they follow.
// It reads the bindings' source, so a new one cannot be left out:
//
//   - a type's comment starts "Name is c_name.";
//   - a field, a constant and an entry of a map[Result] have their C name in the
//     comment beside them, or, for an entry, as the first string of its value;
//   - a function is a field of Procs, tagged as for ffi.Load.
//
// It also builds the small C libraries that tests of the bindings call.
package headertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Header says where a C header is, and how far it has to go.
type Header struct {
	// Env names a variable that holds the header's path. If that is unset, the
	// first of Paths that exists is taken.
	Env   string
	Paths []string

	// Version is a C expression for the header's version. A header before Oldest
	// is not used. One before Complete may lack the C names in Newer, and no others.
	Version          string
	Oldest, Complete int
	Newer            []string

	// Fallbacks are functions that are bound under an old name as well as under
	// the one that the header maps them to.
	Fallbacks []string
}

// Check compares the package under test with the header.
func Check(t *testing.T, h Header) {
	t.Helper()
	path := h.find(t)
	result, err := h.compare(Compiler(t), ".", path, t.TempDir())
	require.NoError(t, err)
	if result.version < h.Oldest {
		Skip(t, path+" is too old: set "+h.Env+" to a newer one")
	}
	for _, problem := range result.problems {
		t.Error(problem)
	}
	require.NotZero(t, result.checked, "no bindings were found")
	t.Logf("compared %d facts with %s", result.checked, path)
	if len(result.newer) > 0 {
		t.Logf("newer than that header (set %s to check them): %s", h.Env, strings.Join(result.newer, ", "))
	}
}

func (h Header) find(t *testing.T) string {
	t.Helper()
	if path := os.Getenv(h.Env); path != "" {
		require.FileExists(t, path, h.Env)
		return path
	}
	for _, path := range h.Paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	Skip(t, "no header at "+strings.Join(h.Paths, " or ")+": set "+h.Env+", or run scripts/test")
	return ""
}

// Compiler returns the command of the C compiler, or calls Skip.
func Compiler(t testing.TB) []string {
	t.Helper()
	cc := strings.Fields(os.Getenv("CC"))
	if len(cc) == 0 {
		cc = []string{"cc"}
	}
	if _, err := exec.LookPath(cc[0]); err != nil {
		Skip(t, "no C compiler: "+err.Error())
	}
	return cc
}

// Library builds a shared library from a C file, and returns its path.
func Library(t testing.TB, file string) string {
	t.Helper()
	// Looking at the file also tells go test's cache to watch it.
	require.FileExists(t, file)
	library := filepath.Join(t.TempDir(), "library.so")
	_, err := run(Compiler(t), "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, file)
	require.NoError(t, err)
	return library
}

// Skip skips a test for want of a tool, or fails it if HOIST_TEST_STRICT is 1.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("HOIST_TEST_STRICT") == "1" {
		t.Fatal("HOIST_TEST_STRICT forbids skipping: " + why)
	}
	t.Skip(why)
}
