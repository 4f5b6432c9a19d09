//go:build !hoist_nogpu && linux && (amd64 || arm64)

package ze_test

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

func TestOutParametersOfDoSurviveStackGrowth(t *testing.T) {
	var probe struct {
		Store ffi.Proc `c:"store"`
	}
	require.NoError(t, ffi.Load(headertest.Library(t, "../../../../internal/ffi/testdata/probe.c"), &probe))
	headertest.AtEveryStackDepth(t, 42, func() (out uintptr) {
		_ = new(ze.Caller).Do(&probe.Store, uintptr(unsafe.Pointer(&out)), 42)
		return out
	})
}
