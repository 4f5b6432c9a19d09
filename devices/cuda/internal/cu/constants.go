package cu

// Attributes of a device.
const (
	AttrMaxThreads        = 1   // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	AttrMaxBlockX         = 2   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X
	AttrMaxBlockY         = 3   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y
	AttrMaxBlockZ         = 4   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z
	AttrMaxGridX          = 5   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X
	AttrMaxGridY          = 6   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y
	AttrMaxGridZ          = 7   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z
	AttrMaxShared         = 8   // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
	AttrWarpSize          = 10  // CU_DEVICE_ATTRIBUTE_WARP_SIZE
	AttrMultiprocessors   = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	AttrIntegrated        = 18  // CU_DEVICE_ATTRIBUTE_INTEGRATED
	AttrMaxThreadsPerSM   = 39  // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
	AttrMajor             = 75  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	AttrMinor             = 76  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	AttrConcurrentManaged = 89  // CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS
	AttrCooperative       = 95  // CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH
	AttrMaxSharedOptIn    = 97  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
	AttrHostRegister      = 99  // CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED
	AttrReservedShared    = 111 // CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK
	AttrStreamMemOps64    = 122 // CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS
)

// Attributes of a function.
const (
	FuncMaxThreads       = 0 // CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	FuncSharedSize       = 1 // CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
	FuncMaxDynamicShared = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
)

// Attributes of a pointer.
const (
	PointerContext    = 1  // CU_POINTER_ATTRIBUTE_CONTEXT
	PointerMemoryType = 2  // CU_POINTER_ATTRIBUTE_MEMORY_TYPE
	PointerIsManaged  = 8  // CU_POINTER_ATTRIBUTE_IS_MANAGED
	PointerOrdinal    = 9  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
	PointerRangeStart = 11 // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
	PointerRangeSize  = 12 // CU_POINTER_ATTRIBUTE_RANGE_SIZE
)

// Options and inputs of the compiler.
const (
	JITMaxRegisters = 0  // CU_JIT_MAX_REGISTERS
	JITErrorLog     = 5  // CU_JIT_ERROR_LOG_BUFFER
	JITErrorLogSize = 6  // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
	JITOptimization = 7  // CU_JIT_OPTIMIZATION_LEVEL
	JITDebugInfo    = 11 // CU_JIT_GENERATE_DEBUG_INFO
	JITLineInfo     = 13 // CU_JIT_GENERATE_LINE_INFO

	InputCubin = 0 // CU_JIT_INPUT_CUBIN
	InputPTX   = 1 // CU_JIT_INPUT_PTX
)

// Flags and other enumerations.
const (
	StreamNonBlocking  = 1 // CU_STREAM_NON_BLOCKING
	EventDisableTiming = 2 // CU_EVENT_DISABLE_TIMING
	HostAllocPortable  = 1 // CU_MEMHOSTALLOC_PORTABLE
	HostAllocDeviceMap = 2 // CU_MEMHOSTALLOC_DEVICEMAP
	MemAttachGlobal    = 1 // CU_MEM_ATTACH_GLOBAL
	MemoryDevice       = 2 // CU_MEMORYTYPE_DEVICE
	MemoryUnified      = 4 // CU_MEMORYTYPE_UNIFIED
	LocationDevice     = 1 // CU_MEM_LOCATION_TYPE_DEVICE
	CaptureNone        = 0 // CU_STREAM_CAPTURE_STATUS_NONE

	HostRegisterPortable  = 1 // CU_MEMHOSTREGISTER_PORTABLE
	HostRegisterDeviceMap = 2 // CU_MEMHOSTREGISTER_DEVICEMAP
	HostRegisterReadOnly  = 8 // CU_MEMHOSTREGISTER_READ_ONLY
)
