// Package otherlib stands in for a library such as cuBLAS, in tests. It knows only
// the handles that Stream.Native gives it, and has bindings of its own.
package otherlib

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/queue"
)

// Copy enqueues a copy of n bytes. On the CPU it makes the copy.
func Copy(h queue.Handles, dst, src uintptr, n int) error {
	if fake, ok := fakeOf(h); ok {
		fake.Copy(h.Stream, dst, src, n)
		return nil
	}
	switch h.Backend {
	case "cuda":
		return Call(&CUDA().Copy, dst, src, uintptr(n), h.Stream)
	case "levelzero":
		return Call(&levelZero().Copy, h.Stream, dst, src, uintptr(n), 0, 0, 0)
	}
	// Native keeps the memory, which does not move.
	at := func(addr uintptr) []byte { return unsafe.Slice(*(**byte)(unsafe.Pointer(&addr)), n) }
	copy(at(dst), at(src))
	return nil
}

// Alloc returns memory of a GPU. On CUDA it relies on the thread's context, as NVIDIA's libraries do.
func Alloc(h queue.Handles, size int) (addr uintptr, err error) {
	if fake, ok := fakeOf(h); ok {
		return fake.Alloc(h.Stream, size), nil
	}
	if h.Backend == "cuda" {
		err = Call(&CUDA().Alloc, uintptr(unsafe.Pointer(&addr)), uintptr(size))
		return addr, err
	}
	const deviceAllocDesc = 0x15
	desc := [3]uint64{deviceAllocDesc}
	err = Call(&levelZero().Alloc, h.Context, uintptr(unsafe.Pointer(&desc)), uintptr(size), 0, h.Device, uintptr(unsafe.Pointer(&addr)))
	return addr, err
}

// Free undoes Alloc. It may be called after the native function has returned.
func Free(h queue.Handles, addr uintptr) error {
	if fake, ok := fakeOf(h); ok {
		fake.Free(addr)
		return nil
	}
	if h.Backend == "levelzero" {
		return Call(&levelZero().Free, h.Context, addr)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := Call(&CUDA().SetContext, h.Context); err != nil {
		return err
	}
	return Call(&CUDA().Free, addr)
}

func fakeOf(h queue.Handles) (fakedriver.Library, bool) {
	if h.Backend != "cuda" {
		return fakedriver.Library{}, false
	}
	return fakedriver.LibraryOn(h.Device)
}

// Call turns the status of a driver's function into an error.
//
//go:uintptrescapes
func Call(p *ffi.Proc, args ...uintptr) error {
	if status := uint32(ffi.CallWord(p, args...)); status != 0 {
		return fmt.Errorf("%s returned %#x", p.Name, status)
	}
	return nil
}

// CUDAProcs are functions of NVIDIA's driver.
type CUDAProcs struct {
	Copy         ffi.Proc `c:"cuMemcpyAsync"`
	Alloc        ffi.Proc `c:"cuMemAlloc_v2"`
	AllocManaged ffi.Proc `c:"cuMemAllocManaged"`
	AllocAsync   ffi.Proc `c:"cuMemAllocAsync"`
	Free         ffi.Proc `c:"cuMemFree_v2"`
	Reserve      ffi.Proc `c:"cuMemAddressReserve"`
	Unreserve    ffi.Proc `c:"cuMemAddressFree"`
	Create       ffi.Proc `c:"cuMemCreate"`
	Release      ffi.Proc `c:"cuMemRelease"`
	Map          ffi.Proc `c:"cuMemMap"`
	Unmap        ffi.Proc `c:"cuMemUnmap"`
	SetAccess    ffi.Proc `c:"cuMemSetAccess"`
	NewContext   ffi.Proc `c:"cuCtxCreate_v2"`
	EndContext   ffi.Proc `c:"cuCtxDestroy_v2"`
	SetContext   ffi.Proc `c:"cuCtxSetCurrent"`
	GetContext   ffi.Proc `c:"cuCtxGetCurrent"`
	BeginCapture ffi.Proc `c:"cuStreamBeginCapture_v2"`
}

type levelZeroProcs struct {
	Copy  ffi.Proc `c:"zeCommandListAppendMemoryCopy"`
	Alloc ffi.Proc `c:"zeMemAllocDevice"`
	Free  ffi.Proc `c:"zeMemFree"`
}

var (
	// CUDA may be called once an engine has opened an NVIDIA GPU.
	CUDA      = sync.OnceValue(func() *CUDAProcs { return load[CUDAProcs]("libcuda.so.1", "nvcuda.dll") })
	levelZero = sync.OnceValue(func() *levelZeroProcs { return load[levelZeroProcs]("libze_loader.so.1", "ze_loader.dll") })
)

func load[Procs any](name, onWindows string) *Procs {
	if runtime.GOOS == "windows" {
		name = onWindows
	}
	procs := new(Procs)
	if err := ffi.Load(name, procs); err != nil {
		panic(err)
	}
	return procs
}
