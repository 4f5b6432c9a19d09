// Allocations. Device memory is one sparse file mapped twice: the application gets addresses in a
// mapping that allows no access, and commands use the other.
#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE ((size_t)4096)
#define ARENA (256 * 1024 * MIB)
#define MAX_ALIGNMENT (2 * MIB)
#define JUNK 0xa5
// Junk goes this far into each end of an allocation, so that a huge one stays uncommitted.
#define JUNK_REACH (2 * MIB)
// Bytes after an allocation that must still be junk when it is freed.
#define GUARD ((size_t)256)

size_t live_bytes;
static void *by_address;
static struct {
	char *hidden, *backing;
	size_t cursor;
	int exposures;
} arena;

static size_t round_up(size_t n, size_t unit) { return (n + unit - 1) & ~(unit - 1); }

// Ranges that overlap compare equal.
static int compare_ranges(const void *left, const void *right) {
	const struct memory *a = left, *b = right;
	uintptr_t x = (uintptr_t)a->base, y = (uintptr_t)b->base;
	return x < y ? -(y - x >= a->span) : x - y >= b->span;
}

static struct memory *overlapping(const void *address, size_t span) {
	struct memory key = {.base = (char *)address, .span = span};
	struct memory **node = tfind(&key, &by_address, compare_ranges);
	return node ? *node : NULL;
}

// An address just past the end is found too, as an empty view has one.
struct memory *memory_find(const void *address) {
	struct memory *m = overlapping(address, 1);
	return m && (size_t)((const char *)address - m->base) <= m->size ? m : NULL;
}

static struct memory *memory_add(struct object *context, struct device *device,
	ze_memory_type_t type, char *base, size_t size, size_t span) {
	static uint64_t ids;
	struct memory *m = object_new(MEMORY, sizeof *m, context, device);
	m->type = type;
	m->base = m->backing = base;
	m->size = size;
	m->span = span;
	m->id = ++ids;
	if (!tsearch(m, &by_address, compare_ranges))
		fatal("out of memory");
	return m;
}

// A global is not the application's to free, so it counts neither as live nor as a child.
struct memory *memory_add_global(struct module *module, void *address, size_t size) {
	struct memory *m =
		memory_add(NULL, module->o.device, ZE_MEMORY_TYPE_DEVICE, address, size, size);
	m->o.context = module->o.context;
	m->is_global = true;
	live[MEMORY]--;
	return m;
}

void memory_remove(struct memory *m) {
	live[MEMORY] += m->is_global;
	tdelete(m, &by_address, compare_ranges);
	object_free(&m->o);
}

ze_result_t check_reach(const struct list *list, const struct memory *m) {
	REQUIRE(m->o.context == list->o.context, INVALID_ARGUMENT,
		"the memory at %p belongs to another context", (void *)m->base);
	REQUIRE(!m->o.device || can_access(list->o.device, m->o.device), INVALID_ARGUMENT,
		"the memory at %p belongs to a device that is not a peer", (void *)m->base);
	return OK;
}

ze_result_t memory_reach(
	const struct list *list, const void *address, size_t size, struct memory **found) {
	struct memory *m = *found = memory_find(address);
	REQUIRE(m, INVALID_ARGUMENT, "%p is not Level Zero memory, or was freed", address);
	size_t offset = (const char *)address - m->base;
	REQUIRE(size <= m->size - offset, INVALID_SIZE,
		"%zu bytes at offset %zu are out of the bounds of an allocation of %zu", size, offset,
		m->size);
	return check_reach(list, m);
}

static void map_arena(void) {
	int fd = memfd_create("hoist-test-device", MFD_CLOEXEC), flags = MAP_SHARED | MAP_NORESERVE;
	if (fd < 0 || ftruncate(fd, ARENA) ||
		(arena.hidden = mmap(NULL, ARENA, PROT_NONE, flags, fd, 0)) == MAP_FAILED ||
		(arena.backing = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, flags, fd, 0)) == MAP_FAILED)
		fatal("cannot map device memory: %s", strerror(errno));
	close(fd);
	// A core dump would otherwise commit every page.
	madvise(arena.hidden, ARENA, MADV_DONTDUMP);
	madvise(arena.backing, ARENA, MADV_DONTDUMP);
}

// A pointer stored in memory cannot be translated, so the application's own addresses are made
// to work while kernels with indirect access run.
void expose_device_memory(bool exposed) {
	if (!arena.hidden)
		map_arena();
	if (exposed ? arena.exposures++ == 0 : --arena.exposures == 0)
		mprotect(arena.hidden, ARENA, exposed ? PROT_READ | PROT_WRITE : PROT_NONE);
}

// The cursor only moves on, so that a freed address stays invalid for as long as possible.
static char *place_device(size_t span, size_t alignment) {
	if (!arena.hidden)
		map_arena();
	for (int laps = 0; laps < 2;) {
		char *base = (char *)round_up((uintptr_t)arena.hidden + arena.cursor, alignment);
		if ((size_t)(base - arena.hidden) + span > ARENA) {
			arena.cursor = 0;
			laps++;
			continue;
		}
		struct memory *taken = overlapping(base, span);
		arena.cursor = (taken ? taken->base + taken->span : base + span) - arena.hidden;
		if (!taken)
			return base;
	}
	return NULL;
}

static char *place_host(size_t span, size_t alignment) {
	size_t slack = alignment - PAGE;
	char *start = mmap(NULL, span + slack, PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (start == MAP_FAILED)
		return NULL;
	char *base = (char *)round_up((uintptr_t)start, alignment);
	if (base > start)
		munmap(start, base - start);
	if (base < start + slack)
		munmap(base + span, start + slack - base);
	return base;
}

// The device may be null for host and shared memory.
static ze_result_t allocate(ze_context_handle_t hcontext, struct device *device,
	ze_memory_type_t type, bool relaxed, size_t size, size_t alignment, void **out) {
	GET(object, context, hcontext, CONTEXT);
	NOT_NULL(out);
	REQUIRE(size, UNSUPPORTED_SIZE, "the size is zero");
	REQUIRE(!(alignment & (alignment - 1)), UNSUPPORTED_ALIGNMENT,
		"alignment %zu is not a power of two", alignment);
	ALIVE(device);
	if (size > MAX_ALLOCATION && !relaxed)
		return ERR(UNSUPPORTED_SIZE);
	if (alignment > MAX_ALIGNMENT)
		return ERR(UNSUPPORTED_ALIGNMENT);
	ze_result_t full = device ? ERR(OUT_OF_DEVICE_MEMORY) : ERR(OUT_OF_HOST_MEMORY);
	if (size > ARENA || (device && size > config.memory - device->root->allocated))
		return full;

	size_t span = round_up(size + GUARD, PAGE);
	alignment = alignment < PAGE ? PAGE : alignment;
	bool hidden = type == ZE_MEMORY_TYPE_DEVICE;
	char *base = hidden ? place_device(span, alignment) : place_host(span, alignment);
	if (!base)
		return full;
	struct memory *m = memory_add(context, device, type, base, size, span);
	if (hidden)
		m->backing = arena.backing + (base - arena.hidden);
	size_t front = MIN(span, JUNK_REACH), back = MIN(span - front, JUNK_REACH);
	memset(m->backing, JUNK, front);
	memset(m->backing + span - back, JUNK, back);
	if (device)
		device->root->allocated += size;
	live_bytes += size;
	migration_add(m);
	*out = base;
	return OK;
}

static ze_result_t check_desc(const void *desc, uint32_t stype, bool *relaxed) {
	const ze_relaxed_allocation_limits_exp_desc_t *limits;
	TRY(check_struct(desc, stype, STYPE(RELAXED_ALLOCATION_LIMITS_EXP_DESC), &limits));
	*relaxed |= limits && limits->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
	return OK;
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc,
	size_t size, size_t alignment, ze_device_handle_t hdevice, void **out) {
	ENTER(FALLIBLE, hdevice);
	GET(device, device, hdevice, DEVICE);
	bool relaxed = false;
	TRY(check_desc(desc, STYPE(DEVICE_MEM_ALLOC_DESC), &relaxed));
	REQUIRE(!desc->ordinal, INVALID_ARGUMENT, "there is no memory ordinal %u", desc->ordinal);
	return allocate(context, device, ZE_MEMORY_TYPE_DEVICE, relaxed, size, alignment, out);
}

// Pinning pages for writing faults them in as this does, and fails where this does.
static bool is_writable(void *pages, size_t size) {
	enum { POPULATE_WRITE = 23 };
	// Kernels before 5.14 refuse the advice itself, even for no pages.
	return madvise(pages, 0, POPULATE_WRITE) || !madvise(pages, size, POPULATE_WRITE);
}

// Intel's driver takes the pages as they are, so a second mapping of one would replace the first.
static ze_result_t map_system_memory(ze_context_handle_t hcontext,
	const struct system_memory_desc *pages, uint32_t flags, size_t size, void **out) {
	GET(object, context, hcontext, CONTEXT);
	NOT_NULL(out);
	REQUIRE(config.api >= API(14), UNSUPPORTED_ENUMERATION, "the driver cannot map system memory");
	REQUIRE(size && size == pages->size && !(size % PAGE) && !((uintptr_t)pages->memory % PAGE),
		INVALID_ARGUMENT, "%zu bytes at %p are not whole pages", size, pages->memory);
	REQUIRE(!overlapping(pages->memory, size), INVALID_ARGUMENT,
		"the pages at %p are already Level Zero memory", pages->memory);
	REQUIRE(!(flags & HOST_ALLOC_READ_ONLY) || config.build >= BUILD_MAPS_READ_ONLY,
		INVALID_ENUMERATION, "the driver has no flag for read-only memory");
	if (!(flags & HOST_ALLOC_READ_ONLY) && !is_writable(pages->memory, size))
		return ERR(OUT_OF_HOST_MEMORY);
	memory_add(context, NULL, ZE_MEMORY_TYPE_HOST, pages->memory, size, size)->is_mapped = true;
	*out = pages->memory;
	return OK;
}

ze_result_t zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *desc,
	size_t size, size_t alignment, void **out) {
	ENTER(FALLIBLE, context);
	for (const ze_base_desc_t *link = desc ? desc->pNext : NULL; link; link = link->pNext)
		if (link->stype == STYPE_MAP_SYSTEM_MEMORY)
			return map_system_memory(context, (const void *)link, desc->flags, size, out);
	bool relaxed = false;
	TRY(check_desc(desc, STYPE(HOST_MEM_ALLOC_DESC), &relaxed));
	return allocate(context, NULL, ZE_MEMORY_TYPE_HOST, relaxed, size, alignment, out);
}

ze_result_t zeMemAllocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc,
	const ze_host_mem_alloc_desc_t *host, size_t size, size_t alignment, ze_device_handle_t hdevice,
	void **out) {
	ENTER(FALLIBLE, hdevice);
	struct device *device = NULL;
	if (hdevice && !(device = object_get(hdevice, DEVICE)))
		return ERR(INVALID_NULL_HANDLE);
	// Intel's driver looks for relaxed limits on the device's descriptor alone.
	bool relaxed = false, ignored = false;
	TRY(check_desc(desc, STYPE(DEVICE_MEM_ALLOC_DESC), &relaxed));
	TRY(check_desc(host, STYPE(HOST_MEM_ALLOC_DESC), &ignored));
	return allocate(context, device, ZE_MEMORY_TYPE_SHARED, relaxed, size, alignment, out);
}

ze_result_t zeMemFree(ze_context_handle_t hcontext, void *address) {
	ENTER(NAMED_ONLY, hcontext);
	GET(object, context, hcontext, CONTEXT);
	struct memory *m = memory_find(address);
	REQUIRE(m && m->base == address && !m->is_global && m->o.context == context, INVALID_ARGUMENT,
		"%p is not a live allocation of this context", address);
	TRY(check_unused(&m->o));
	if (m->o.device && m->o.device->chip->free_waits)
		compute_wait(m->o.device);
	if (m->is_mapped) {
		memory_remove(m);
		return OK;
	}
	migration_remove(m);
	ze_result_t result = OK;
	for (size_t i = 0; i < GUARD && result == OK; i++)
		if ((unsigned char)m->backing[m->size + i] != JUNK)
			result = violation(ERR(UNKNOWN),
				"byte %zu, past the end of an allocation of %zu, was written", m->size + i,
				m->size);
	if (m->type == ZE_MEMORY_TYPE_DEVICE)
		madvise(m->backing, m->span, MADV_REMOVE);
	else
		munmap(m->base, m->span);
	if (m->o.device)
		m->o.device->root->allocated -= m->size;
	live_bytes -= m->size;
	memory_remove(m);
	return result;
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t hcontext, const void *address,
	ze_memory_allocation_properties_t *p, ze_device_handle_t *device) {
	ENTER(NAMED_ONLY, hcontext);
	GET(object, context, hcontext, CONTEXT);
	CHECK_STRUCT(p, MEMORY_ALLOCATION_PROPERTIES);
	struct memory *m = memory_find(address);
	if (m && (m->o.context != context || address == m->base + m->size))
		m = NULL;
	p->type = m ? m->type : ZE_MEMORY_TYPE_UNKNOWN;
	p->id = m ? m->id : 0;
	p->pageSize = m ? PAGE : 0;
	if (device)
		*device = m && m->o.device ? m->o.device->o.handle : NULL;
	return OK;
}

ze_result_t zeMemGetAddressRange(
	ze_context_handle_t hcontext, const void *address, void **base, size_t *size) {
	ENTER(NAMED_ONLY, hcontext);
	GET(object, context, hcontext, CONTEXT);
	struct memory *m = memory_find(address);
	REQUIRE(m && m->o.context == context, INVALID_ARGUMENT, "%p is not memory of this context",
		address);
	if (base)
		*base = m->base;
	if (size)
		*size = m->size;
	return OK;
}

ze_result_t zeContextMakeMemoryResident(
	ze_context_handle_t hcontext, ze_device_handle_t hdevice, void *address, size_t size) {
	ENTER(FALLIBLE, hdevice);
	GET(object, context, hcontext, CONTEXT);
	GET(device, device, hdevice, DEVICE);
	struct list user = {.o = {.context = context, .device = device}};
	struct memory *m;
	TRY(memory_reach(&user, address, size, &m));
	ALIVE(device);
	return OK;
}
