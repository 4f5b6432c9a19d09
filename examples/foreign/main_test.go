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
		require.ErrorContains(t, err, "want 1", "this driver executes nothing, which the example must notice")
		return
	}
	require.NoError(t, err)
}
