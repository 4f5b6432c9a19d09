//go:build !hoist_nogpu && linux && (amd64 || arm64)

package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// The fake driver has no calls for managed memory, so using one would panic.
func TestSharedMemoryIsPinnedWithoutConcurrentAccess(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, f *fixture) {
		f.system.exclusive = true
		p, err := f.Alloc(driver.SharedMemory, 4096)
		require.NoError(t, err)
		s := f.stream(t, driver.StreamOptions{})
		assert.NoError(t, s.Prefetch(p, 4096))
		assert.NoError(t, s.Close())
		// The real driver frees only pinned memory with the call that this makes.
		assert.NoError(t, f.Free(driver.SharedMemory, p, 4096))
		assert.True(t, f.Traits().SharedIsPinned)
		assert.NotContains(t, f.Info().FastPaths, "shared memory migration")
	})
}
