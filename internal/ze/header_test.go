package ze_test

import (
	"testing"

	"github.com/hoist-gpu/hoist/internal/headertest"
	"github.com/hoist-gpu/hoist/internal/ze"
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
			"ze_init_driver_type_desc_t",
			"ze_device_ip_version_ext_t",
			"ze_group_size_t",
			"ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT",
			"ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC",
			"ZE_INIT_DRIVER_TYPE_FLAG_GPU",
			"ZE_COMMAND_QUEUE_FLAG_IN_ORDER",
			"ZE_DEVICE_IP_VERSION_EXT_NAME",
			"ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE",
			"ZE_RESULT_ERROR_SURVIVABILITY_MODE_DETECTED",
			"ZE_RESULT_ERROR_ADDRESS_NOT_FOUND",
		},
	})
}
