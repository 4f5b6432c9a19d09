package cu_test

import (
	"testing"

	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

func TestBindingsMatchTheHeader(t *testing.T) {
	headertest.Check(t, headertest.Header{
		Env:     "HOIST_TEST_CUDA_HEADER",
		Paths:   []string{"/usr/local/cuda/include/cuda.h", "/usr/include/cuda.h"},
		Version: "CUDA_VERSION",
		// Earlier headers map some names to earlier versions.
		Oldest:    13000,
		Fallbacks: []string{"cuEventElapsedTime"},
	})
}
