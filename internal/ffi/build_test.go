//go:build !hoist_nogpu && linux && (amd64 || arm64)

package ffi_test

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

// buildProgram builds testdata/load, with CGO_ENABLED set to cgo.
func buildProgram(t *testing.T, cgo string, flags ...string) string {
	if testing.Short() {
		t.Skip("it builds a program, which is the same whatever flags the test has")
	}
	program := filepath.Join(t.TempDir(), "load")
	cmd := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", program}, flags, []string{"./testdata/load"})...)
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED="+cgo, "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return program
}

func output(t *testing.T, program string, args ...string) string {
	out, err := exec.Command(program, args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func hasTrampoline(t *testing.T, program string) bool {
	file, err := elf.Open(program)
	require.NoError(t, err)
	defer file.Close()
	symbols, err := file.Symbols()
	require.NoError(t, err)
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
		return s.Name == "enter" || strings.HasSuffix(s.Name, "/internal/ffi.enterAddr")
	})
}

func TestThePortableTagLeavesOutTheTrampolineAndStillCalls(t *testing.T) {
	portable := buildProgram(t, "0", "-tags", "hoist_portable")
	assert.False(t, hasTrampoline(t, portable))
	assert.Equal(t, "status 42\n", output(t, portable, buildProbe(t)))
	assert.Equal(t, runtime.GOARCH == "amd64", hasTrampoline(t, buildProgram(t, "0")), "without the tag")
}

func TestAStaticProgramSaysWhyItLoadsNothing(t *testing.T) {
	cc := headertest.Compiler(t)
	if !filepath.IsAbs(output(t, cc[0], "-print-file-name=libc.a")) {
		headertest.Skip(t, "no static C library")
	}
	for name, flags := range map[string][]string{
		"static":     {"-ldflags", "-linkmode external -extldflags -static"},
		"static-pie": {"-buildmode", "pie", "-ldflags", "-linkmode external -extldflags -static-pie"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Regexp(t, "statically linked.*without -static.*hoist_nogpu", output(t, buildProgram(t, "1", flags...), buildProbe(t)))
		})
	}
}

func TestADynamicProgramWithCgoLoads(t *testing.T) {
	library := buildProbe(t)
	assert.Equal(t, "status 42\n", output(t, buildProgram(t, "1", "-ldflags", "-linkmode external"), library))
}
