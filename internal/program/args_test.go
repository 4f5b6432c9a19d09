package program

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// loadPointers loads kernels whose pointers clang has declared as bytes.
func (r *rig) loadPointers() *Handle {
	r.Helper()
	return r.load(Source{Images: [][]byte{must(os.ReadFile("../../images/testdata/pointers/O2.spv"))(r)}})
}

func TestABufferOfAnotherNumberThanTheKernelUsesIsRefused(t *testing.T) {
	r := start(t)
	scale := r.bind(r.loadPointers(), "scale")
	doubles := buffer[float64](r, false)
	require.NoError(t, r.pack(scale, buffer[float32](r, false), doubles))
	err := r.pack(scale, doubles, doubles)
	require.ErrorIs(t, err, devices.ErrBadArgument)
	assert.ErrorContains(t, err, "argument 1: bad argument: got Buffer[float64], want *float32")
	assert.ErrorIs(t, r.pack(scale, buffer[int32](r, false), doubles), devices.ErrBadArgument)
}

func TestAnElementKnownFromItsUsesStillTakesWhatBytesTookRightly(t *testing.T) {
	r := start(t)
	h := r.loadPointers()
	bytes := buffer[byte](r, false)
	pitched := r.bind(h, "pitched")
	for name, arg := range map[string]any{
		"nil":                     nil,
		"bytes":                   bytes,
		"bytes at an odd address": pool.As[byte](bytes.Ref().Slice(1, 33)),
		"vectors":                 buffer[[4]float32](r, false),
		"complex numbers":         buffer[complex64](r, false),
		"structs": buffer[struct {
			X float32
			N int32
		}](r, false),
	} {
		assert.NoError(t, r.pack(pitched, arg, int64(3)), name)
	}
	assert.NoError(t, r.pack(r.bind(h, "tiled"), buffer[uint32](r, false), LocalOf(64), bytes))
	assert.NoError(t, r.pack(r.bind(h, "copy_word"), buffer[float32](r, false), buffer[float32](r, false)))
}
