// Package ze binds the Level Zero loader. The comment beside each type, field
// and constant gives its name in ze_api.h, with which a test compares it.
package ze

import (
	"runtime"
	"sync"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Procs are the loader's functions. An optional one may be called only if it
// is present, and the driver has the API version noted beside it.
type Procs struct {
	Init        ffi.Proc `c:"zeInit"`
	InitDrivers ffi.Proc `c:"zeInitDrivers,optional"` // 1.10

	DriverGet                    ffi.Proc `c:"zeDriverGet"`
	DriverGetAPIVersion          ffi.Proc `c:"zeDriverGetApiVersion"`
	DriverGetProperties          ffi.Proc `c:"zeDriverGetProperties"`
	DriverGetExtensionProperties ffi.Proc `c:"zeDriverGetExtensionProperties"`

	DeviceGet                  ffi.Proc `c:"zeDeviceGet"`
	DeviceGetSubDevices        ffi.Proc `c:"zeDeviceGetSubDevices"`
	DeviceGetProperties        ffi.Proc `c:"zeDeviceGetProperties"`
	DeviceGetComputeProperties ffi.Proc `c:"zeDeviceGetComputeProperties"`
	DeviceGetModuleProperties  ffi.Proc `c:"zeDeviceGetModuleProperties"`
	DeviceGetMemoryProperties  ffi.Proc `c:"zeDeviceGetMemoryProperties"`
	DeviceGetAccessProperties  ffi.Proc `c:"zeDeviceGetMemoryAccessProperties"`
	DeviceGetQueueGroups       ffi.Proc `c:"zeDeviceGetCommandQueueGroupProperties"`
	DeviceGetStatus            ffi.Proc `c:"zeDeviceGetStatus"`
	DeviceCanAccessPeer        ffi.Proc `c:"zeDeviceCanAccessPeer"`

	ContextCreate             ffi.Proc `c:"zeContextCreate"`
	ContextDestroy            ffi.Proc `c:"zeContextDestroy"`
	ContextMakeMemoryResident ffi.Proc `c:"zeContextMakeMemoryResident"`

	MemAllocDevice ffi.Proc `c:"zeMemAllocDevice"`
	MemAllocHost   ffi.Proc `c:"zeMemAllocHost"`
	MemAllocShared ffi.Proc `c:"zeMemAllocShared"`
	MemFree        ffi.Proc `c:"zeMemFree"`

	MemGetAllocProperties ffi.Proc `c:"zeMemGetAllocProperties"`
	MemGetAddressRange    ffi.Proc `c:"zeMemGetAddressRange"`

	ListCreate          ffi.Proc `c:"zeCommandListCreate"`
	ListClose           ffi.Proc `c:"zeCommandListClose"`
	ListCreateImmediate ffi.Proc `c:"zeCommandListCreateImmediate"`
	ListDestroy         ffi.Proc `c:"zeCommandListDestroy"`
	ListHostSynchronize ffi.Proc `c:"zeCommandListHostSynchronize,optional"`          // 1.6
	ListNextCommandID   ffi.Proc `c:"zeCommandListGetNextCommandIdExp,optional"`      // 1.9
	ListUpdateCommands  ffi.Proc `c:"zeCommandListUpdateMutableCommandsExp,optional"` // 1.9

	AppendBarrier             ffi.Proc `c:"zeCommandListAppendBarrier"`
	AppendMemoryCopy          ffi.Proc `c:"zeCommandListAppendMemoryCopy"`
	AppendMemoryFill          ffi.Proc `c:"zeCommandListAppendMemoryFill"`
	AppendMemoryPrefetch      ffi.Proc `c:"zeCommandListAppendMemoryPrefetch"`
	AppendWaitOnEvents        ffi.Proc `c:"zeCommandListAppendWaitOnEvents"`
	AppendWriteTimestamp      ffi.Proc `c:"zeCommandListAppendWriteGlobalTimestamp"`
	AppendLaunchKernel        ffi.Proc `c:"zeCommandListAppendLaunchKernel"`
	AppendLaunchCooperative   ffi.Proc `c:"zeCommandListAppendLaunchCooperativeKernel"`
	AppendLaunchWithArguments ffi.Proc `c:"zeCommandListAppendLaunchKernelWithArguments,optional"` // 1.14
	AppendLists               ffi.Proc `c:"zeCommandListImmediateAppendCommandListsExp,optional"`  // 1.9

	EventPoolCreate      ffi.Proc `c:"zeEventPoolCreate"`
	EventPoolDestroy     ffi.Proc `c:"zeEventPoolDestroy"`
	EventCreate          ffi.Proc `c:"zeEventCreate"`
	EventDestroy         ffi.Proc `c:"zeEventDestroy"`
	EventHostSynchronize ffi.Proc `c:"zeEventHostSynchronize"`
	EventQueryStatus     ffi.Proc `c:"zeEventQueryStatus"`
	EventHostReset       ffi.Proc `c:"zeEventHostReset"`

	ModuleCreate             ffi.Proc `c:"zeModuleCreate"`
	ModuleDestroy            ffi.Proc `c:"zeModuleDestroy"`
	ModuleDynamicLink        ffi.Proc `c:"zeModuleDynamicLink"`
	ModuleGetNativeBinary    ffi.Proc `c:"zeModuleGetNativeBinary"`
	ModuleGetGlobalPointer   ffi.Proc `c:"zeModuleGetGlobalPointer"`
	ModuleGetFunctionPointer ffi.Proc `c:"zeModuleGetFunctionPointer"`
	BuildLogGetString        ffi.Proc `c:"zeModuleBuildLogGetString"`
	BuildLogDestroy          ffi.Proc `c:"zeModuleBuildLogDestroy"`

	KernelCreate             ffi.Proc `c:"zeKernelCreate"`
	KernelDestroy            ffi.Proc `c:"zeKernelDestroy"`
	KernelGetProperties      ffi.Proc `c:"zeKernelGetProperties"`
	KernelSetArgumentValue   ffi.Proc `c:"zeKernelSetArgumentValue"`
	KernelSetGroupSize       ffi.Proc `c:"zeKernelSetGroupSize"`
	KernelSetIndirectAccess  ffi.Proc `c:"zeKernelSetIndirectAccess"`
	KernelSuggestCooperative ffi.Proc `c:"zeKernelSuggestMaxCooperativeGroupCount"`
}

// Fn is valid once Load has succeeded.
var Fn Procs

// Load opens the loader.
var Load = sync.OnceValue(func() error {
	if runtime.GOOS == "windows" {
		return ffi.Load("ze_loader.dll", &Fn)
	}
	return ffi.Load("libze_loader.so.1", &Fn)
})

// Caller calls the functions of Fn.
type Caller struct{ ffi.Caller[Result] }

// Do is Call with the result as an error.
//
//go:uintptrescapes
func (c *Caller) Do(p *ffi.Proc, args ...uintptr) error {
	return c.Call(p, args...).Err(p)
}

// Version is ze_api_version_t.
type Version uint32

// MakeVersion is ZE_MAKE_VERSION.
func MakeVersion(major, minor uint32) Version { return Version(major<<16 | minor) }

// Parts returns the major and the minor version.
func (v Version) Parts() (major, minor uint32) { return uint32(v >> 16), uint32(v & 0xffff) }
