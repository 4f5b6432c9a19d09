package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSaxpyVerifiesItsResult(t *testing.T) {
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
	err := run(t.Context())
	if strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") && os.Getenv("HOIST_DEVICE") != "" {
		// Such a driver leaves the downloaded values undefined, so any element may be the first wrong one.
		require.Error(t, err, "this driver executes nothing, which the example must notice")
		var index int
		var got, want float32
		_, scanErr := fmt.Sscanf(err.Error(), "y[%d] is %g, want %g", &index, &got, &want)
		require.NoError(t, scanErr, err.Error())
		require.Equal(t, fmt.Sprintf("y[%d] is %v, want %v", index, got, float32(2*index+1)), err.Error())
		require.NotEqual(t, want, got)
		return
	}
	require.NoError(t, err)
}
