package engine_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const childVariable = "HOIST_TEST_CHILD"

func isChild() bool { return os.Getenv(childVariable) != "" }

// runChild runs the current test again in a process of its own, which has no
// variables but env, and fails unless it passes there.
func runChild(t *testing.T, env ...string) {
	t.Helper()
	var pattern []string
	for part := range strings.SplitSeq(t.Name(), "/") {
		pattern = append(pattern, "^"+regexp.QuoteMeta(part)+"$")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run", strings.Join(pattern, "/"))
	cmd.Env = append(env, childVariable+"=1")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
}
