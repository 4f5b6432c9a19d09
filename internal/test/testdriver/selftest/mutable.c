// Mutable lists: what an update does, and when it is refused.
#include "harness.h"

static ze_result_t update(ze_command_list_handle_t list, const void *chain) {
	return zeCommandListUpdateMutableCommandsExp(
		list, &(struct word_desc){STYPE_MUTABLE_COMMANDS, chain, 0});
}

static ze_result_t next_id(ze_command_list_handle_t list, uint32_t flags, uint64_t *id) {
	return zeCommandListGetNextCommandIdExp(list, &(struct word_desc){STYPE_MUTABLE_ID, NULL, flags}, id);
}

static ze_result_t run(ze_command_list_handle_t on, ze_command_list_handle_t list) {
	return zeCommandListImmediateAppendCommandListsExp(on, 1, &list, NO_EVENTS);
}

void test_mutable_lists(void) {
	ze_command_list_desc_t desc = {STYPE(COMMAND_LIST_DESC), .flags = LIST_IN_ORDER,
		.pNext = &(struct word_desc){STYPE_MUTABLE_LIST, NULL, 0}};
	struct mutable_properties can = {.stype = STYPE_MUTABLE_PROPERTIES};
	OK(zeDeviceGetProperties(
		discrete, &(ze_device_properties_t){STYPE(DEVICE_PROPERTIES), .pNext = &can}));
	ze_command_list_handle_t list;
	if (getenv("ZETEST_MUTABLE")) {
		EQUAL(can.command_flags, 0);
		REFUSED(zeCommandListCreate(context, discrete, &desc, &list), "cannot be chained");
		return;
	}
	EQUAL(can.command_flags, MUTATIONS);
	OK(zeCommandListCreate(context, discrete, &desc, &list));
	ze_command_list_handle_t on = immediate_list(discrete, 0, QUEUE_IN_ORDER), fixed = regular_list();
	int *x = host_memory(64), *y = host_memory(64), ten = 10;
	ze_kernel_handle_t k = add_kernel(x, 1);
	uint64_t id, narrow;
	REFUSED(next_id(fixed, 0, &id), "not mutable");
	REFUSED(next_id(list, 8, &id), "does not have");
	OK(next_id(list, 0, &id));
	OK(zeCommandListAppendLaunchKernel(list, k, &one_group, NO_EVENTS));
	OK(next_id(list, MUTATE_GROUP_COUNT, &narrow));
	OK(zeCommandListAppendLaunchKernel(list, k, &one_group, NO_EVENTS));
	OK(zeCommandListClose(list));
	REFUSED(next_id(list, 0, &id), "closed");

	struct mutable_group_size size = {{STYPE_MUTABLE_GROUP_SIZE, NULL, id}, {2, 1, 1}};
	struct mutable_group_count count = {
		{STYPE_MUTABLE_GROUP_COUNT, &size, id}, &(ze_group_count_t){3, 1, 1}};
	struct mutable_argument value = {{STYPE_MUTABLE_ARGUMENT, &count, id}, 2, sizeof ten, &ten};
	struct mutable_argument buffer = {{STYPE_MUTABLE_ARGUMENT, &value, id}, 0, sizeof y, &y};
	zetest_stall(1);
	OK(run(on, list));
	REFUSED(update(list, &buffer), "still executing");
	zetest_stall(0);
	finish(on);
	OK(update(list, &buffer));
	REFUSED(run(on, list), "not closed again");
	OK(zeCommandListClose(list));
	OK(run(on, list));
	// The kernel's handle keeps its own arguments.
	OK(zeCommandListAppendLaunchKernel(on, k, &one_group, NO_EVENTS));
	finish(on);
	CHECK(x[0] == 4 && x[1] == 0 && y[0] == 10 && y[5] == 10 && y[6] == 0);

	REFUSED(update(fixed, &size), "not mutable");
	REFUSED(zeCommandListUpdateMutableCommandsExp(list, (void *)&size), "stype is");
	REFUSED(update(list, &(struct mutation){STYPE_MUTABLE_ID, NULL, id}), "cannot be chained");
	size.m.id = 0;
	REFUSED(update(list, &size), "no launch");
	size.m.id = narrow;
	REFUSED(update(list, &size), "not made for");
	value.index = 3;
	REFUSED(update(list, &value), "no argument");
	release(y);
	REFUSED(zeCommandListClose(list), "was freed");
	OK(zeKernelDestroy(k));
	REFUSED(update(list, &count), "now destroyed");
	release(x);
	OK(zeCommandListDestroy(list) | zeCommandListDestroy(fixed) | zeCommandListDestroy(on));
}
