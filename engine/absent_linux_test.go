//go:build !hoist_nogpu && (amd64 || arm64)

package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

// A backend has a library, the file that binds its functions, and words from the name of its product.
type backend struct{ name, library, bindings, product string }

var (
	cuda      = backend{"cuda", "libcuda.so.1", "../devices/cuda/internal/cu/api.go", "NVIDIA's driver"}
	levelZero = backend{"levelzero", "libze_loader.so.1", "../devices/levelzero/internal/ze/api.go", "Level Zero loader"}
)

// stub returns C in which each of the back end's functions returns result.
func (b backend) stub(t *testing.T, result int) string {
	bindings, err := os.ReadFile(b.bindings)
	require.NoError(t, err)
	var source strings.Builder
	for _, match := range regexp.MustCompile("`c:\"(\\w+)").FindAllSubmatch(bindings, -1) {
		fmt.Fprintf(&source, "int %s(void) { return %d; }\n", match[1], result)
	}
	return source.String()
}

func compile(t *testing.T, library, source string, flags ...string) {
	cc := slices.Concat(headertest.Compiler(t), []string{"-shared", "-fPIC", "-o", library, "-xc", "-", "-xnone"}, flags)
	cmd := exec.Command(cc[0], cc[1:]...)
	cmd.Stdin = strings.NewReader(source)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// compileWithDependency returns the path of a second library, which the first needs.
func compileWithDependency(t *testing.T, library string) string {
	dependency := filepath.Join(filepath.Dir(library), "libneeded.so")
	compile(t, dependency, "int needed(void) { return 0; }", "-Wl,-soname,libneeded.so")
	compile(t, library, "int needed(void); int f(void) { return needed(); }", dependency)
	return dependency
}

// expectAbsent has setUp write the back end's library, and checks in a child that the engine
// goes on to the CPU, and that its reason has every one of the words.
func expectAbsent(t *testing.T, b backend, setUp func(library string), words ...string) {
	if !isChild() {
		folder := t.TempDir()
		setUp(filepath.Join(folder, b.library))
		runChild(t, "LD_LIBRARY_PATH="+folder)
		return
	}
	eng, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	defer eng.Close()
	why := eng.Absent()[b.name]
	require.ErrorIs(t, why, devices.ErrNoDevice)
	for _, word := range words {
		assert.ErrorContains(t, why, word)
	}
	_, err = engine.Open(engine.Options{Devices: b.name})
	assert.EqualError(t, err, why.Error())
}

func TestABadLibraryGivesTheReasonAndTheRemedy(t *testing.T) {
	const someCode = "int f(void) { return 0; }"
	for reason, damage := range map[string]func(t *testing.T, library string){
		"not an ELF library": func(t *testing.T, library string) {
			require.NoError(t, os.WriteFile(library, []byte("<html>Not found</html>"), 0o666))
		},
		"is truncated": func(t *testing.T, library string) {
			compile(t, library, someCode)
			require.NoError(t, os.Truncate(library, 1024))
		},
		"its end is blank": func(t *testing.T, library string) {
			compile(t, library, someCode)
			require.NoError(t, os.Truncate(library, 1024))
			require.NoError(t, os.Truncate(library, 1<<20))
		},
		"the wrong library": func(t *testing.T, library string) { compile(t, library, someCode) },
		"undefined symbol: gone": func(t *testing.T, library string) {
			compile(t, library, "int gone(void); int f(void) { return gone(); }")
		},
		"that it needs is missing: libneeded.so": func(t *testing.T, library string) {
			require.NoError(t, os.Remove(compileWithDependency(t, library)))
		},
		"libneeded.so cannot be loaded: it is truncated": func(t *testing.T, library string) {
			require.NoError(t, os.Truncate(compileWithDependency(t, library), 1024))
		},
	} {
		for _, b := range []backend{cuda, levelZero} {
			t.Run(b.name+" "+reason, func(t *testing.T) {
				expectAbsent(t, b, func(library string) { damage(t, library) }, reason, "reinstall", b.product)
			})
		}
	}
}

func TestATruncatedLibraryIsFoundAfterASemicolonInTheLibraryPath(t *testing.T) {
	if !isChild() {
		folder := t.TempDir()
		library := filepath.Join(folder, cuda.library)
		compile(t, library, cuda.stub(t, 0))
		require.NoError(t, os.Truncate(library, 1024))
		runChild(t, "LD_LIBRARY_PATH="+t.TempDir()+";"+folder)
		return
	}
	_, err := engine.Open(engine.Options{Devices: cuda.name})
	assert.ErrorContains(t, err, "is truncated")
}

func TestALibraryThatLacksAFunctionIsTooOld(t *testing.T) {
	for _, b := range []backend{cuda, levelZero} {
		t.Run(b.name, func(t *testing.T) {
			expectAbsent(t, b, func(library string) {
				compile(t, library, strings.Replace(b.stub(t, 0), "DeviceGet(", "Other(", 1))
			}, "too old", "DeviceGet", "update", b.product)
		})
	}
}

func TestALibraryWithNoDeviceGivesTheReasonAndTheRemedy(t *testing.T) {
	for _, c := range []struct {
		backend
		result int
		words  []string
	}{
		{cuda, 34, []string{"CUDA_ERROR_STUB_LIBRARY", "libcuda.so.1 is the toolkit's stub", "LD_LIBRARY_PATH"}},
		{cuda, 100, []string{"cuInit", "nvidia-smi", "--gpus"}},
		{cuda, 0, []string{"reports no GPU", "nvidia-smi"}},
		{cuda, 803, []string{"different versions", "reboot"}},
		{cuda, -1, []string{"is a stub, or its driver does not work", "reinstall"}},
		{levelZero, 34, []string{"is a stub", "reinstall"}},
		{levelZero, 0, []string{"no driver with a GPU: the loader lists none; "}},
		{levelZero, 0x78000001, []string{"zeInit returned ZE_RESULT_ERROR_UNINITIALIZED (0x78000001); "}},
	} {
		t.Run(fmt.Sprint(c.name, " ", c.result), func(t *testing.T) {
			expectAbsent(t, c.backend, func(library string) { compile(t, library, c.stub(t, c.result)) }, c.words...)
		})
	}
}

func TestADriverThatWouldEndTheProcessIsKeptFromTheLoader(t *testing.T) {
	// Like the real loader, this one binds its driver lazily.
	const loader = `#include <dlfcn.h>
		int zeInit(void) { return ((int (*)(void))dlsym(dlopen("libze_intel_gpu.so.1", RTLD_LAZY), "f"))(); }`
	for reason, size := range map[string]int64{"undefined symbol: gone": 1 << 20, "is truncated": 1024} {
		t.Run(reason, func(t *testing.T) {
			expectAbsent(t, levelZero, func(library string) {
				others := strings.NewReplacer("zeInit(", "other(", "zeInitDrivers(", "another(").Replace(levelZero.stub(t, 0))
				compile(t, library, others+loader, "-ldl")
				driver := filepath.Join(filepath.Dir(library), "libze_intel_gpu.so.1")
				compile(t, driver, "int gone(void); int f(void) { return gone(); }", "-Wl,-z,lazy")
				require.NoError(t, os.Truncate(driver, size))
			}, "libze_intel_gpu.so.1", reason, "reinstall Intel's compute runtime")
		})
	}
}

func TestAMismatchedNPUDriverDoesNotKeepTheLoaderFromStarting(t *testing.T) {
	expectAbsent(t, levelZero, func(library string) {
		compile(t, library, levelZero.stub(t, 0))
		driver := filepath.Join(filepath.Dir(library), "libze_intel_npu.so.1")
		compile(t, driver, "int gone(void); int f(void) { return gone(); }", "-Wl,-z,lazy")
	}, "the loader lists none")
}
