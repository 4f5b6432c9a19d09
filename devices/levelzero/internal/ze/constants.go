package ze

// Values of Header.Type.
const (
	TypeDriverProperties     = 0x1     // ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES
	TypeDeviceProperties     = 0x3     // ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES
	TypeComputeProperties    = 0x4     // ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES
	TypeModuleProperties     = 0x5     // ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES
	TypeQueueGroupProperties = 0x6     // ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
	TypeMemoryProperties     = 0x7     // ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES
	TypeAccessProperties     = 0x8     // ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES
	TypeContextDesc          = 0xd     // ZE_STRUCTURE_TYPE_CONTEXT_DESC
	TypeQueueDesc            = 0xe     // ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC
	TypeListDesc             = 0xf     // ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC
	TypeEventPoolDesc        = 0x10    // ZE_STRUCTURE_TYPE_EVENT_POOL_DESC
	TypeEventDesc            = 0x11    // ZE_STRUCTURE_TYPE_EVENT_DESC
	TypeDeviceAllocDesc      = 0x15    // ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC
	TypeHostAllocDesc        = 0x16    // ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC
	TypeAllocationProperties = 0x17    // ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES
	TypeModuleDesc           = 0x1b    // ZE_STRUCTURE_TYPE_MODULE_DESC
	TypeKernelDesc           = 0x1d    // ZE_STRUCTURE_TYPE_KERNEL_DESC
	TypeKernelProperties     = 0x1e    // ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES
	TypePreferredGroupSize   = 0x21    // ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES
	TypeEUCount              = 0x10005 // ZE_STRUCTURE_TYPE_EU_COUNT_EXT
	TypeIPVersion            = 0x1000f // ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT
	TypeRelaxedLimitsDesc    = 0x20001 // ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC
	TypeDeviceProperties12   = 0x20006 // ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
	TypeCounterPoolDesc      = 0x20014 // ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC
	TypeMutableProperties    = 0x20015 // ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES
	TypeMutableListDesc      = 0x20016 // ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC
	TypeMutableIDDesc        = 0x20017 // ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC
	TypeMutableCommands      = 0x20018 // ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC
	TypeMutableArgument      = 0x20019 // ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC
	TypeMutableGroupCount    = 0x2001a // ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC
	TypeMutableGroupSize     = 0x2001b // ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC
	TypeInitDriverDesc       = 0x20021 // ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC
	TypeMapSystemMemoryDesc  = 0x20037 // ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC
)

// Flags and other enumerations.
const (
	InitGPUOnly   = 1 // ZE_INIT_FLAG_GPU_ONLY
	InitDriverGPU = 1 // ZE_INIT_DRIVER_TYPE_FLAG_GPU

	DeviceGPU        = 1 // ZE_DEVICE_TYPE_GPU
	DeviceIntegrated = 1 // ZE_DEVICE_PROPERTY_FLAG_INTEGRATED
	ModuleFP64       = 2 // ZE_DEVICE_MODULE_FLAG_FP64
	AccessAtomic     = 2 // ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC

	GroupCompute     = 1 // ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
	GroupCopy        = 2 // ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY
	GroupCooperative = 4 // ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS

	QueueInOrder      = 2 // ZE_COMMAND_QUEUE_FLAG_IN_ORDER
	QueueAsynchronous = 2 // ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS

	PriorityNormal = 0 // ZE_COMMAND_QUEUE_PRIORITY_NORMAL
	PriorityHigh   = 2 // ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH

	ListInOrder = 8 // ZE_COMMAND_LIST_FLAG_IN_ORDER

	MutateArguments  = 1 // ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS
	MutateGroupCount = 2 // ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT
	MutateGroupSize  = 4 // ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE

	CounterImmediate = 1 // ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE

	PoolHostVisible = 1 // ZE_EVENT_POOL_FLAG_HOST_VISIBLE
	ScopeDevice     = 2 // ZE_EVENT_SCOPE_FLAG_DEVICE
	ScopeHost       = 4 // ZE_EVENT_SCOPE_FLAG_HOST

	RelaxedMaxSize = 1 // ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE

	HostAllocReadOnly = 16 // ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY

	MemoryUnknown = 0 // ZE_MEMORY_TYPE_UNKNOWN
	MemoryDevice  = 2 // ZE_MEMORY_TYPE_DEVICE
	MemoryShared  = 3 // ZE_MEMORY_TYPE_SHARED

	FormatSPIRV  = 0 // ZE_MODULE_FORMAT_IL_SPIRV
	FormatNative = 1 // ZE_MODULE_FORMAT_NATIVE

	IndirectHost   = 1 // ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
	IndirectDevice = 2 // ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
	IndirectShared = 4 // ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED
)

// Names of extensions.
const (
	ExtRelaxedLimits   = "ZE_experimental_relaxed_allocation_limits"     // ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME
	ExtEUCount         = "ZE_extension_eu_count"                         // ZE_EU_COUNT_EXT_NAME
	ExtIPVersion       = "ZE_extension_device_ip_version"                // ZE_DEVICE_IP_VERSION_EXT_NAME
	ExtCounterPools    = "ZE_experimental_event_pool_counter_based"      // ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME
	ExtAppendLists     = "ZE_experimental_immediate_command_list_append" // ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME
	ExtMutableLists    = "ZE_experimental_mutable_command_list"          // ZE_MUTABLE_COMMAND_LIST_EXP_NAME
	ExtMapSystemMemory = "ZE_extension_external_memmap_sysmem"           // ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME
)
