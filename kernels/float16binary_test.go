package kernels_test

import (
	"bytes"
	"encoding/gob"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestSixteenBitFloatsAreTwoBytesToAnEncoder(t *testing.T) {
	type pair struct {
		Half  kernels.Float16
		Brain kernels.BFloat16
	}
	sent := pair{kernels.Float16FromBits(0x7c01), kernels.BFloat16FromBits(0xff81)}
	var wire bytes.Buffer
	var got pair
	require.NoError(t, gob.NewEncoder(&wire).Encode(sent))
	require.Contains(t, wire.String(), "\x01\x7c")
	require.Contains(t, wire.String(), "\x81\xff")
	require.NoError(t, gob.NewDecoder(&wire).Decode(&got))
	require.Equal(t, sent, got)
	require.ErrorIs(t, got.Half.UnmarshalBinary([]byte{1}), devices.ErrBadArgument)
	require.ErrorIs(t, got.Brain.UnmarshalBinary([]byte{1, 2, 3}), devices.ErrBadArgument)
}
