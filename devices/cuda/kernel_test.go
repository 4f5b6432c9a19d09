//go:build !hoist_nogpu && linux && (amd64 || arm64)

package cuda

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

func TestLocalArgumentsLiePastAnExternArray(t *testing.T) {
	k := &kernel{static: 16, localBase: 1152, slots: []driver.Slot{
		{Kind: driver.LocalSlot, Size: 8}, {Kind: driver.LocalSlot, Offset: 8, Size: 8}, {Kind: driver.ExternSlot, Offset: 16, Size: 8},
	}}
	var args []byte
	for _, size := range []uint64{4, 256, 64 << 10} {
		args = binary.LittleEndian.AppendUint64(args, size)
	}
	var s ffi.Scratch
	defer s.Close()
	// Set returns the same memory each time, once that is large enough.
	placed := s.Set(args, len(k.slots))
	assert.Equal(t, 1152-16+64<<10+128+256, k.place(&s, args))
	assert.EqualValues(t, 1152+64<<10, binary.LittleEndian.Uint64(placed))
	assert.EqualValues(t, 1152+64<<10+128, binary.LittleEndian.Uint64(placed[8:]))
}
