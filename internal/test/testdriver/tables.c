// The dispatch tables, which are all that the loader looks up.
#include "driver.h"

#include <level_zero/ze_ddi.h>

// A table is as long as the loader's own version makes it, so a newer slot exists only if both
// the loader and the configured API have it.
#define NEWER(minor, slot, function) \
	if ((uint32_t)version >= API(minor) && config.api >= API(minor)) \
	((void (**)(void))t)[slot] = (void (*)(void))function

#define TABLE(name, type) \
	ZE_DLLEXPORT ze_result_t name##ProcAddrTable( \
		ze_api_version_t version __attribute__((unused)), type *t __attribute__((unused)))

// The loader asks for this table before it makes any call.
TABLE(zeGetGlobal, ze_global_dditable_t) {
	configure();
	t->pfnInit = zeInit;
	NEWER(10, SLOT_INIT_DRIVERS, zeInitDrivers);
	return OK;
}

TABLE(zeGetDriver, ze_driver_dditable_t) {
	t->pfnGet = zeDriverGet;
	t->pfnGetApiVersion = zeDriverGetApiVersion;
	t->pfnGetProperties = zeDriverGetProperties;
	t->pfnGetExtensionProperties = zeDriverGetExtensionProperties;
	return OK;
}

TABLE(zeGetDevice, ze_device_dditable_t) {
	t->pfnGet = zeDeviceGet;
	t->pfnGetSubDevices = zeDeviceGetSubDevices;
	t->pfnGetProperties = zeDeviceGetProperties;
	t->pfnGetComputeProperties = zeDeviceGetComputeProperties;
	t->pfnGetModuleProperties = zeDeviceGetModuleProperties;
	t->pfnGetMemoryProperties = zeDeviceGetMemoryProperties;
	t->pfnGetMemoryAccessProperties = zeDeviceGetMemoryAccessProperties;
	t->pfnGetCommandQueueGroupProperties = zeDeviceGetCommandQueueGroupProperties;
	t->pfnGetStatus = zeDeviceGetStatus;
	t->pfnCanAccessPeer = zeDeviceCanAccessPeer;
	t->pfnGetGlobalTimestamps = zeDeviceGetGlobalTimestamps;
	return OK;
}

TABLE(zeGetContext, ze_context_dditable_t) {
	t->pfnCreate = zeContextCreate;
	t->pfnDestroy = zeContextDestroy;
	t->pfnMakeMemoryResident = zeContextMakeMemoryResident;
	return OK;
}

TABLE(zeGetMem, ze_mem_dditable_t) {
	t->pfnAllocDevice = zeMemAllocDevice;
	t->pfnAllocHost = zeMemAllocHost;
	t->pfnAllocShared = zeMemAllocShared;
	t->pfnFree = zeMemFree;
	t->pfnGetAllocProperties = zeMemGetAllocProperties;
	t->pfnGetAddressRange = zeMemGetAddressRange;
	return OK;
}

TABLE(zeGetCommandQueue, ze_command_queue_dditable_t) {
	t->pfnCreate = zeCommandQueueCreate;
	t->pfnDestroy = zeCommandQueueDestroy;
	t->pfnExecuteCommandLists = zeCommandQueueExecuteCommandLists;
	t->pfnSynchronize = zeCommandQueueSynchronize;
	return OK;
}

TABLE(zeGetCommandList, ze_command_list_dditable_t) {
	t->pfnCreate = zeCommandListCreate;
	t->pfnCreateImmediate = zeCommandListCreateImmediate;
	t->pfnDestroy = zeCommandListDestroy;
	t->pfnClose = zeCommandListClose;
	t->pfnReset = zeCommandListReset;
	t->pfnAppendBarrier = zeCommandListAppendBarrier;
	t->pfnAppendMemoryCopy = zeCommandListAppendMemoryCopy;
	t->pfnAppendMemoryFill = zeCommandListAppendMemoryFill;
	t->pfnAppendMemoryPrefetch = zeCommandListAppendMemoryPrefetch;
	t->pfnAppendSignalEvent = zeCommandListAppendSignalEvent;
	t->pfnAppendWaitOnEvents = zeCommandListAppendWaitOnEvents;
	t->pfnAppendEventReset = zeCommandListAppendEventReset;
	t->pfnAppendWriteGlobalTimestamp = zeCommandListAppendWriteGlobalTimestamp;
	t->pfnAppendLaunchKernel = zeCommandListAppendLaunchKernel;
	t->pfnAppendLaunchCooperativeKernel = zeCommandListAppendLaunchCooperativeKernel;
	configure();
	NEWER(6, SLOT_LIST_HOST_SYNCHRONIZE, zeCommandListHostSynchronize);
	NEWER(14, SLOT_LAUNCH_WITH_ARGUMENTS, zeCommandListAppendLaunchKernelWithArguments);
	return OK;
}

TABLE(zeGetEventPool, ze_event_pool_dditable_t) {
	t->pfnCreate = zeEventPoolCreate;
	t->pfnDestroy = zeEventPoolDestroy;
	return OK;
}

TABLE(zeGetEvent, ze_event_dditable_t) {
	t->pfnCreate = zeEventCreate;
	t->pfnDestroy = zeEventDestroy;
	t->pfnHostSignal = zeEventHostSignal;
	t->pfnHostReset = zeEventHostReset;
	t->pfnHostSynchronize = zeEventHostSynchronize;
	t->pfnQueryStatus = zeEventQueryStatus;
	t->pfnQueryKernelTimestamp = zeEventQueryKernelTimestamp;
	return OK;
}

TABLE(zeGetModule, ze_module_dditable_t) {
	t->pfnCreate = zeModuleCreate;
	t->pfnDestroy = zeModuleDestroy;
	t->pfnDynamicLink = zeModuleDynamicLink;
	t->pfnGetNativeBinary = zeModuleGetNativeBinary;
	t->pfnGetGlobalPointer = zeModuleGetGlobalPointer;
	t->pfnGetFunctionPointer = zeModuleGetFunctionPointer;
	t->pfnGetKernelNames = zeModuleGetKernelNames;
	t->pfnGetProperties = zeModuleGetProperties;
	return OK;
}

TABLE(zeGetModuleBuildLog, ze_module_build_log_dditable_t) {
	t->pfnDestroy = zeModuleBuildLogDestroy;
	t->pfnGetString = zeModuleBuildLogGetString;
	return OK;
}

TABLE(zeGetKernel, ze_kernel_dditable_t) {
	t->pfnCreate = zeKernelCreate;
	t->pfnDestroy = zeKernelDestroy;
	t->pfnSetArgumentValue = zeKernelSetArgumentValue;
	t->pfnSetGroupSize = zeKernelSetGroupSize;
	t->pfnSuggestGroupSize = zeKernelSuggestGroupSize;
	t->pfnSuggestMaxCooperativeGroupCount = zeKernelSuggestMaxCooperativeGroupCount;
	t->pfnSetIndirectAccess = zeKernelSetIndirectAccess;
	t->pfnGetProperties = zeKernelGetProperties;
	return OK;
}

TABLE(zeGetCommandListExp, void) {
	configure();
	NEWER(9, SLOT_APPEND_LISTS, zeCommandListImmediateAppendCommandListsExp);
	if (config.mutable_lists) {
		NEWER(9, SLOT_NEXT_COMMAND_ID, zeCommandListGetNextCommandIdExp);
		NEWER(9, SLOT_UPDATE_COMMANDS, zeCommandListUpdateMutableCommandsExp);
	}
	return OK;
}

// Loader 1.8 refuses a driver that lacks any of these.
#define EMPTY(name, type) \
	TABLE(name, type) { return OK; }

EMPTY(zeGetImage, ze_image_dditable_t)
EMPTY(zeGetFence, ze_fence_dditable_t)
EMPTY(zeGetSampler, ze_sampler_dditable_t)
EMPTY(zeGetPhysicalMem, ze_physical_mem_dditable_t)
EMPTY(zeGetVirtualMem, ze_virtual_mem_dditable_t)
EMPTY(zesGetDriver, void)
EMPTY(zesGetDevice, void)
EMPTY(zesGetScheduler, void)
EMPTY(zesGetPerformanceFactor, void)
EMPTY(zesGetPower, void)
EMPTY(zesGetFrequency, void)
EMPTY(zesGetEngine, void)
EMPTY(zesGetStandby, void)
EMPTY(zesGetFirmware, void)
EMPTY(zesGetMemory, void)
EMPTY(zesGetFabricPort, void)
EMPTY(zesGetTemperature, void)
EMPTY(zesGetPsu, void)
EMPTY(zesGetFan, void)
EMPTY(zesGetLed, void)
EMPTY(zesGetRas, void)
EMPTY(zesGetDiagnostics, void)
EMPTY(zetGetDevice, void)
EMPTY(zetGetContext, void)
EMPTY(zetGetCommandList, void)
EMPTY(zetGetModule, void)
EMPTY(zetGetKernel, void)
EMPTY(zetGetMetricGroup, void)
EMPTY(zetGetMetric, void)
EMPTY(zetGetMetricStreamer, void)
EMPTY(zetGetMetricQueryPool, void)
EMPTY(zetGetMetricQuery, void)
EMPTY(zetGetDebug, void)
EMPTY(zetGetTracerExp, void)
