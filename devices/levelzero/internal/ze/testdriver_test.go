package ze_test

import (
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
)

var api ze.Caller

type fixture struct{ device, context uintptr }

func open(t *testing.T) (f fixture) {
	t.Helper()
	if !zetest.Present() {
		t.Skip("needs scripts/with-driver exec")
	}
	require.NoError(t, ze.Load())
	require.NoError(t, api.Do(&ze.Fn.Init, ze.InitGPUOnly))
	var driver uintptr
	one := uint32(1)
	require.NoError(t, api.Do(&ze.Fn.DriverGet, uintptr(unsafe.Pointer(&one)), uintptr(unsafe.Pointer(&driver))))
	require.NoError(t, api.Do(&ze.Fn.DeviceGet, driver, uintptr(unsafe.Pointer(&one)), uintptr(unsafe.Pointer(&f.device))))
	desc := ze.ContextDesc{Header: ze.Header{Type: ze.TypeContextDesc}}
	require.NoError(t, api.Do(&ze.Fn.ContextCreate, driver, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&f.context))))
	t.Cleanup(func() {
		zetest.Restore()
		assert.NoError(t, api.Do(&ze.Fn.ContextDestroy, f.context))
		assert.Zero(t, zetest.Live(""))
	})
	return f
}

// alloc allocates 4096 bytes until the end of the test.
func (f fixture) alloc(t *testing.T) error {
	var addr uintptr
	desc := ze.DeviceAllocDesc{Header: ze.Header{Type: ze.TypeDeviceAllocDesc}}
	err := api.Do(&ze.Fn.MemAllocDevice, f.context, uintptr(unsafe.Pointer(&desc)), 4096, 64, f.device, uintptr(unsafe.Pointer(&addr)))
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, api.Do(&ze.Fn.MemFree, f.context, addr)) })
	}
	return err
}

// keep destroys a new handle at the end of the test.
func keep(t *testing.T, err error, destroy *ffi.Proc, handle *uintptr) {
	t.Helper()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, api.Do(destroy, *handle)) })
}

func TestHandlesAndCallsAreCounted(t *testing.T) {
	f := open(t)
	calls := zetest.Calls("zeMemAllocDevice")
	require.NoError(t, f.alloc(t))
	assert.Equal(t, calls+1, zetest.Calls("zeMemAllocDevice"))
	assert.Equal(t, []int{1, 2, 4096}, []int{zetest.Live("memory"), zetest.Live(""), zetest.Live("bytes")})
	assert.Panics(t, func() { zetest.Live("memories") })
}

func TestFailHitsTheNthCallAlone(t *testing.T) {
	f := open(t)
	zetest.Fail("zeMemAllocDevice", 2, zetest.OutOfDeviceMemory)
	require.NoError(t, f.alloc(t))
	assert.False(t, zetest.Fired())
	require.ErrorIs(t, f.alloc(t), devices.ErrOutOfMemory)
	assert.True(t, zetest.Fired())
	assert.NoError(t, f.alloc(t))
}

func TestALostDeviceFailsUntilRestored(t *testing.T) {
	f := open(t)
	for _, device := range []int{0, zetest.AllDevices} {
		zetest.Lose(device)
		require.ErrorIs(t, f.alloc(t), devices.ErrDeviceLost)
		zetest.Restore()
		require.NoError(t, f.alloc(t))
	}
}

func TestStallHoldsCommandsBack(t *testing.T) {
	f := open(t)
	var pins ffi.Pins
	defer pins.Unpin()
	var pool, event, list uintptr
	desc := ffi.Pin(&pins, &ze.EventPoolDesc{Header: ze.Header{Type: ze.TypeEventPoolDesc}, Flags: ze.PoolHostVisible, Count: 1})
	keep(t, api.Do(&ze.Fn.EventPoolCreate, f.context, desc, 0, 0, ffi.Pin(&pins, &pool)), &ze.Fn.EventPoolDestroy, &pool)
	desc = ffi.Pin(&pins, &ze.EventDesc{Header: ze.Header{Type: ze.TypeEventDesc}})
	keep(t, api.Do(&ze.Fn.EventCreate, pool, desc, ffi.Pin(&pins, &event)), &ze.Fn.EventDestroy, &event)
	desc = ffi.Pin(&pins, &ze.QueueDesc{Header: ze.Header{Type: ze.TypeQueueDesc}, Mode: ze.QueueAsynchronous})
	keep(t, api.Do(&ze.Fn.ListCreateImmediate, f.context, f.device, desc, ffi.Pin(&pins, &list)), &ze.Fn.ListDestroy, &list)

	zetest.Stall(true)
	require.NoError(t, api.Do(&ze.Fn.AppendBarrier, list, event, 0, 0))
	assert.Equal(t, ze.NotReady, api.Call(&ze.Fn.EventHostSynchronize, event, 20e6))
	zetest.Stall(false)
	assert.Equal(t, ze.Success, api.Call(&ze.Fn.EventHostSynchronize, event, ^uintptr(0)))
}

func TestAViolationIsCountedWithItsText(t *testing.T) {
	f := open(t)
	require.NoError(t, f.alloc(t))
	before := zetest.Violations()
	require.Error(t, api.Do(&ze.Fn.ContextDestroy, f.context))
	assert.Equal(t, before+1, zetest.Violations())
	assert.Contains(t, zetest.LastViolation(), "zeContextDestroy: ")
}

func TestTheFlagsOfTheLastBuildAreKept(t *testing.T) {
	f := open(t)
	image, err := os.ReadFile("../../../../internal/test/testdriver/selftest/library.spv")
	require.NoError(t, err)
	var pins ffi.Pins
	defer pins.Unpin()
	desc := ffi.Pin(&pins, &ze.ModuleDesc{
		Header: ze.Header{Type: ze.TypeModuleDesc}, Size: uintptr(len(image)), Input: ffi.Pin(&pins, &image[0]),
		BuildFlags: ffi.Pin(&pins, ffi.CString("-library-compilation")),
	})
	var module uintptr
	keep(t, api.Do(&ze.Fn.ModuleCreate, f.context, f.device, desc, ffi.Pin(&pins, &module), 0), &ze.Fn.ModuleDestroy, &module)
	assert.Equal(t, "-library-compilation", zetest.LastBuildFlags())
}
