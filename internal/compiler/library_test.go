package compiler_test

import (
	"encoding/binary"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
)

// scalarNulls counts the OpConstantNull instructions of a boolean, integer or
// floating-point type. They are valid, and clang emits them. But a SPIR-V
// translator from before February 2024 aborts on one, if it has its assertions.
func scalarNulls(module []byte) (count int) {
	const headerBytes, opTypeBool, opTypeInt, opTypeFloat, opConstantNull = 20, 20, 21, 22, 46
	order := binary.LittleEndian
	scalar := map[uint32]bool{}
	for rest := module[headerBytes:]; len(rest) > 0; rest = rest[4*int(order.Uint16(rest[2:])):] {
		switch order.Uint16(rest) {
		case opTypeBool, opTypeInt, opTypeFloat:
			scalar[order.Uint32(rest[4:])] = true
		case opConstantNull:
			if scalar[order.Uint32(rest[4:])] {
				count++
			}
		}
	}
	return count
}

func TestScalarNullsAreFoundInClangsOutput(t *testing.T) {
	module, err := os.ReadFile("../../images/testdata/control.spv")
	require.NoError(t, err)
	assert.NotZero(t, scalarNulls(module))
}

// goList returns the lines that go list prints.
func goList(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir = "../.."
	out, err := cmd.Output()
	require.NoError(t, err, "%s", cmd)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

// embeddedInLibrary returns the paths of the files that the library's packages and their imports embed.
func embeddedInLibrary(t *testing.T) []string {
	t.Helper()
	notLibrary := regexp.MustCompile(`/(internal|cmd|bench|examples)(/|$)`)
	args := []string{"-deps", "-f", "{{range .EmbedFiles}}{{$.Dir}}/{{.}}\n{{end}}"}
	for _, pkg := range goList(t, "./...") {
		if !notLibrary.MatchString(pkg) {
			args = append(args, pkg)
		}
	}
	return goList(t, args...)
}

// Hoist builds these unasked, so they must not end a program on any driver.
func TestNoImageInTheLibraryHasAScalarNull(t *testing.T) {
	modules := 0
	for _, path := range embeddedInLibrary(t) {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		file, err := images.Parse(data)
		if err != nil {
			assert.NotRegexp(t, `\.(spv|hoist)$`, path, "%v", err)
			continue
		}
		for _, img := range file.Images {
			if img.Format == images.SPIRV {
				modules++
				assert.Zero(t, scalarNulls(img.Data), "%s: write its kernels in Go", path)
			}
		}
	}
	assert.NotZero(t, modules, "the mover's image was not found")
}
