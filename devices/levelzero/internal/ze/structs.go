package ze

// Fields of type uintptr that stand for pointers hold pinned addresses.

// Header is ze_base_desc_t, with which most structs start.
type Header struct {
	Type uint32  // stype
	Next uintptr // pNext
}

// InitDriverDesc is ze_init_driver_type_desc_t.
type InitDriverDesc struct {
	Header
	Flags uint32 // flags
}

// DriverProperties is ze_driver_properties_t.
type DriverProperties struct {
	Header
	UUID    [16]byte // uuid
	Version uint32   // driverVersion
}

// ExtensionProperties is ze_driver_extension_properties_t.
type ExtensionProperties struct {
	Name    [256]byte // name
	Version uint32    // version
}

// DeviceProperties is ze_device_properties_t.
type DeviceProperties struct {
	Header
	DeviceType          uint32    // type
	VendorID            uint32    // vendorId
	DeviceID            uint32    // deviceId
	Flags               uint32    // flags
	SubdeviceID         uint32    // subdeviceId
	CoreClockRate       uint32    // coreClockRate
	MaxAlloc            uint64    // maxMemAllocSize
	MaxContexts         uint32    // maxHardwareContexts
	MaxPriority         uint32    // maxCommandQueuePriority
	ThreadsPerEU        uint32    // numThreadsPerEU
	SIMDWidth           uint32    // physicalEUSimdWidth
	EUsPerSubslice      uint32    // numEUsPerSubslice
	SubslicesPerSlice   uint32    // numSubslicesPerSlice
	Slices              uint32    // numSlices
	TimerResolution     uint64    // timerResolution
	TimestampBits       uint32    // timestampValidBits
	KernelTimestampBits uint32    // kernelTimestampValidBits
	UUID                [16]byte  // uuid
	Name                [256]byte // name
}

// IPVersion is ze_device_ip_version_ext_t.
type IPVersion struct {
	Header
	Version uint32 // ipVersion
}

// EUCount is ze_eu_count_ext_t.
type EUCount struct {
	Header
	Total uint32 // numTotalEUs
}

// ComputeProperties is ze_device_compute_properties_t.
type ComputeProperties struct {
	Header
	MaxItems         uint32    // maxTotalGroupSize
	MaxSizeX         uint32    // maxGroupSizeX
	MaxSizeY         uint32    // maxGroupSizeY
	MaxSizeZ         uint32    // maxGroupSizeZ
	MaxGroupsX       uint32    // maxGroupCountX
	MaxGroupsY       uint32    // maxGroupCountY
	MaxGroupsZ       uint32    // maxGroupCountZ
	MaxLocal         uint32    // maxSharedLocalMemory
	NumSubgroupSizes uint32    // numSubGroupSizes
	SubgroupSizes    [8]uint32 // subGroupSizes
}

// AccessProperties is ze_device_memory_access_properties_t.
type AccessProperties struct {
	Header
	Host         uint32 // hostAllocCapabilities
	Device       uint32 // deviceAllocCapabilities
	Shared       uint32 // sharedSingleDeviceAllocCapabilities
	SharedAcross uint32 // sharedCrossDeviceAllocCapabilities
	System       uint32 // sharedSystemAllocCapabilities
}

// ModuleProperties is ze_device_module_properties_t.
type ModuleProperties struct {
	Header
	SPIRV        Version  // spirvVersionSupported
	Flags        uint32   // flags
	FP16         uint32   // fp16flags
	FP32         uint32   // fp32flags
	FP64         uint32   // fp64flags
	MaxArguments uint32   // maxArgumentsSize
	PrintfBuffer uint32   // printfBufferSize
	NativeKernel [16]byte // nativeKernelSupported
}

// MemoryProperties is ze_device_memory_properties_t.
type MemoryProperties struct {
	Header
	Flags        uint32    // flags
	MaxClockRate uint32    // maxClockRate
	MaxBusWidth  uint32    // maxBusWidth
	Size         uint64    // totalSize
	Name         [256]byte // name
}

// QueueGroupProperties is ze_command_queue_group_properties_t.
type QueueGroupProperties struct {
	Header
	Flags   uint32  // flags
	MaxFill uintptr // maxMemoryFillPatternSize
	Queues  uint32  // numQueues
}

// ContextDesc is ze_context_desc_t.
type ContextDesc struct {
	Header
	Flags uint32 // flags
}

// QueueDesc is ze_command_queue_desc_t.
type QueueDesc struct {
	Header
	Ordinal  uint32 // ordinal
	Index    uint32 // index
	Flags    uint32 // flags
	Mode     uint32 // mode
	Priority uint32 // priority
}

// ListDesc is ze_command_list_desc_t.
type ListDesc struct {
	Header
	Ordinal uint32 // commandQueueGroupOrdinal
	Flags   uint32 // flags
}

// MutableProperties is ze_mutable_command_list_exp_properties_t.
type MutableProperties struct {
	Header
	ListFlags    uint32 // mutableCommandListFlags
	CommandFlags uint32 // mutableCommandFlags
}

// MutableListDesc is ze_mutable_command_list_exp_desc_t.
type MutableListDesc struct {
	Header
	Flags uint32 // flags
}

// MutableIDDesc is ze_mutable_command_id_exp_desc_t.
type MutableIDDesc struct {
	Header
	Flags uint32 // flags
}

// MutableCommands is ze_mutable_commands_exp_desc_t.
type MutableCommands struct {
	Header
	Flags uint32 // flags
}

// MutableArgument is ze_mutable_kernel_argument_exp_desc_t.
type MutableArgument struct {
	Header
	Command uint64  // commandId
	Index   uint32  // argIndex
	Size    uintptr // argSize
	Value   uintptr // pArgValue
}

// MutableGroupCount is ze_mutable_group_count_exp_desc_t.
type MutableGroupCount struct {
	Header
	Command uint64  // commandId
	Count   uintptr // pGroupCount
}

// MutableGroupSize is ze_mutable_group_size_exp_desc_t.
type MutableGroupSize struct {
	Header
	Command uint64 // commandId
	X       uint32 // groupSizeX
	Y       uint32 // groupSizeY
	Z       uint32 // groupSizeZ
}

// CounterPoolDesc is ze_event_pool_counter_based_exp_desc_t.
type CounterPoolDesc struct {
	Header
	Flags uint32 // flags
}

// EventPoolDesc is ze_event_pool_desc_t.
type EventPoolDesc struct {
	Header
	Flags uint32 // flags
	Count uint32 // count
}

// EventDesc is ze_event_desc_t.
type EventDesc struct {
	Header
	Index  uint32 // index
	Signal uint32 // signal
	Wait   uint32 // wait
}

// DeviceAllocDesc is ze_device_mem_alloc_desc_t.
type DeviceAllocDesc struct {
	Header
	Flags   uint32 // flags
	Ordinal uint32 // ordinal
}

// HostAllocDesc is ze_host_mem_alloc_desc_t.
type HostAllocDesc struct {
	Header
	Flags uint32 // flags
}

// RelaxedLimitsDesc is ze_relaxed_allocation_limits_exp_desc_t.
type RelaxedLimitsDesc struct {
	Header
	Flags uint32 // flags
}

// MapSystemMemoryDesc is ze_external_memmap_sysmem_ext_desc_t.
type MapSystemMemoryDesc struct {
	Header
	Memory uintptr // pSystemMemory
	Size   uint64  // size
}

// AllocationProperties is ze_memory_allocation_properties_t.
type AllocationProperties struct {
	Header
	MemoryType uint32 // type
	ID         uint64 // id
	PageSize   uint64 // pageSize
}

// ModuleDesc is ze_module_desc_t.
type ModuleDesc struct {
	Header
	Format     uint32  // format
	Size       uintptr // inputSize
	Input      uintptr // pInputModule
	BuildFlags uintptr // pBuildFlags
	Constants  uintptr // pConstants
}

// ModuleConstants is ze_module_constants_t.
type ModuleConstants struct {
	Count  uint32  // numConstants
	IDs    uintptr // pConstantIds
	Values uintptr // pConstantValues
}

// KernelDesc is ze_kernel_desc_t.
type KernelDesc struct {
	Header
	Flags uint32  // flags
	Name  uintptr // pKernelName
}

// KernelProperties is ze_kernel_properties_t.
type KernelProperties struct {
	Header
	Args                 uint32   // numKernelArgs
	RequiredX            uint32   // requiredGroupSizeX
	RequiredY            uint32   // requiredGroupSizeY
	RequiredZ            uint32   // requiredGroupSizeZ
	RequiredSubgroups    uint32   // requiredNumSubGroups
	RequiredSubgroupSize uint32   // requiredSubgroupSize
	MaxSubgroupSize      uint32   // maxSubgroupSize
	MaxSubgroups         uint32   // maxNumSubgroups
	LocalSize            uint32   // localMemSize
	PrivateSize          uint32   // privateMemSize
	SpillSize            uint32   // spillMemSize
	UUID                 [32]byte // uuid
}

// PreferredGroupSize is ze_kernel_preferred_group_size_properties_t.
type PreferredGroupSize struct {
	Header
	Multiple uint32 // preferredMultiple
}

// GroupCount is ze_group_count_t.
type GroupCount struct {
	X uint32 // groupCountX
	Y uint32 // groupCountY
	Z uint32 // groupCountZ
}

// GroupSize is ze_group_size_t.
type GroupSize struct {
	X uint32 // groupSizeX
	Y uint32 // groupSizeY
	Z uint32 // groupSizeZ
}
