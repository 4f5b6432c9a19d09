package conformance_test

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// library is other code on the device. It knows only the handles that Native gives it, and has its own bindings.
type library interface {
	// copy enqueues a copy of n bytes.
	copy(h queue.Handles, dst, src uintptr, n int) error
	alloc(h queue.Handles, size int) (uintptr, error)
	free(h queue.Handles, addr uintptr) error
}

func (r *rig) library() library {
	r.Helper()
	switch {
	case onFake():
		return fakeLibrary{}
	case onCPU():
		return cpuLibrary{}
	case onLevelZero():
		return must(loadLevelZero())(r)
	}
	return must(loadCUDA())(r)
}

// nativeCopy has the library copy src to dst, on s.
func (r *rig) nativeCopy(s *queue.Stream, dst, src memory.Buffer[uint32]) error {
	lib := r.library()
	return s.Native(func(h queue.Handles) error { return lib.copy(h, h.Addresses[0], h.Addresses[1], 4*src.Len()) }, dst, src)
}

// foreign is memory that the library has allocated.
type foreign struct {
	addr uintptr
	// free may be called again. freed is closed by the first call.
	free  func()
	freed chan struct{}
}

// foreignAlloc has the library allocate. The memory is freed before the engine closes, if not earlier.
func (r *rig) foreignAlloc(size int) *foreign {
	r.Helper()
	needGPU(r.T)
	lib, m := r.library(), &foreign{freed: make(chan struct{})}
	var handles queue.Handles
	r.ok(r.s.Native(func(h queue.Handles) (err error) {
		handles = h
		m.addr, err = lib.alloc(h, size)
		return err
	}))
	r.sync()
	m.free = sync.OnceFunc(func() {
		defer close(m.freed)
		if err := lib.free(handles, m.addr); err != nil {
			r.Errorf("freeing the library's memory: %v", err)
		}
	})
	r.Cleanup(m.free)
	return m
}

// call turns the status of a driver's function into an error.
//
//go:uintptrescapes
func call(p *ffi.Proc, args ...uintptr) error {
	if status := uint32(ffi.CallWord(p, args...)); status != 0 {
		return fmt.Errorf("%s returned %#x", p.Name, status)
	}
	return nil
}

// cudaLibrary relies on the thread's context, as NVIDIA's libraries do.
type cudaLibrary struct {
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

var loadCUDA = sync.OnceValues(func() (*cudaLibrary, error) {
	name, l := "libcuda.so.1", new(cudaLibrary)
	if runtime.GOOS == "windows" {
		name = "nvcuda.dll"
	}
	return l, ffi.Load(name, l)
})

func (l *cudaLibrary) copy(h queue.Handles, dst, src uintptr, n int) error {
	return call(&l.Copy, dst, src, uintptr(n), h.Stream)
}

func (l *cudaLibrary) alloc(_ queue.Handles, size int) (addr uintptr, err error) {
	err = call(&l.Alloc, uintptr(unsafe.Pointer(&addr)), uintptr(size))
	return addr, err
}

func (l *cudaLibrary) free(h queue.Handles, addr uintptr) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := call(&l.SetContext, h.Context); err != nil {
		return err
	}
	return call(&l.Free, addr)
}

type levelZeroLibrary struct {
	Copy  ffi.Proc `c:"zeCommandListAppendMemoryCopy"`
	Alloc ffi.Proc `c:"zeMemAllocDevice"`
	Free  ffi.Proc `c:"zeMemFree"`
}

var loadLevelZero = sync.OnceValues(func() (*levelZeroLibrary, error) {
	name, l := "libze_loader.so.1", new(levelZeroLibrary)
	if runtime.GOOS == "windows" {
		name = "ze_loader.dll"
	}
	return l, ffi.Load(name, l)
})

func (l *levelZeroLibrary) copy(h queue.Handles, dst, src uintptr, n int) error {
	return call(&l.Copy, h.Stream, dst, src, uintptr(n), 0, 0, 0)
}

func (l *levelZeroLibrary) alloc(h queue.Handles, size int) (addr uintptr, err error) {
	const deviceAllocDesc = 0x15
	desc := [3]uint64{deviceAllocDesc}
	err = call(&l.Alloc, h.Context, uintptr(unsafe.Pointer(&desc)), uintptr(size), 0, h.Device, uintptr(unsafe.Pointer(&addr)))
	return addr, err
}

func (l *levelZeroLibrary) free(h queue.Handles, addr uintptr) error {
	return call(&l.Free, h.Context, addr)
}

// fakeLibrary uses the first fake GPU.
type fakeLibrary struct{}

func (fakeLibrary) copy(h queue.Handles, dst, src uintptr, n int) error {
	fake.GPU(0).Library().Copy(h.Stream, dst, src, n)
	return nil
}

func (fakeLibrary) alloc(h queue.Handles, size int) (uintptr, error) {
	return fake.GPU(0).Library().Alloc(h.Stream, size), nil
}

func (fakeLibrary) free(_ queue.Handles, addr uintptr) error {
	fake.GPU(0).Library().Free(addr)
	return nil
}

// cpuLibrary does its work on the spot, and allocates nothing.
type cpuLibrary struct{ library }

func (cpuLibrary) copy(_ queue.Handles, dst, src uintptr, n int) error {
	// Native keeps the memory, which does not move.
	at := func(addr uintptr) []byte { return unsafe.Slice(*(**byte)(unsafe.Pointer(&addr)), n) }
	copy(at(dst), at(src))
	return nil
}
