package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/compiler"
)

// A comment gives the text that an error points at, and a part of its reason.
// On a line of its own, it is about the next line.
var wantComment = regexp.MustCompile("// want `([^`]+)` (.+)$")

// wanted returns the reasons in a folder's comments, by file, line and column.
func wanted(t *testing.T, dir string) map[string]string {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	require.NoError(t, err)
	reasons := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		lines := strings.Split(string(text), "\n")
		for i, line := range lines {
			if match := wantComment.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
				if strings.TrimSpace(line) == match[0] {
					i++
				}
				reasons[fmt.Sprintf("%s:%d:%d", filepath.Base(file), i+1, strings.Index(lines[i], match[1])+1)] = match[2]
			}
		}
	}
	require.NotEmpty(t, reasons)
	return reasons
}

var refusal = regexp.MustCompile(`(?m)^[^\t].*?(\w+\.go:\d+:\d+): (.*)$`)

func TestWhatIsOutsideTheSubsetIsRefusedWithItsPlaceAndReason(t *testing.T) {
	for _, name := range []string{"refused", "collectives", "directives", "globals", "assembly", "instances", "parameters"} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join("testdata", name)
			reasons := wanted(t, dir)
			_, err := compiler.Compile(t.Context(), dir, ".")
			require.Error(t, err)
			for _, match := range refusal.FindAllStringSubmatch(err.Error(), -1) {
				if reason, ok := reasons[match[1]]; assert.True(t, ok, "unexpected: %s", match[0]) {
					assert.Contains(t, match[2], reason, match[1])
				}
				delete(reasons, match[1])
			}
			assert.Empty(t, reasons, "these were not refused")
			if name == "refused" {
				assert.Regexp(t, `recursion: use a loop(\n\t.*flow\.go:\d+:\d+: called from here){2}`, err.Error())
				assert.Regexp(t, `references\.go:\d+:\d+: in strings\.Repeat: .*\n\t.*strings\.go:\d+:\d+: in strings\.Repeat\n`, err.Error()+"\n")
			}
		})
	}
}

func TestAPatternMustNameOnePackageWithKernels(t *testing.T) {
	_, err := compiler.Compile(t.Context(), "testdata/foreign", ".")
	assert.ErrorContains(t, err, "no function that is marked //hoist:kernel")
	_, err = compiler.Compile(t.Context(), "language/geometry", "./absent")
	assert.ErrorContains(t, err, "absent")
}
