//go:build !hoist_nogpu && linux && (amd64 || arm64)

package cu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

func TestAResultTakesItsNameFromTheDriver(t *testing.T) {
	assert.Equal(t, "unknown result 2", cu.Result(2).String(), "without a driver")

	var fake struct {
		GetErrorName ffi.Proc `c:"cuGetErrorName"`
	}
	require.NoError(t, ffi.Load(headertest.Library(t, "testdata/names.c"), &fake))
	cu.Fn.GetErrorName = fake.GetErrorName
	t.Cleanup(func() { cu.Fn.GetErrorName = ffi.Proc{} })

	call := &ffi.Proc{Name: "cuMemAlloc_v2"}
	assert.NoError(t, cu.Success.Err(call))
	assert.Equal(t, &devices.DriverError{Call: "cuMemAlloc_v2", Code: 2, Name: "CUDA_ERROR_OUT_OF_MEMORY", Kind: devices.ErrOutOfMemory}, cu.Result(2).Err(call))
	assert.Equal(t, "unknown result 12345", cu.Result(12345).String())
}
