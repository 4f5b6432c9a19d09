package kernels

import (
	"encoding/binary"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
)

// MarshalBinary returns h's two bytes, the low one first, so that encoders such as gob can carry it.
func (h Float16) MarshalBinary() ([]byte, error) {
	return binary.LittleEndian.AppendUint16(nil, h.bits), nil
}

// UnmarshalBinary undoes [Float16.MarshalBinary].
func (h *Float16) UnmarshalBinary(data []byte) error { return setBits(&h.bits, data) }

// MarshalBinary returns h's two bytes, the low one first, so that encoders such as gob can carry it.
func (h BFloat16) MarshalBinary() ([]byte, error) {
	return binary.LittleEndian.AppendUint16(nil, h.bits), nil
}

// UnmarshalBinary undoes [BFloat16.MarshalBinary].
func (h *BFloat16) UnmarshalBinary(data []byte) error { return setBits(&h.bits, data) }

func setBits(bits *uint16, data []byte) error {
	if len(data) != 2 {
		return fmt.Errorf("%w: a 16-bit float has 2 bytes, not %d", devices.ErrBadArgument, len(data))
	}
	*bits = binary.LittleEndian.Uint16(data)
	return nil
}
