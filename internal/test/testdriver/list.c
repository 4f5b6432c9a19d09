// Command lists and queues, and the replay of regular lists.
#include "driver.h"

int64_t live_by_priority[PRIORITIES], live_patterns;

static ze_result_t list_new(enum kind kind, ze_context_handle_t hcontext,
	ze_device_handle_t hdevice, uint32_t ordinal, struct list **out) {
	GET(object, context, hcontext, CONTEXT);
	GET(device, device, hdevice, DEVICE);
	REQUIRE(
		ordinal < engine_count(device), INVALID_ARGUMENT, "there is no queue group %u", ordinal);
	ALIVE(device);
	*out = object_new(kind, sizeof **out, context, device);
	(*out)->ordinal = ordinal;
	return OK;
}

// queue_new makes a queue or an immediate list.
static ze_result_t queue_new(enum kind kind, ze_context_handle_t context, ze_device_handle_t device,
	const ze_command_queue_desc_t *desc, void *out) {
	CHECK_STRUCT(desc, COMMAND_QUEUE_DESC);
	NOT_NULL(out);
	uint32_t known = ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY |
	                 (config.api >= API(7) ? QUEUE_IN_ORDER : 0) |
	                 (config.api >= API(14) ? QUEUE_COPY_OFFLOAD : 0);
	if (desc->flags & ~known)
		return ERR(INVALID_ENUMERATION);
	REQUIRE(desc->mode <= 2 && desc->priority < PRIORITIES, INVALID_ENUMERATION,
		"unknown mode or priority");
	REQUIRE(!desc->index, INVALID_ARGUMENT, "the group has no queue %u", desc->index);
	struct list *list;
	TRY(list_new(kind, context, device, desc->ordinal, &list));
	list->immediate = true;
	list->priority = desc->priority;
	live_by_priority[list->priority]++;
	list->in_order = kind == LIST && desc->flags & QUEUE_IN_ORDER;
	list->synchronous = desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
	list->stream.engine = engine_of(list->o.device, list->ordinal);
	memcpy(out, &list->o.handle, sizeof list->o.handle);
	return OK;
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t context, ze_device_handle_t device,
	const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *out) {
	ENTER(FALLIBLE, device);
	return queue_new(QUEUE, context, device, desc, out);
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t device,
	const ze_command_queue_desc_t *desc, ze_command_list_handle_t *out) {
	ENTER(FALLIBLE, device);
	return queue_new(LIST, context, device, desc, out);
}

ze_result_t zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
	const ze_command_list_desc_t *desc, ze_command_list_handle_t *out) {
	ENTER(FALLIBLE, device);
	const struct word_desc *mutability;
	TRY(check_struct(
		desc, STYPE(COMMAND_LIST_DESC), config.mutable_lists ? STYPE_MUTABLE_LIST : 0, &mutability));
	REQUIRE(!mutability || mutability->value <= 1, INVALID_ENUMERATION, "unknown mutable list flags");
	NOT_NULL(out);
	uint32_t known = 7 | (config.api >= API(7) ? LIST_IN_ORDER : 0) |
	                 (config.api >= API(15) ? LIST_COPY_OFFLOAD : 0);
	if (desc->flags & ~known)
		return ERR(INVALID_ENUMERATION);
	bool in_order = desc->flags & LIST_IN_ORDER;
	REQUIRE(!in_order || !(desc->flags & ZE_COMMAND_LIST_FLAG_RELAXED_ORDERING), INVALID_ARGUMENT,
		"a list cannot be both in-order and relaxed");
	struct list *list;
	TRY(list_new(LIST, context, device, desc->commandQueueGroupOrdinal, &list));
	list->in_order = in_order;
	list->is_mutable = mutability;
	*out = list->o.handle;
	return OK;
}

static void release_patterns(struct list *list) {
	live_patterns -= list->patterns;
	list->patterns = 0;
}

static ze_result_t list_clear(struct list *list) {
	REQUIRE(!list->immediate || !list->stream.head, HANDLE_OBJECT_IN_USE,
		"the %s is in use: it has unfinished commands", kind_names[list->o.kind]);
	TRY(check_unused(&list->o));
	for (struct command *c; (c = list->stream.head); free(c))
		list->stream.head = c->next;
	mutable_clear(list);
	release_patterns(list);
	list->closed = false;
	return OK;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t h) {
	CLAIM(h);
	ENTER(NAMED_ONLY, h);
	GET(list, list, h, LIST);
	ALONE(h, "list");
	TRY(list_clear(list));
	if (list->immediate)
		live_by_priority[list->priority]--;
	object_free(&list->o);
	return OK;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t h) {
	ENTER(NAMED_ONLY, h);
	GET(list, queue, h, QUEUE);
	TRY(list_clear(queue));
	live_by_priority[queue->priority]--;
	object_free(&queue->o);
	return OK;
}

ze_result_t zeCommandListReset(ze_command_list_handle_t h) {
	CLAIM(h);
	ENTER(FALLIBLE, h);
	GET(list, list, h, LIST);
	ALONE(h, "list");
	return list_clear(list);
}

ze_result_t zeCommandListClose(ze_command_list_handle_t h) {
	CLAIM(h);
	ENTER(FALLIBLE, h);
	GET(list, list, h, LIST);
	ALONE(h, "list");
	REQUIRE(!list->immediate, INVALID_ARGUMENT, "an immediate list cannot be closed");
	ALIVE(list->o.device);
	TRY(mutable_close(list));
	list->closed = true;
	return OK;
}

// A wait covers the commands submitted before it began.
static ze_result_t poll_list(struct object *o, uint64_t serial) {
	ALIVE(o->device);
	struct command *oldest = ((struct list *)o)->stream.head;
	return oldest && oldest->serial <= serial ? ZE_RESULT_NOT_READY : OK;
}

ze_result_t list_wait(struct list *list, uint64_t timeout) {
	return host_wait(&list->o, poll_list, timeout);
}

ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t h, uint64_t timeout) {
	ENTER(FALLIBLE, h);
	GET(list, list, h, LIST);
	REQUIRE(list->immediate, INVALID_ARGUMENT, "only an immediate list can be waited for");
	TRY(list_wait(list, timeout));
	release_patterns(list);
	// As with Intel's driver, what kernels print comes out here, and at no wait on an event.
	fflush(stdout);
	return OK;
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t h, uint64_t timeout) {
	ENTER(FALLIBLE, h);
	GET(list, queue, h, QUEUE);
	return list_wait(queue, timeout);
}

static ze_result_t check_replay(const struct list *target, ze_command_list_handle_t h) {
	GET(list, list, h, LIST);
	REQUIRE(!list->immediate, INVALID_COMMAND_LIST_TYPE, "an immediate list cannot be submitted");
	REQUIRE(list->closed, INVALID_ARGUMENT, "the list is not closed");
	REQUIRE(!list->updated, INVALID_ARGUMENT, "the list is not closed again after an update");
	REQUIRE(list->o.context == target->o.context && list->o.device == target->o.device &&
				list->ordinal == target->ordinal,
		INVALID_COMMAND_LIST_TYPE, "the list is of another context, device or queue group");
	REQUIRE(target->o.kind != QUEUE || !list->o.uses, HANDLE_OBJECT_IN_USE,
		"the list is in use: it is still executing");
	for (struct command *c = list->stream.head; c; c = c->next)
		TRY(command_resolve(c));
	return OK;
}

static ze_result_t submit_new(struct list *target, struct command *c) {
	command_resolve(c);
	return command_submit(target, c);
}

// A barrier ends each list, and keeps it in use until then.
static ze_result_t replay_one(struct list *target, struct list *list) {
	ze_result_t result = OK;
	for (struct command *c = list->stream.head; c && result == OK; c = c->next)
		result = command_submit(target, memcpy(zalloc(c->bytes), c, c->bytes));
	struct command *end = command_barrier(1, NULL, 0, NULL);
	command_needs(end, &list->o);
	submit_new(target, end);
	return result;
}

static ze_result_t replay(
	struct list *target, uint32_t count, ze_command_list_handle_t *lists, EVENT_PARAMS) {
	REQUIRE(count && lists, INVALID_SIZE, "there are no lists");
	TRY(check_appendable(target, EVENTS));
	for (uint32_t i = 0; i < count; i++)
		TRY(check_replay(target, lists[i]));
	if (nwaits) {
		struct command *wait = command_new(OP_NOTHING, 0, 0, NULL, nwaits, waits);
		wait->before_later = true;
		submit_new(target, wait);
	}
	for (uint32_t i = 0; i < count; i++)
		TRY(replay_one(target, object_find(lists[i])));
	if (signal)
		TRY(submit_new(target, command_barrier(0, signal, 0, NULL)));
	return target->synchronous ? list_wait(target, UINT64_MAX) : OK;
}

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t h, uint32_t count,
	ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
	ENTER(FALLIBLE, h);
	GET(list, queue, h, QUEUE);
	REQUIRE(!fence, INVALID_NULL_HANDLE, "unknown fence handle");
	return replay(queue, count, lists, NULL, 0, NULL);
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(
	ze_command_list_handle_t h, uint32_t count, ze_command_list_handle_t *lists, EVENT_PARAMS) {
	CLAIM(h);
	ENTER(FALLIBLE, h);
	GET(list, list, h, LIST);
	ALONE(h, "list");
	REQUIRE(list->immediate, INVALID_COMMAND_LIST_TYPE, "the list is not immediate");
	REQUIRE(!list->in_order || config.build >= BUILD_ORDERS_APPENDED_LISTS, UNSUPPORTED_FEATURE,
		"this release leaves appended lists out of an in-order list's order");
	return replay(list, count, lists, EVENTS);
}
