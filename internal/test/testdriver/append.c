// The calls that append one command to a list.
#include "driver.h"

#define ENTER_LIST(h, ...) \
	CLAIM(h); \
	ENTER(FALLIBLE, h); \
	GET(list, list, h, LIST); \
	ALONE(h, "list"); \
	TRY(check_appendable(list, __VA_ARGS__))

// The largest copies to and from a discrete chip that Intel's driver makes on the calling thread.
#define HOST_UPLOAD (64 * 1024)
#define HOST_DOWNLOAD (4 * 1024)

static bool counts(ze_event_handle_t h) { return ((struct event *)object_find(h))->pool->counter; }

// Intel's driver sends nothing for such a barrier, and points its event at the command before.
static bool skips_barrier(const struct list *list, ze_event_handle_t signal, uint32_t nwaits) {
	if (!list->in_order || nwaits || (signal && !counts(signal)))
		return false;
	return !signal || !list->o.device->chip->needs_flush || config.build < BUILD_BARRIER_FLUSHES;
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t h, EVENT_PARAMS) {
	ENTER_LIST(h, EVENTS);
	struct command *c = command_barrier(0, EVENTS);
	c->flushes = !skips_barrier(list, signal, nwaits);
	list->has_depended |= c->flushes;
	return command_append(list, c);
}

static ze_result_t check_normal_event(ze_event_handle_t h) {
	GET(event, e, h, EVENT);
	REQUIRE(!e->pool->counter, INVALID_ARGUMENT, "a counter-based event cannot be reset");
	return OK;
}

// Unlike a barrier, this does not wait for earlier commands.
ze_result_t zeCommandListAppendSignalEvent(ze_command_list_handle_t h, ze_event_handle_t signal) {
	ENTER_LIST(h, signal, 0, NULL);
	REQUIRE(signal, INVALID_NULL_HANDLE, "the event is null");
	return command_append(list, command_new(OP_NOTHING, 0, 0, signal, 0, NULL));
}

ze_result_t zeCommandListAppendWaitOnEvents(
	ze_command_list_handle_t h, uint32_t nwaits, ze_event_handle_t *waits) {
	ENTER_LIST(h, NULL, nwaits, waits);
	NOT_NULL(waits);
	for (uint32_t i = 0; i < nwaits; i++)
		list->has_depended |=
			list->o.device->chip->needs_flush || !((struct event *)object_find(waits[i]))->seen;
	struct command *c = command_new(OP_NOTHING, 0, 0, NULL, nwaits, waits);
	c->before_later = true;
	return command_append(list, c);
}

ze_result_t zeCommandListAppendEventReset(ze_command_list_handle_t h, ze_event_handle_t event) {
	ENTER_LIST(h, NULL, 1, &event);
	TRY(check_normal_event(event));
	struct command *c = command_new(OP_RESET, 1, 0, NULL, 0, NULL);
	command_needs(c, object_find(event));
	return command_append(list, c);
}

static bool copies_on_host(
	const struct list *list, ze_memory_type_t to, ze_memory_type_t from, size_t size) {
	const struct chip *chip = list->o.device->chip;
	if (!chip->real || !chip->discrete || !list->immediate || list->has_depended)
		return false;
	if (from == ZE_MEMORY_TYPE_HOST && to == ZE_MEMORY_TYPE_DEVICE)
		return size <= HOST_UPLOAD;
	return from == ZE_MEMORY_TYPE_DEVICE && to == ZE_MEMORY_TYPE_HOST && size <= HOST_DOWNLOAD;
}

ze_result_t zeCommandListAppendMemoryCopy(
	ze_command_list_handle_t h, void *to, const void *from, size_t size, EVENT_PARAMS) {
	ENTER_LIST(h, EVENTS);
	struct memory *target, *source;
	TRY(memory_reach(list, to, size, &target));
	TRY(memory_reach(list, from, size, &source));
	REQUIRE(target != source || (size_t)llabs((char *)to - (const char *)from) >= size,
		OVERLAPPING_REGIONS, "the source and the destination overlap");
	if (!nwaits && list->in_order && copies_on_host(list, target->type, source->type, size))
		TRY(list_wait(list, UINT64_MAX));
	struct command *c = command_new(OP_COPY, 2, 0, EVENTS);
	command_needs(c, &target->o);
	command_needs(c, &source->o);
	c->to = backing_of(target, to);
	c->from = backing_of(source, from);
	c->size = size;
	return command_append(list, c);
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t h, void *to, const void *pattern,
	size_t unit, size_t size, EVENT_PARAMS) {
	ENTER_LIST(h, EVENTS);
	NOT_NULL(pattern);
	size_t most = list->ordinal ? list->o.device->chip->copy_pattern : MAX_FILL_PATTERN;
	REQUIRE(
		unit && !(unit & (unit - 1)), INVALID_SIZE, "pattern size %zu is not a power of two", unit);
	REQUIRE(unit <= most, INVALID_SIZE, "pattern size %zu is over the engine's maximum of %zu",
		unit, most);
	REQUIRE((uintptr_t)to % unit == 0, UNSUPPORTED_ALIGNMENT,
		"%p is misaligned for a pattern of %zu", to, unit);
	REQUIRE(size % unit == 0, INVALID_SIZE, "size %zu is not a multiple of the pattern's %zu", size,
		unit);
	REQUIRE(size <= UINT32_MAX, UNSUPPORTED_SIZE,
		"Intel's driver cuts the offsets in a fill of %zu bytes to 32 bits", size);
	struct memory *target;
	TRY(memory_reach(list, to, size, &target));
	struct command *c = command_new(OP_FILL, 1, unit, EVENTS);
	command_needs(c, &target->o);
	c->to = backing_of(target, to);
	c->size = size;
	c->pattern_size = unit;
	memcpy(command_data(c), pattern, unit);
	if (unit > 1 && list->immediate && list->o.device->chip->real) {
		list->patterns++;
		live_patterns++;
	}
	return command_append(list, c);
}

ze_result_t zeCommandListAppendMemoryPrefetch(
	ze_command_list_handle_t h, const void *address, size_t size) {
	ENTER_LIST(h, NULL, 0, NULL);
	struct memory *m;
	TRY(memory_reach(list, address, size, &m));
	REQUIRE(
		m->type == ZE_MEMORY_TYPE_SHARED, INVALID_ARGUMENT, "only shared memory can be prefetched");
	struct command *c = command_new(OP_NOTHING, 1, 0, NULL, 0, NULL);
	command_needs(c, &m->o);
	return command_append(list, c);
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(
	ze_command_list_handle_t h, uint64_t *to, EVENT_PARAMS) {
	ENTER_LIST(h, EVENTS);
	REQUIRE((uintptr_t)to % sizeof *to == 0, UNSUPPORTED_ALIGNMENT, "%p is misaligned", (void *)to);
	struct memory *target;
	TRY(memory_reach(list, to, sizeof *to, &target));
	struct command *c = command_new(OP_TIMESTAMP, 1, 0, EVENTS);
	c->flushes = !signal || !counts(signal);
	command_needs(c, &target->o);
	c->to = backing_of(target, to);
	return command_append(list, c);
}

static ze_result_t check_arguments(const struct list *list, const struct kernel *k) {
	const char *name = k->info->name;
	uint64_t local = k->module->local_sizes[k->index];
	for (uint32_t i = 0; i < k->info->nparams; i++) {
		const struct spirv_param *p = &k->info->params[i];
		REQUIRE(k->arguments[i].set, INVALID_ARGUMENT, "argument %u of %s is not set", i, name);
		if (p->kind == PARAM_LOCAL)
			local += MIN(*(size_t *)(k->values + p->offset), UINT32_MAX);
		if (!k->arguments[i].memory)
			continue;
		const struct memory *m = object_find(k->arguments[i].memory);
		REQUIRE(m, INVALID_ARGUMENT, "argument %u of %s was freed", i, name);
		TRY(check_reach(list, m));
		REQUIRE(m->size <= MAX_ALLOCATION || k->module->large_buffers, INVALID_ARGUMENT,
			"argument %u of %s is over 4 GiB, which needs -ze-opt-greater-than-4GB-buffer-required",
			i, name);
	}
	REQUIRE(local <= MAX_LOCAL_MEMORY, OUT_OF_DEVICE_MEMORY,
		"%s needs %" PRIu64 " bytes of local memory", name, local);
	return OK;
}

ze_result_t launch_check(const struct list *list, const struct kernel *k,
	const ze_group_count_t *groups, bool cooperative) {
	NOT_NULL(groups);
	REQUIRE(!list->ordinal, INVALID_COMMAND_LIST_TYPE, "a copy engine cannot launch kernels");
	REQUIRE(k->o.context == list->o.context &&
				(k->o.device == list->o.device || k->o.device == list->o.device->root),
		INVALID_ARGUMENT, "the kernel is of another context or device");
	REQUIRE(k->group[0], INVALID_GROUP_SIZE_DIMENSION, "the group size of %s is not set",
		k->info->name);
	uint32_t x = groups->groupCountX, y = groups->groupCountY, z = groups->groupCountZ;
	REQUIRE(x && y && z, INVALID_ARGUMENT, "a group count is zero");
	REQUIRE(!cooperative || (double)x * y * z <= resident_groups(k), INVALID_ARGUMENT,
		"too many groups for a cooperative launch");
	return check_arguments(list, k);
}

// launch_describe gives a launch its geometry and arguments, in place of any that it had.
void launch_describe(struct command *c, const struct kernel *k, const ze_group_count_t *groups) {
	c->nrefs = c->nwaits + c->signals;
	command_needs(c, &k->o);
	c->indirect = k->indirect & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
	memcpy(c->groups, groups, sizeof c->groups);
	memcpy(c->group, k->group, sizeof c->group);
	memcpy(command_data(c), k->values, k->info->values_size);
	for (uint32_t i = 0; i < k->info->nparams; i++) {
		if (!k->arguments[i].memory)
			continue;
		struct memory *m = object_find(k->arguments[i].memory);
		command_needs(c, &m->o);
		// With indirect access the application's addresses work, and a kernel may compare them.
		char **pointer = (char **)(command_data(c) + k->info->params[i].offset);
		if (!c->indirect)
			*pointer = backing_of(m, *pointer);
	}
}

static ze_result_t launch(struct list *list, struct kernel *k, const ze_group_count_t *groups,
	bool cooperative, EVENT_PARAMS) {
	TRY(launch_check(list, k, groups, cooperative));
	TRY(check_not_growing(k->module));
	if (k->indirect & ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED)
		migrate_all(list->o.device);
	if (config.discard && list->immediate && !signal)
		return OK;
	struct command *c = command_new(OP_LAUNCH, 1 + k->info->nparams, k->info->values_size, EVENTS);
	c->kernel = k;
	launch_describe(c, k, groups);
	struct mutable_command *m = mutable_take(list, c);
	if (m) {
		mutable_keep(m, k);
		m->groups = *groups;
		m->cooperative = cooperative;
	}
	return command_append(list, c);
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t h, ze_kernel_handle_t hkernel,
	const ze_group_count_t *groups, EVENT_PARAMS) {
	CLAIM(hkernel);
	ENTER_LIST(h, EVENTS);
	GET(kernel, k, hkernel, KERNEL);
	ALONE(hkernel, "kernel");
	return launch(list, k, groups, false, EVENTS);
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t h,
	ze_kernel_handle_t hkernel, const ze_group_count_t *groups, EVENT_PARAMS) {
	CLAIM(hkernel);
	ENTER_LIST(h, EVENTS);
	GET(kernel, k, hkernel, KERNEL);
	ALONE(hkernel, "kernel");
	return launch(list, k, groups, true, EVENTS);
}

ze_result_t zeCommandListAppendLaunchKernelWithArguments(ze_command_list_handle_t h,
	ze_kernel_handle_t hkernel, ze_group_count_t groups, struct group_size size, void **values,
	const void *next, EVENT_PARAMS) {
	CLAIM(hkernel);
	ENTER_LIST(h, EVENTS);
	GET(kernel, k, hkernel, KERNEL);
	ALONE(hkernel, "kernel");
	const struct cooperative_desc *mode = next;
	if (mode)
		TRY(check_struct(mode, STYPE_COOPERATIVE, 0, NULL));
	TRY(kernel_set_group(k, size.x, size.y, size.z));
	for (uint32_t i = 0; i < k->info->nparams; i++) {
		const struct spirv_param *p = &k->info->params[i];
		REQUIRE(values && values[i], INVALID_NULL_POINTER, "argument %u has no value", i);
		if (p->kind == PARAM_LOCAL)
			TRY(kernel_set_argument(k, i, *(size_t *)values[i], NULL));
		else
			TRY(kernel_set_argument(k, i, p->size, values[i]));
	}
	return launch(list, k, &groups, mode && mode->cooperative, EVENTS);
}
