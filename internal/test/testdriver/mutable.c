// Mutable command lists. Updates change a copy of a launch's kernel, and take effect when the list
// is closed again: only then must the arguments and the geometry make sense together.
#include "driver.h"

// Ids do not start at 0 or 1, so that an index is not mistaken for one.
#define FIRST_ID UINT64_C(0x700000000)

#define ENTER_MUTABLE(h) \
	ENTER(FALLIBLE, h); \
	GET(list, list, h, LIST); \
	REQUIRE(list->is_mutable, INVALID_ARGUMENT, "the list is not mutable"); \
	ALIVE(list->o.device)

ze_result_t zeCommandListGetNextCommandIdExp(
	ze_command_list_handle_t h, const struct word_desc *desc, uint64_t *id) {
	ENTER_MUTABLE(h);
	TRY(check_struct(desc, STYPE_MUTABLE_ID, 0, NULL));
	NOT_NULL(id);
	REQUIRE(!list->closed, INVALID_ARGUMENT, "the list is closed");
	REQUIRE(!(desc->value & ~MUTATIONS), UNSUPPORTED_FEATURE,
		"the device does not have mutations %#x", desc->value);
	if (!list->nmutables || list->mutables[list->nmutables - 1].command) {
		list->mutables = realloc(list->mutables, ++list->nmutables * sizeof *list->mutables);
		if (!list->mutables)
			fatal("out of memory");
	}
	list->mutables[list->nmutables - 1] =
		(struct mutable_command){.flags = desc->value ? desc->value : MUTATIONS};
	*id = FIRST_ID + list->nmutables - 1;
	return OK;
}

struct mutable_command *mutable_take(struct list *list, struct command *c) {
	struct mutable_command *m = list->nmutables ? &list->mutables[list->nmutables - 1] : NULL;
	if (!m || m->command)
		return NULL;
	m->command = c;
	return m;
}

static void *duplicate(const void *from, size_t size) { return memcpy(zalloc(size), from, size); }

void mutable_keep(struct mutable_command *m, const struct kernel *k) {
	m->kernel = *k;
	m->kernel.arguments = duplicate(k->arguments, k->info->nparams * sizeof *k->arguments);
	m->kernel.values = duplicate(k->values, k->info->values_size);
}

static ze_result_t check_kernel_lives(const struct mutable_command *m) {
	REQUIRE(object_find(m->kernel.o.handle), INVALID_ARGUMENT,
		"the list recorded a kernel handle that is now destroyed");
	return OK;
}

static ze_result_t mutate(struct list *list, const struct mutation *link) {
	uint32_t flag = link->stype == STYPE_MUTABLE_ARGUMENT      ? MUTATE_ARGUMENTS
	                : link->stype == STYPE_MUTABLE_GROUP_COUNT ? MUTATE_GROUP_COUNT
	                : link->stype == STYPE_MUTABLE_GROUP_SIZE  ? MUTATE_GROUP_SIZE
	                                                           : 0;
	REQUIRE(flag, INVALID_ARGUMENT, "stype %#x cannot be chained to %#x", link->stype,
		STYPE_MUTABLE_COMMANDS);
	uint64_t index = link->id - FIRST_ID;
	REQUIRE(index < list->nmutables && list->mutables[index].kernel.info, INVALID_ARGUMENT,
		"no launch in the list has the id %#" PRIx64, link->id);
	struct mutable_command *m = &list->mutables[index];
	REQUIRE(m->flags & flag, INVALID_ARGUMENT, "the command's id was not made for mutation %#x", flag);
	TRY(check_kernel_lives(m));
	m->changed = true;
	if (flag == MUTATE_ARGUMENTS) {
		const struct mutable_argument *a = (const void *)link;
		return kernel_set_argument(&m->kernel, a->index, a->size, a->value);
	}
	if (flag == MUTATE_GROUP_SIZE) {
		struct group_size size = ((const struct mutable_group_size *)link)->size;
		return kernel_set_group(&m->kernel, size.x, size.y, size.z);
	}
	const ze_group_count_t *groups = ((const struct mutable_group_count *)link)->groups;
	NOT_NULL(groups);
	m->groups = *groups;
	return OK;
}

ze_result_t zeCommandListUpdateMutableCommandsExp(
	ze_command_list_handle_t h, const struct word_desc *desc) {
	CLAIM(h);
	ENTER_MUTABLE(h);
	ALONE(h, "list");
	NOT_NULL(desc);
	REQUIRE(desc->stype == STYPE_MUTABLE_COMMANDS, INVALID_ARGUMENT, "stype is %#x, not %#x",
		desc->stype, STYPE_MUTABLE_COMMANDS);
	REQUIRE(!desc->value, INVALID_ENUMERATION, "the flags of an update are reserved");
	REQUIRE(!list->o.uses, HANDLE_OBJECT_IN_USE, "the list is in use: it is still executing");
	list->updated = true;
	for (const struct mutation *link = desc->pNext; link; link = link->pNext)
		TRY(mutate(list, link));
	return OK;
}

ze_result_t mutable_close(struct list *list) {
	for (uint32_t i = 0; i < list->nmutables; i++) {
		struct mutable_command *m = &list->mutables[i];
		if (!m->changed)
			continue;
		TRY(check_kernel_lives(m));
		TRY(launch_check(list, &m->kernel, &m->groups, m->cooperative));
		launch_describe(m->command, &m->kernel, &m->groups);
		m->changed = false;
	}
	list->updated = false;
	return OK;
}

void mutable_clear(struct list *list) {
	for (uint32_t i = 0; i < list->nmutables; i++) {
		free(list->mutables[i].kernel.arguments);
		free(list->mutables[i].kernel.values);
	}
	free(list->mutables);
	list->mutables = NULL;
	list->nmutables = 0;
	list->updated = false;
}
