// Package cu binds the CUDA driver. The comment beside each type, field and
// constant gives its name in cuda.h, with which a test compares it.
package cu

import (
	"runtime"
	"sync"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Procs are the driver's functions, each under the name that cuda.h maps it
// to. An optional one may be called only if it is present.
type Procs struct {
	Init             ffi.Proc `c:"cuInit"`
	DriverGetVersion ffi.Proc `c:"cuDriverGetVersion"`
	GetErrorName     ffi.Proc `c:"cuGetErrorName"`

	DeviceGetCount     ffi.Proc `c:"cuDeviceGetCount"`
	DeviceGet          ffi.Proc `c:"cuDeviceGet"`
	DeviceGetName      ffi.Proc `c:"cuDeviceGetName"`
	DeviceGetAttribute ffi.Proc `c:"cuDeviceGetAttribute"`
	DeviceTotalMem     ffi.Proc `c:"cuDeviceTotalMem_v2"`

	PrimaryCtxRetain  ffi.Proc `c:"cuDevicePrimaryCtxRetain"`
	PrimaryCtxRelease ffi.Proc `c:"cuDevicePrimaryCtxRelease_v2"`
	CtxSetCurrent     ffi.Proc `c:"cuCtxSetCurrent"`

	CtxGetStreamPriorityRange ffi.Proc `c:"cuCtxGetStreamPriorityRange"`
	StreamCreateWithPriority  ffi.Proc `c:"cuStreamCreateWithPriority"`

	MemGetInfo      ffi.Proc `c:"cuMemGetInfo_v2"`
	MemAlloc        ffi.Proc `c:"cuMemAlloc_v2"`
	MemAllocManaged ffi.Proc `c:"cuMemAllocManaged"`
	MemFree         ffi.Proc `c:"cuMemFree_v2"`
	MemHostAlloc    ffi.Proc `c:"cuMemHostAlloc"`
	MemFreeHost     ffi.Proc `c:"cuMemFreeHost"`

	MemHostRegister         ffi.Proc `c:"cuMemHostRegister_v2"`
	MemHostUnregister       ffi.Proc `c:"cuMemHostUnregister"`
	MemHostGetDevicePointer ffi.Proc `c:"cuMemHostGetDevicePointer_v2"`
	MemGetAddressRange      ffi.Proc `c:"cuMemGetAddressRange_v2"`
	PointerGetAttributes    ffi.Proc `c:"cuPointerGetAttributes"`

	MemcpyAsync      ffi.Proc `c:"cuMemcpyAsync"`
	MemsetD8Async    ffi.Proc `c:"cuMemsetD8Async"`
	MemsetD16Async   ffi.Proc `c:"cuMemsetD16Async"`
	MemsetD32Async   ffi.Proc `c:"cuMemsetD32Async"`
	MemPrefetchAsync ffi.Proc `c:"cuMemPrefetchAsync_v2,optional"`

	StreamCreate       ffi.Proc `c:"cuStreamCreate"`
	StreamDestroy      ffi.Proc `c:"cuStreamDestroy_v2"`
	StreamQuery        ffi.Proc `c:"cuStreamQuery"`
	StreamSynchronize  ffi.Proc `c:"cuStreamSynchronize"`
	StreamWaitEvent    ffi.Proc `c:"cuStreamWaitEvent"`
	StreamIsCapturing  ffi.Proc `c:"cuStreamIsCapturing"`
	StreamEndCapture   ffi.Proc `c:"cuStreamEndCapture"`
	StreamWriteValue64 ffi.Proc `c:"cuStreamWriteValue64_v2,optional"`

	EventCreate      ffi.Proc `c:"cuEventCreate"`
	EventDestroy     ffi.Proc `c:"cuEventDestroy_v2"`
	EventRecord      ffi.Proc `c:"cuEventRecord"`
	EventQuery       ffi.Proc `c:"cuEventQuery"`
	EventElapsedTime ffi.Proc `c:"cuEventElapsedTime_v2,optional"`
	// EventElapsedTimeOld takes the same arguments, on drivers without the newer one.
	EventElapsedTimeOld ffi.Proc `c:"cuEventElapsedTime,optional"`

	ModuleLoadDataEx  ffi.Proc `c:"cuModuleLoadDataEx"`
	ModuleUnload      ffi.Proc `c:"cuModuleUnload"`
	ModuleGetFunction ffi.Proc `c:"cuModuleGetFunction"`
	ModuleGetGlobal   ffi.Proc `c:"cuModuleGetGlobal_v2"`
	LinkCreate        ffi.Proc `c:"cuLinkCreate_v2"`
	LinkAddData       ffi.Proc `c:"cuLinkAddData_v2"`
	LinkComplete      ffi.Proc `c:"cuLinkComplete"`
	LinkDestroy       ffi.Proc `c:"cuLinkDestroy"`

	GraphCreate            ffi.Proc `c:"cuGraphCreate"`
	GraphDestroy           ffi.Proc `c:"cuGraphDestroy"`
	GraphAddKernelNode     ffi.Proc `c:"cuGraphAddKernelNode_v2,optional"`
	GraphAddMemcpyNode     ffi.Proc `c:"cuGraphAddMemcpyNode"`
	GraphAddMemsetNode     ffi.Proc `c:"cuGraphAddMemsetNode"`
	GraphInstantiate       ffi.Proc `c:"cuGraphInstantiateWithFlags,optional"`
	GraphExecSetKernelNode ffi.Proc `c:"cuGraphExecKernelNodeSetParams_v2,optional"`
	GraphExecDestroy       ffi.Proc `c:"cuGraphExecDestroy"`
	GraphLaunch            ffi.Proc `c:"cuGraphLaunch"`

	FuncGetAttribute        ffi.Proc `c:"cuFuncGetAttribute"`
	FuncSetAttribute        ffi.Proc `c:"cuFuncSetAttribute"`
	OccupancyMaxBlocks      ffi.Proc `c:"cuOccupancyMaxActiveBlocksPerMultiprocessor"`
	LaunchKernel            ffi.Proc `c:"cuLaunchKernel"`
	LaunchKernelEx          ffi.Proc `c:"cuLaunchKernelEx,optional"`
	LaunchCooperativeKernel ffi.Proc `c:"cuLaunchCooperativeKernel"`
}

// Fn is valid once Load has succeeded.
var Fn Procs

// Load opens the driver.
var Load = sync.OnceValue(func() error { return ffi.Load(Library(), &Fn) })

// Library returns the name of the driver's library.
func Library() string {
	if runtime.GOOS == "windows" {
		return "nvcuda.dll"
	}
	return "libcuda.so.1"
}

// Caller calls the functions of Fn.
type Caller struct{ ffi.Caller[Result] }

// In returns a Caller that makes ctx the thread's context before each call.
func (c Caller) In(ctx uintptr) Caller {
	c.Prelude, c.PreludeArg = &Fn.CtxSetCurrent, ctx
	return c
}

// Do is Call with the result as an error.
//
//go:uintptrescapes
func (c *Caller) Do(p *ffi.Proc, args ...uintptr) error {
	return c.Call(p, args...).Err(p)
}
