// Misuse: each kind is refused, counted once and named.
#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>

static ze_command_list_handle_t list, copier;
static int *host, *device;

static ze_result_t launch(ze_command_list_handle_t l, ze_kernel_handle_t k) {
	return zeCommandListAppendLaunchKernel(l, k, &one_group, NO_EVENTS);
}

static void events(void) {
	ze_event_handle_t waited = new_event(pool), signalled = new_event(pool), extra;
	OK(zeCommandListAppendBarrier(list, signalled, 1, &waited));
	REFUSED(zeEventHostReset(waited), "still waited on");
	REFUSED(zeEventDestroy(waited), "still waited on");
	REFUSED(zeEventHostReset(signalled), "still to be signalled");
	REFUSED(zeEventDestroy(signalled), "still to be signalled");
	REFUSED(zeCommandListAppendSignalEvent(list, signalled), "already signalled");
	OK(zeEventHostSignal(waited));
	finish(list);
	REFUSED(zeEventHostSignal(waited), "already signalled");
	REFUSED(zeCommandListAppendSignalEvent(list, signalled), "already signalled");
	REFUSED(zeEventCreate(pool, &(ze_event_desc_t){STYPE(EVENT_DESC)}, &extra), "already has");
	REFUSED(zeEventPoolDestroy(pool), "children");
	OK(zeEventDestroy(waited) | zeEventDestroy(signalled));
	REFUSED(zeEventDestroy(waited), "destroyed");
	REFUSED(zeEventQueryStatus((ze_event_handle_t)list), "unknown");
}

static void lifetimes(void) {
	int *x = device_memory(4);
	ze_kernel_handle_t k = add_kernel(x, 1);
	ze_command_list_handle_t recorded = regular_list();
	ze_command_queue_handle_t queue = new_queue();
	OK(launch(recorded, k));
	REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL), "not closed");
	OK(zeCommandListClose(recorded));
	REFUSED(launch(recorded, k), "is closed");
	zetest_stall(1);
	OK(launch(list, k));
	OK(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
	REFUSED(zeMemFree(context, x), "in use");
	REFUSED(zeKernelDestroy(k), "in use");
	REFUSED(zeModuleDestroy(module), "children");
	REFUSED(zeCommandListDestroy(list), "in use");
	REFUSED(zeCommandListReset(recorded), "in use");
	REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL), "in use");
	REFUSED(zeCommandQueueDestroy(queue), "in use");
	REFUSED(zeContextDestroy(context), "children");
	zetest_stall(0);
	finish(list);
	OK(zeCommandQueueSynchronize(queue, FOREVER));
	release(x);
	REFUSED(zeMemFree(context, x), "not a live allocation");
	REFUSED(launch(list, k), "was freed");
	REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL), "now destroyed");
	OK(zeKernelDestroy(k) | zeCommandListDestroy(recorded) | zeCommandQueueDestroy(queue));
}

static void copies_and_fills(void) {
	char plain[256] = {0};
	REFUSED(
		zeCommandListAppendMemoryCopy(list, device, plain, 4, NO_EVENTS), "not Level Zero memory");
	REFUSED(zeCommandListAppendMemoryCopy(list, device + 1, host, 256, NO_EVENTS), "bounds");
	REFUSED(zeCommandListAppendMemoryCopy(list, device + 1, device, 8, NO_EVENTS), "overlap");
	REFUSED(zeCommandListAppendMemoryFill(list, device, plain, 4, 260, NO_EVENTS), "bounds");
	REFUSED(zeCommandListAppendMemoryFill(list, device, plain, 3, 6, NO_EVENTS), "power of two");
	REFUSED(zeCommandListAppendMemoryFill(list, device, plain, 256, 256, NO_EVENTS), "maximum");
	REFUSED(zeCommandListAppendMemoryFill(copier, device, plain, 2, 4, NO_EVENTS), "maximum");
	REFUSED(zeCommandListAppendMemoryFill(list, device + 1, plain, 8, 8, NO_EVENTS), "misaligned");
	REFUSED(zeCommandListAppendMemoryFill(list, device, plain, 4, 6, NO_EVENTS), "multiple");
	ze_command_list_handle_t other = immediate_list(integrated, 0, 0);
	REFUSED(zeCommandListAppendMemoryCopy(other, host, device, 4, NO_EVENTS), "not a peer");
	OK(zeCommandListDestroy(other));
}

static void structures(void) {
	ze_context_handle_t c;
	REFUSED(zeContextCreate(driver, &(ze_context_desc_t){STYPE(EVENT_DESC)}, &c), "stype");
	ze_device_properties_t p = {0};
	REFUSED(zeDeviceGetProperties(discrete, &p), "stype");
	p = (ze_device_properties_t){STYPE(DEVICE_PROPERTIES), .pNext = &(struct word_desc){0}};
	REFUSED(zeDeviceGetProperties(discrete, &p), "chained");
	ze_command_queue_group_properties_t groups[2] = {{STYPE(COMMAND_QUEUE_GROUP_PROPERTIES)}};
	REFUSED(zeDeviceGetCommandQueueGroupProperties(discrete, &(uint32_t){2}, groups), "stype");
	ze_module_desc_t desc = module_desc("kernels.spv", NULL);
	ze_module_handle_t m;
	desc.inputSize -= 4;
	REFUSED(zeModuleCreate(context, discrete, &desc, &m, NULL), "invalid SPIR-V");
}

static void launches(void) {
	ze_kernel_handle_t k = new_kernel(module, "reverse", 0);
	REFUSED(launch(list, k), "group size");
	REFUSED(zeKernelSetGroupSize(k, 0, 1, 1), "empty");
	REFUSED(zeKernelSetGroupSize(k, 64, 64, 1), "over");
	REFUSED(zeKernelSetGroupSize(k, 8, 1, 1), "requires");
	OK(zeKernelSetGroupSize(k, 4, 1, 1));
	REFUSED(launch(list, k), "argument 0");
	REFUSED(zeKernelSetArgumentValue(k, 2, 4, host), "no argument");
	REFUSED(zeKernelSetArgumentValue(k, 0, 8, &(void *){&k}), "not Level Zero memory");
	set_pointer(k, 0, device);
	OK(zeKernelSetArgumentValue(k, 1, 1 << 20, NULL));
	REFUSED(launch(list, k), "local memory");
	OK(zeKernelDestroy(k));

	int *huge = huge_memory(), *small = device_memory(4);
	k = add_kernel(huge, 1);
	REFUSED(launch(list, k), "4 GiB");
	set_pointer(k, 0, small);
	REFUSED(launch(copier, k), "copy engine");
	REFUSED(zeCommandListAppendLaunchCooperativeKernel(
				list, k, &(ze_group_count_t){99, 1, 1}, NO_EVENTS),
		"cooperative");
	OK(zeCommandListAppendLaunchKernel(list, k, &(ze_group_count_t){2, 1, 1}, NO_EVENTS));
	finish(list);
	REFUSED(zeMemFree(context, small), "past the end");
	release(huge);
	OK(zeKernelDestroy(k));
}

static ze_result_t use_list(void *l) { return zeCommandListReset(l); }
static ze_result_t use_kernel(void *k) { return zeKernelSetGroupSize(k, 1, 1, 1); }

static ze_result_t use_pool(void *p) {
	static atomic_uint threads;
	static _Thread_local uint32_t index;
	index = index ? index : ++threads;
	ze_event_handle_t e;
	ze_result_t result =
		zeEventCreate(p, &(ze_event_desc_t){STYPE(EVENT_DESC), .index = index}, &e);
	return result ? result : zeEventDestroy(e);
}

struct race {
	ze_result_t (*use)(void *);
	void *handle;
	atomic_bool caught;
};

static void *hammer(void *argument) {
	struct race *race = argument;
	while (!race->caught)
		if (race->use(race->handle))
			race->caught = true;
	return NULL;
}

static void collide(ze_result_t (*use)(void *), void *handle, const char *words) {
	struct race race = {use, handle, false};
	pthread_t other;
	CHECK(!pthread_create(&other, NULL, hammer, &race));
	hammer(&race);
	pthread_join(other, NULL);
	CHECK(strstr(zetest_last_violation(), words));
}

static void threads(void) {
	ze_command_list_handle_t recorded = regular_list();
	ze_kernel_handle_t k = new_kernel(module, "add", 1);
	collide(use_list, recorded, "two threads are inside one list");
	collide(use_kernel, k, "two threads are inside one kernel");
	collide(use_pool, pool, "two threads are inside one event pool");
	OK(zeKernelDestroy(k) | zeCommandListDestroy(recorded));
}

void test_violations(void) {
	list = immediate_list(discrete, 0, 0);
	copier = immediate_list(discrete, 1, 0);
	host = host_memory(256);
	device = device_memory(256);
	events();
	lifetimes();
	copies_and_fills();
	structures();
	launches();
	threads();
	release(host);
	release(device);
	OK(zeCommandListDestroy(list) | zeCommandListDestroy(copier));
}
