//go:build !hoist_nogpu && linux && (amd64 || arm64)

package ffi_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

func TestOnlyAnOptionalFunctionMayBeMissing(t *testing.T) {
	library := buildProbe(t)
	var lenient struct {
		Here ffi.Proc `c:"identity,optional"`
		Gone ffi.Proc `c:"newer,optional"`
	}
	require.NoError(t, ffi.Load(library, &lenient))
	assert.True(t, lenient.Here.Present())
	assert.Equal(t, ffi.Proc{Name: "newer"}, lenient.Gone)

	var strict struct {
		Gone ffi.Proc `c:"newer"`
	}
	assert.EqualError(t, ffi.Load(library, &strict), library+" is too old: it lacks newer")
}

// The C library keeps the reason with the thread, which a goroutine may leave.
func TestAMissingLibraryIsReportedWithItsOwnReason(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			library := filepath.Join(dir, fmt.Sprintf("missing%d.so", i))
			for range 1000 {
				if !assert.ErrorContains(t, ffi.Load(library, &struct{}{}), "library not found: "+library) {
					return
				}
			}
		})
	}
	wg.Wait()
}
