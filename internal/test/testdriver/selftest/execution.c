// Correct use: commands run, as late and as disorderly as is allowed, and nothing is reported.
#include "harness.h"

#include <unistd.h>

static ze_command_list_handle_t list;
static int *host, *device;

static void run(ze_kernel_handle_t k) {
	OK(zeCommandListAppendLaunchKernel(list, k, &one_group, NO_EVENTS));
	finish(list);
	OK(zeKernelDestroy(k));
}

static void copy(void *to, const void *from, size_t size) {
	OK(zeCommandListAppendMemoryCopy(list, to, from, size, NO_EVENTS));
	finish(list);
}

static void fill(ze_command_list_handle_t l, int *to, int value) {
	OK(zeCommandListAppendMemoryFill(l, to, &value, sizeof value, sizeof value, NO_EVENTS));
}

static bool log_says(ze_module_build_log_handle_t log, const char *words) {
	char text[4096];
	size_t size = sizeof text;
	OK(zeModuleBuildLogGetString(log, &size, text));
	OK(zeModuleBuildLogDestroy(log));
	return strstr(text, words);
}

static void properties_pass_the_validation_layer(void) {
	struct word_desc ip = {.stype = STYPE_IP_VERSION};
	ze_device_properties_t p = {STYPE(DEVICE_PROPERTIES_1_2), .pNext = &ip};
	OK(zeDeviceGetProperties(integrated, &p));
	CHECK(p.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED && p.timerResolution > 1000000);
	EQUAL(ip.value != 0, api_minor >= 5);
	uint32_t count = 0;
	OK(zeDeviceGetSubDevices(discrete, &count, NULL));
	EQUAL(count, 2);

	ze_kernel_handle_t k = new_kernel(module, "reverse", 0);
	ze_kernel_preferred_group_size_properties_t preferred = {
		STYPE(KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES)};
	ze_kernel_properties_t kp = {STYPE(KERNEL_PROPERTIES), .pNext = &preferred};
	OK(zeKernelGetProperties(k, &kp));
	CHECK(kp.numKernelArgs == 2 && kp.requiredGroupSizeX == 4 && kp.localMemSize >= 16);
	CHECK(preferred.preferredMultiple);
	OK(zeKernelDestroy(k));
}

static void device_memory_is_junk_and_hidden(void) {
	int fds[2];
	CHECK(!pipe(fds));
	EQUAL(write(fds[1], device, 4), -1);
	close(fds[0]);
	close(fds[1]);
	copy(host, device, 4);
	CHECK(host[0]);
}

static void copies_read_late_and_launches_keep_their_arguments(void) {
	zetest_stall(1);
	OK(zeCommandListAppendMemoryCopy(list, device, host, 64, NO_EVENTS));
	barrier(list);
	ze_kernel_handle_t k = add_kernel(device + 2, 10);
	OK(zeKernelSetGroupSize(k, 2, 1, 1));
	OK(zeCommandListAppendLaunchKernel(list, k, &(ze_group_count_t){3, 1, 1}, NO_EVENTS));
	OK(zeKernelSetArgumentValue(k, 2, 1, "x"));
	OK(zeKernelSetGroupSize(k, 1, 1, 1));
	for (int i = 0; i < 16; i++)
		host[i] = i;
	zetest_stall(0);
	barrier(list);
	copy(host, device, 64);
	for (int i = 0; i < 16; i++)
		EQUAL(host[i], i + (i >= 2 && i < 8 ? 10 : 0));
	OK(zeKernelDestroy(k));
}

static int last_of_two_fills(ze_command_list_handle_t l, bool with_barrier) {
	zetest_stall(1);
	fill(l, host, 1);
	if (with_barrier)
		barrier(l);
	fill(l, host, 2);
	zetest_stall(0);
	finish(l);
	return host[0];
}

static void only_unordered_commands_are_reordered(void) {
	EQUAL(last_of_two_fills(list, false), 1);
	EQUAL(last_of_two_fills(list, true), 2);
	ze_command_queue_desc_t desc = {STYPE(COMMAND_QUEUE_DESC), .flags = QUEUE_IN_ORDER};
	ze_command_list_handle_t ordered;
	EQUAL(zeCommandListCreateImmediate(context, discrete, &desc, &ordered) == 0, api_minor >= 7);
	if (api_minor < 7)
		return;
	EQUAL(last_of_two_fills(ordered, false), 2);
	OK(zeCommandListDestroy(ordered));
}

static void events_order_lists_and_waits_time_out(void) {
	ze_command_list_handle_t copier = immediate_list(discrete, 1, 0);
	ze_event_handle_t gate = new_event(pool), filled = new_event(pool), copied = new_event(pool);
	OK(zeCommandListAppendMemoryCopy(copier, host, device, 4, copied, 1, &filled));
	OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
	OK(zeCommandListAppendMemoryFill(list, device, &(int){42}, 4, 4, filled, 0, NULL));
	EQUAL(zeEventHostSynchronize(copied, 5000000), ZE_RESULT_NOT_READY);
	EQUAL(zeEventQueryStatus(filled), ZE_RESULT_NOT_READY);
	OK(zeEventHostSignal(gate));
	OK(zeEventHostSynchronize(copied, FOREVER));
	EQUAL(host[0], 42);
	ze_kernel_timestamp_result_t first, second;
	OK(zeEventQueryKernelTimestamp(filled, &first));
	OK(zeEventQueryKernelTimestamp(copied, &second));
	CHECK((uint32_t)(second.global.kernelEnd - first.global.kernelStart) < INT32_MAX);
	OK(zeCommandListAppendEventReset(list, gate));
	OK(zeCommandListAppendWriteGlobalTimestamp(list, (uint64_t *)host, NO_EVENTS));
	finish(list);
	EQUAL(zeEventQueryStatus(gate), ZE_RESULT_NOT_READY);
	OK(zeEventDestroy(gate) | zeEventDestroy(filled) | zeEventDestroy(copied));
	OK(zeCommandListDestroy(copier));
}

static void every_kind_of_argument_arrives(void) {
	struct {
		char c;
		int64_t l;
		short s[3];
	} mixed = {1, 20, {0, 0, 300}};
	ze_kernel_handle_t k = new_kernel(module, "by_value", 1);
	set_pointer(k, 0, host);
	OK(zeKernelSetArgumentValue(k, 1, sizeof mixed, &mixed));
	run(k);
	EQUAL(host[0], 321);

	memcpy(host, (int[]){1, 2, 3, 4}, 16);
	k = new_kernel(module, "reverse", 4);
	set_pointer(k, 0, host);
	OK(zeKernelSetArgumentValue(k, 1, 60000, NULL));
	run(k);
	CHECK(host[0] == 8 && host[3] == 2);

	memcpy(host, &device, sizeof device);
	k = new_kernel(module, "follow", 1);
	set_pointer(k, 0, host);
	OK(zeKernelSetIndirectAccess(k, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
	run(k);
	copy(host, device, 4);
	EQUAL(host[0], 99);

	k = new_kernel(module, "greet", 1);
	OK(zeKernelSetArgumentValue(k, 0, 4, &(int){5}));
	run(k);
}

static void globals_can_be_copied(void) {
	void *counter;
	size_t size;
	OK(zeModuleGetGlobalPointer(module, "counter", &size, &counter));
	EQUAL(size, 4);
	copy(host, counter, 4);
	EQUAL(host[0], 7);
	host[0] = 20;
	copy(counter, host, 4);
	run(new_kernel(module, "count", 1));
	copy(host, counter, 4);
	EQUAL(host[0], 21);
	EQUAL(zeModuleGetGlobalPointer(module, "absent", &size, &counter), ERR(INVALID_GLOBAL_NAME));
}

static void native_binaries_keep_constants_and_flags(void) {
	const char *flags = "-ze-opt-greater-than-4GB-buffer-required";
	ze_module_desc_t desc = module_desc("kernels.spv", flags);
	desc.pConstants = &(ze_module_constants_t){1, &(uint32_t){5}, (const void *[]){&(int){77}}};
	ze_module_handle_t m = new_module(desc);
	CHECK(!strcmp(zetest_last_build_flags(), flags));
	EQUAL(zeModuleGetGlobalPointer(m, "counter", NULL, NULL), ERR(UNSUPPORTED_FEATURE));
	static uint8_t binary[1 << 16];
	size_t size = sizeof binary;
	OK(zeModuleGetNativeBinary(m, &size, binary));
	OK(zeModuleDestroy(m));

	desc = (ze_module_desc_t){STYPE(MODULE_DESC), .format = ZE_MODULE_FORMAT_NATIVE,
		.inputSize = size, .pInputModule = binary};
	m = new_module(desc);
	int *huge = huge_memory(), *far = huge + GIB + 1;
	ze_kernel_handle_t k = new_kernel(m, "constant_5", 1);
	set_pointer(k, 0, far);
	run(k);
	copy(host, far, 4);
	EQUAL(host[0], 77);
	ze_device_mem_alloc_desc_t plain = {STYPE(DEVICE_MEM_ALLOC_DESC)};
	void *more;
	EQUAL(zeMemAllocDevice(context, &plain, 5 * GIB, 0, discrete, &more), ERR(UNSUPPORTED_SIZE));
	EQUAL(
		zeMemAllocDevice(context, &plain, 4 * GIB, 0, discrete, &more), ERR(OUT_OF_DEVICE_MEMORY));
	release(huge);
	OK(zeModuleDestroy(m));
	binary[size / 2] ^= 1;
	EQUAL(zeModuleCreate(context, discrete, &desc, &m, NULL), ERR(INVALID_NATIVE_BINARY));
}

static void modules_link(void) {
	ze_module_desc_t desc = module_desc("library.spv", "-library-compilation");
	ze_module_handle_t m[2];
	ze_module_build_log_handle_t log;
	EQUAL(zeModuleCreate(context, integrated, &desc, m, &log), ERR(MODULE_BUILD_FAILURE));
	CHECK(log_says(log, "double"));
	m[1] = new_module(desc);
	m[0] = new_module(module_desc("caller.spv", NULL));
	ze_module_properties_t p = {STYPE(MODULE_PROPERTIES)};
	OK(zeModuleGetProperties(m[0], &p));
	EQUAL(p.flags, ZE_MODULE_PROPERTY_FLAG_IMPORTS);
	EQUAL(zeModuleDynamicLink(1, m, &log), ERR(MODULE_LINK_FAILURE));
	CHECK(log_says(log, "triple"));
	OK(zeModuleDynamicLink(2, m, NULL));
	void *function;
	OK(zeModuleGetFunctionPointer(m[1], "triple", &function));
	ze_kernel_handle_t k = new_kernel(m[0], "call", 1);
	host[0] = 5;
	set_pointer(k, 0, host);
	run(k);
	EQUAL(host[0], 15);
	OK(zeModuleDestroy(m[0]) | zeModuleDestroy(m[1]));
}

static void regular_lists_replay(void) {
	ze_command_list_handle_t recorded = regular_list();
	ze_command_queue_handle_t queue = new_queue();
	ze_kernel_handle_t k = add_kernel(host, 1);
	host[0] = 0;
	OK(zeCommandListAppendLaunchCooperativeKernel(recorded, k, &one_group, NO_EVENTS));
	OK(zeCommandListClose(recorded));
	for (int i = 1; i <= 2; i++) {
		OK(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
		OK(zeCommandQueueSynchronize(queue, FOREVER));
		EQUAL(host[0], i);
	}
	if (api_minor >= 9) {
		OK(zeCommandListImmediateAppendCommandListsExp(list, 1, &recorded, NO_EVENTS));
		OK(zeCommandListHostSynchronize(list, FOREVER));
		EQUAL(host[0], 3);
	}
	OK(zeCommandListReset(recorded));
	OK(zeKernelDestroy(k) | zeCommandListDestroy(recorded) | zeCommandQueueDestroy(queue));
}

static void counter_events_follow_the_latest_launch(void) {
	ze_command_list_handle_t ordered = immediate_list(discrete, 0, QUEUE_IN_ORDER);
	ze_event_pool_handle_t counters = new_pool(&(struct word_desc){STYPE_COUNTER_POOL, NULL, 0});
	ze_event_handle_t e = new_event(counters);
	OK(zeEventQueryStatus(e));
	ze_kernel_handle_t k = new_kernel(module, "add", 0);
	void *values[] = {&host, &(void *){NULL}, &(int){2}};
	host[3] = 0;
	zetest_stall(1);
	for (int i = 0; i < 3; i++)
		OK(zeCommandListAppendLaunchKernelWithArguments(ordered, k, (ze_group_count_t){2, 1, 1},
			(struct group_size){2, 1, 1}, values, NULL, e, 1, &e));
	EQUAL(zeCommandListHostSynchronize(ordered, 0), ZE_RESULT_NOT_READY);
	zetest_stall(0);
	OK(zeEventHostSynchronize(e, FOREVER));
	EQUAL(host[3], 6);
	OK(zeKernelDestroy(k) | zeEventDestroy(e) | zeCommandListDestroy(ordered));
	OK(zeEventPoolDestroy(counters));
}

static void failures_and_losses_happen_on_request(void) {
	int64_t calls = zetest_calls("zeCommandListAppendBarrier");
	zetest_fail("", 2, ERR(OUT_OF_HOST_MEMORY));
	barrier(list);
	CHECK(!zetest_fired());
	EQUAL(zeCommandListAppendBarrier(list, NO_EVENTS), ERR(OUT_OF_HOST_MEMORY));
	CHECK(zetest_fired());
	EQUAL(zetest_calls("zeCommandListAppendBarrier"), calls + 2);

	ze_event_handle_t e = new_event(pool);
	host[0] = 0;
	zetest_stall(1);
	OK(zeCommandListAppendMemoryFill(list, host, "x", 1, 1, e, 0, NULL));
	zetest_fail("zeCommandListAppendBarrier", 1, ERR(DEVICE_LOST));
	EQUAL(zeCommandListAppendBarrier(list, NO_EVENTS), ERR(DEVICE_LOST));
	zetest_stall(0);
	EQUAL(zeEventHostSynchronize(e, FOREVER), ERR(DEVICE_LOST));
	EQUAL(zeDeviceGetStatus(discrete), ERR(DEVICE_LOST));
	OK(zeEventDestroy(e));
	ze_command_list_handle_t other = immediate_list(integrated, 0, 0);
	finish(other);
	OK(zeCommandListDestroy(other));
	zetest_restore();
	finish(list);
	EQUAL(host[0], 0);
}

void test_execution(void) {
	list = immediate_list(discrete, 0, 0);
	host = host_memory(64);
	device = device_memory(64);
	properties_pass_the_validation_layer();
	device_memory_is_junk_and_hidden();
	copies_read_late_and_launches_keep_their_arguments();
	only_unordered_commands_are_reordered();
	events_order_lists_and_waits_time_out();
	every_kind_of_argument_arrives();
	globals_can_be_copied();
	native_binaries_keep_constants_and_flags();
	modules_link();
	regular_lists_replay();
	if (api_minor >= 14)
		counter_events_follow_the_latest_launch();
	failures_and_losses_happen_on_request();
	release(host);
	release(device);
	OK(zeCommandListDestroy(list));
	EQUAL(zetest_violations(), 0);
}
