//go:build hoist_nogpu || !(linux || windows) || !(amd64 || arm64)

package ffi_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

func TestLoadSaysThatTheBuildHasNoGPUSupport(t *testing.T) {
	assert.ErrorContains(t, ffi.Load("libc.so.6", &struct{}{}), "libc.so.6: this program was built without GPU support")
}
