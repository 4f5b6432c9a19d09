package kerneltest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestTheDeviceRegistersSlicesButTakesNoOtherLibrary(t *testing.T) {
	s, err := kerneltest.Open(t).NewStream()
	require.NoError(t, err)
	data := make([]byte, 64)
	b, err := memory.Register(s.Device(), data[1:9], nil)
	require.NoError(t, err)
	require.NoError(t, queue.Upload(s, b, []byte("abcdefgh")))
	require.NoError(t, s.Sync(t.Context()))
	require.Equal(t, "\x00abcdefgh\x00", string(data[:10]))
	_, err = memory.Cast[uint32](b)
	require.ErrorContains(t, err, "not aligned")

	require.ErrorIs(t, s.Native(func(queue.Handles) error { return nil }), devices.ErrUnsupported)
	_, err = memory.Import[byte](s.Device(), 4096, 1, nil)
	require.ErrorIs(t, err, devices.ErrUnsupported)
}
