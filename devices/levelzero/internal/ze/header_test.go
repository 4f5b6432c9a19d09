package ze_test

import (
	"testing"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

func TestBindingsMatchTheHeader(t *testing.T) {
	headertest.Check(t, headertest.Header{
		Env:      "HOIST_TEST_ZE_HEADER",
		Paths:    []string{"/usr/local/include/level_zero/ze_api.h", "/usr/include/level_zero/ze_api.h"},
		Version:  "ZE_API_VERSION_CURRENT",
		Oldest:   int(ze.MakeVersion(1, 4)),
		Complete: int(ze.MakeVersion(1, 17)),
		Newer: []string{
			"zeInitDrivers",
			"zeCommandListHostSynchronize",
			"zeCommandListAppendLaunchKernelWithArguments",
			"zeCommandListGetNextCommandIdExp",
			"zeCommandListUpdateMutableCommandsExp",
			"zeCommandListImmediateAppendCommandListsExp",
			"ze_mutable_command_list_exp_properties_t",
			"ze_mutable_command_list_exp_desc_t",
			"ze_mutable_command_id_exp_desc_t",
			"ze_mutable_commands_exp_desc_t",
			"ze_mutable_kernel_argument_exp_desc_t",
			"ze_mutable_group_count_exp_desc_t",
			"ze_mutable_group_size_exp_desc_t",
			"ze_event_pool_counter_based_exp_desc_t",
			"ze_init_driver_type_desc_t",
			"ze_device_ip_version_ext_t",
			"ze_group_size_t",
			"ze_external_memmap_sysmem_ext_desc_t",
			"ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC",
			"ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME",
			"ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY",
			"ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT",
			"ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC",
			"ZE_INIT_DRIVER_TYPE_FLAG_GPU",
			"ZE_COMMAND_QUEUE_FLAG_IN_ORDER",
			"ZE_DEVICE_IP_VERSION_EXT_NAME",
			"ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC",
			"ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES",
			"ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC",
			"ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC",
			"ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC",
			"ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC",
			"ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC",
			"ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC",
			"ZE_COMMAND_LIST_FLAG_IN_ORDER",
			"ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS",
			"ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT",
			"ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE",
			"ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE",
			"ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME",
			"ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME",
			"ZE_MUTABLE_COMMAND_LIST_EXP_NAME",
			"ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE",
			"ZE_RESULT_ERROR_SURVIVABILITY_MODE_DETECTED",
			"ZE_RESULT_ERROR_ADDRESS_NOT_FOUND",
		},
	})
}
