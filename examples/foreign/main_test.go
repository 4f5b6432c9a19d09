package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSaxpyVerifiesItsResult(t *testing.T) {
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
	err := run(t.Context())
	if strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") && os.Getenv("HOIST_DEVICE") != "" {
		// The download gives what its staging last held, so which element is first wrong varies.
		require.Error(t, err, "this driver executes nothing, which the example must notice")
		require.Regexp(t, `y\[\d+\] is \S+, want \d`, err.Error())
		return
	}
	require.NoError(t, err)
}
