// Kernels: their arguments, group sizes and properties.
#include "driver.h"

#include <unistd.h>

#define GROW_US 2000

#define ENTER_KERNEL(h) \
	CLAIM(h); \
	ENTER(FALLIBLE, h); \
	GET(kernel, k, h, KERNEL); \
	ALONE(h, "kernel")

// Intel's driver keeps the kernels of a module that print in a list with no lock, which making,
// destroying and launching one of them all use.
ze_result_t check_not_growing(const struct module *m) {
	REQUIRE(!m->growing, HANDLE_OBJECT_IN_USE, "another thread is making a kernel that prints");
	return OK;
}

static ze_result_t grow(struct module *m) {
	if (!m->spirv.prints || !m->o.device->chip->real)
		return OK;
	TRY(check_not_growing(m));
	m->growing = true;
	pthread_mutex_unlock(&driver_lock);
	usleep(GROW_US);
	pthread_mutex_lock(&driver_lock);
	m->growing = false;
	return OK;
}

ze_result_t zeKernelCreate(
	ze_module_handle_t h, const ze_kernel_desc_t *desc, ze_kernel_handle_t *out) {
	ENTER(FALLIBLE, h);
	GET(module, m, h, MODULE);
	CHECK_STRUCT(desc, KERNEL_DESC);
	NOT_NULL(desc->pKernelName);
	NOT_NULL(out);
	ALIVE(m->o.device);
	if (!m->program)
		return ERR(INVALID_MODULE_UNLINKED);
	TRY(grow(m));
	for (uint32_t i = 0; i < m->spirv.nkernels; i++) {
		const struct spirv_kernel *info = &m->spirv.kernels[i];
		if (strcmp(info->name, desc->pKernelName))
			continue;
		struct kernel *k = object_new(KERNEL, sizeof *k, &m->o, m->o.device);
		k->module = m;
		k->info = info;
		k->index = i;
		k->arguments = zalloc(info->nparams * sizeof *k->arguments);
		k->values = zalloc(info->values_size);
		*out = k->o.handle;
		return OK;
	}
	return ERR(INVALID_KERNEL_NAME);
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t h) {
	CLAIM(h);
	ENTER(NAMED_ONLY, h);
	GET(kernel, k, h, KERNEL);
	ALONE(h, "kernel");
	TRY(check_unused(&k->o));
	TRY(check_not_growing(k->module));
	free(k->arguments);
	free(k->values);
	object_free(&k->o);
	return OK;
}

ze_result_t kernel_set_argument(struct kernel *k, uint32_t i, size_t size, const void *value) {
	const char *name = k->info->name;
	REQUIRE(i < k->info->nparams, INVALID_KERNEL_ARGUMENT_INDEX, "%s has no argument %u", name, i);
	const struct spirv_param *p = &k->info->params[i];
	char *slot = k->values + p->offset;
	switch (p->kind) {
	case PARAM_VALUE:
		REQUIRE(value, INVALID_NULL_POINTER, "argument %u of %s has no value", i, name);
		// Intel's driver takes a value of any size, so catching that is the application's job.
		memset(slot, 0, p->size);
		memcpy(slot, value, MIN(size, p->size));
		break;
	case PARAM_LOCAL:
		REQUIRE(!value && size, INVALID_KERNEL_ARGUMENT_SIZE,
			"argument %u of %s is local memory: it takes a size and no value", i, name);
		memcpy(slot, &size, sizeof size);
		break;
	case PARAM_POINTER: {
		void *address = NULL;
		if (value) {
			REQUIRE(size == sizeof address, INVALID_KERNEL_ARGUMENT_SIZE,
				"argument %u of %s is a pointer, not %zu bytes", i, name, size);
			memcpy(&address, value, sizeof address);
		}
		struct memory *m = address ? memory_find(address) : NULL;
		REQUIRE(m || !address, INVALID_ARGUMENT,
			"argument %u of %s, %p, is not Level Zero memory, or was freed", i, name, address);
		k->arguments[i].memory = m ? m->o.handle : NULL;
		memcpy(slot, &address, sizeof address);
		break;
	}
	}
	k->arguments[i].set = true;
	return OK;
}

ze_result_t zeKernelSetArgumentValue(
	ze_kernel_handle_t h, uint32_t index, size_t size, const void *value) {
	ENTER_KERNEL(h);
	return kernel_set_argument(k, index, size, value);
}

ze_result_t kernel_set_group(struct kernel *k, uint32_t x, uint32_t y, uint32_t z) {
	const uint32_t *required = k->info->required, group[3] = {x, y, z};
	REQUIRE(x && y && z && (double)x * y * z <= k->o.device->chip->max_group,
		INVALID_GROUP_SIZE_DIMENSION, "group size %ux%ux%u is empty or over %u", x, y, z,
		k->o.device->chip->max_group);
	REQUIRE(!required[0] || !memcmp(required, group, sizeof group), INVALID_GROUP_SIZE_DIMENSION,
		"group size %ux%ux%u is not the one that %s requires", x, y, z, k->info->name);
	memcpy(k->group, group, sizeof group);
	return OK;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t h, uint32_t x, uint32_t y, uint32_t z) {
	ENTER_KERNEL(h);
	return kernel_set_group(k, x, y, z);
}

// Like Intel's, the suggestion divides the global size, so it is 1 for a large prime.
ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t h, uint32_t gx, uint32_t gy, uint32_t gz,
	uint32_t *x, uint32_t *y, uint32_t *z) {
	ENTER(FALLIBLE, h);
	GET(kernel, k, h, KERNEL);
	REQUIRE(x && y && z, INVALID_NULL_POINTER, "a result pointer is null");
	REQUIRE(gx && gy && gz, INVALID_GLOBAL_WIDTH_DIMENSION, "a global size is zero");
	uint32_t global[3] = {gx, gy, gz}, *out[3] = {x, y, z}, room = 256;
	for (int i = 0; i < 3; i++) {
		uint32_t size = MIN(room, global[i]);
		while (global[i] % size)
			size--;
		room /= size;
		*out[i] = k->info->required[0] ? k->info->required[i] : size;
	}
	return OK;
}

// A real chip's count is more than the host can run at once, so it is given only where nothing runs.
// Intel's driver takes a group's local memory from the handle, and rounds it up to a power of two.
uint32_t resident_groups(const struct kernel *k) {
	const struct chip *chip = k->o.device->chip;
	if (!chip->real || !config.discard)
		return MAX_COOPERATIVE_GROUPS;
	size_t local = k->module->local_sizes[k->index], rounded = 8192;
	for (uint32_t i = 0; i < k->info->nparams; i++)
		if (k->info->params[i].kind == PARAM_LOCAL)
			local += *(size_t *)(k->values + k->info->params[i].offset);
	while (rounded < local)
		rounded *= 2;
	return chip->cores * (MAX_LOCAL_MEMORY / rounded);
}

ze_result_t zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t h, uint32_t *count) {
	ENTER(FALLIBLE, h);
	GET(kernel, k, h, KERNEL);
	NOT_NULL(count);
	REQUIRE(k->group[0], INVALID_GROUP_SIZE_DIMENSION, "the group size of %s is not set",
		k->info->name);
	*count = resident_groups(k);
	return OK;
}

ze_result_t zeKernelSetIndirectAccess(
	ze_kernel_handle_t h, ze_kernel_indirect_access_flags_t flags) {
	ENTER_KERNEL(h);
	REQUIRE(flags <= 7, INVALID_ENUMERATION, "unknown flags %#x", flags);
	k->indirect = flags;
	return OK;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t h, ze_kernel_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(kernel, k, h, KERNEL);
	NOT_NULL(p);
	REQUIRE(p->stype == STYPE(KERNEL_PROPERTIES), INVALID_ARGUMENT, "stype is %#x", p->stype);
	uint32_t subgroup = k->info->subgroup ? k->info->subgroup : SUBGROUP_SIZE;
	for (struct word_desc *next = p->pNext; next; next = (struct word_desc *)next->pNext) {
		bool preferred = next->stype == STYPE(KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES);
		REQUIRE(preferred || next->stype == STYPE_KERNEL_MAX_GROUP_SIZE, INVALID_ARGUMENT,
			"stype %#x cannot be chained to %#x", next->stype, p->stype);
		if (preferred)
			next->value = subgroup;
		else if (config.api >= API(7))
			next->value = k->o.device->chip->max_group;
	}
	*p = (ze_kernel_properties_t){
		.stype = p->stype,
		.pNext = p->pNext,
		.numKernelArgs = k->info->nparams,
		.requiredGroupSizeX = k->info->required[0],
		.requiredGroupSizeY = k->info->required[1],
		.requiredGroupSizeZ = k->info->required[2],
		.requiredSubgroupSize = k->info->subgroup,
		.maxSubgroupSize = subgroup,
		.maxNumSubgroups = k->o.device->chip->max_group / subgroup,
		.localMemSize = k->module->local_sizes[k->index],
	};
	return OK;
}
