package ffi_test

import (
	"runtime"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

func TestStringsEndAtTheirNUL(t *testing.T) {
	assert.Equal(t, []byte("ab\x00"), unsafe.Slice(ffi.CString("ab"), 3))
	assert.Zero(t, *ffi.CString(""))
	assert.Equal(t, "ab", ffi.GoString([]byte("ab\x00cd")))
	assert.Equal(t, "full", ffi.GoString([]byte("full")))
	assert.Empty(t, ffi.StringAt(0))
}

func TestAPinnedValueLivesUntilUnpin(t *testing.T) {
	var pins ffi.Pins
	value := new([64]byte)
	watched := weak.Make(value)
	addr := ffi.Pin(&pins, value)
	runtime.GC()
	assert.Equal(t, addr, uintptr(unsafe.Pointer(watched.Value())))
	pins.Unpin()
	runtime.GC()
	assert.Nil(t, watched.Value())
}

func TestScratchCopiesAndIsReused(t *testing.T) {
	var s ffi.Scratch
	defer s.Close()
	data := []byte{1, 2, 3}
	copied := s.Set(data, 3)
	data[0] = 9
	assert.Equal(t, []byte{1, 2, 3}, copied)
	assert.Equal(t, s.Addr, uintptr(unsafe.Pointer(&copied[0])))
	assert.Zero(t, testing.AllocsPerRun(100, func() { s.Set(data, 3) }))
}

func TestScratchIsAlignedForAnyArgument(t *testing.T) {
	for n := range 2000 {
		var s ffi.Scratch
		s.Set(make([]byte, n), 1)
		assert.Zero(t, s.Addr%16, "with %d bytes", n)
		s.Close()
	}
}
