// Handles. A handle is a slot number and a generation, never an address, so a stale one is
// recognized however soon its slot is reused.
#include "driver.h"

#include <stdarg.h>
#include <stdatomic.h>

#define SLOT_BITS 23
// No address looks like this, so Go's collector ignores a handle and a dereference faults.
#define HANDLE_TAG ((uintptr_t)0x5a << 56)

struct slot {
	struct object *object;
	uint32_t generation, next_free;
	atomic_int threads;
};

// Static, so that claim_begin needs no lock. Untouched slots cost no memory.
static struct slot slots[1 << SLOT_BITS];
static uint32_t slots_used = 1, first_free;

const char *const kind_names[KINDS] = {"context", "list", "queue", "pool", "event", "module",
	"kernel", "log", "memory", "device", "driver"};
int64_t live[KINDS];

void fatal(const char *format, ...) {
	va_list args;
	va_start(args, format);
	fputs("hoist-test-driver: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	abort();
}

void *zalloc(size_t size) {
	void *p = calloc(1, size ? size : 1);
	if (!p)
		fatal("out of memory");
	return p;
}

static struct slot *slot_of(const void *handle) {
	return &slots[(uintptr_t)handle & (COUNT(slots) - 1)];
}

void *object_new(enum kind kind, size_t size, struct object *parent, struct device *device) {
	uint32_t index = first_free;
	// The thread that destroyed a slot's last object may not have left its claim yet.
	if (index && !atomic_load(&slots[index].threads))
		first_free = slots[index].next_free;
	else if ((index = slots_used++) == COUNT(slots))
		fatal("more than %zu live handles", COUNT(slots));
	struct object *o = slots[index].object = zalloc(size);
	o->handle = (void *)(HANDLE_TAG | (uintptr_t)++slots[index].generation << SLOT_BITS | index);
	o->kind = kind;
	o->parent = parent;
	o->context = parent ? parent->context : o;
	o->device = device;
	if (parent)
		parent->children++;
	live[kind]++;
	return o;
}

void object_free(struct object *o) {
	struct slot *slot = slot_of(o->handle);
	slot->object = NULL;
	slot->next_free = first_free;
	first_free = slot - slots;
	if (o->parent)
		o->parent->children--;
	live[o->kind]--;
	free(o);
}

void *object_find(const void *handle) {
	struct object *o = slot_of(handle)->object;
	return o && o->handle == handle ? o : NULL;
}

void *object_get(const void *handle, enum kind kind) {
	struct object *o = object_find(handle);
	if (o && o->kind == kind)
		return o;
	violation(OK, "unknown or destroyed %s handle %p", kind_names[kind], handle);
	return NULL;
}

ze_result_t check_unused(const struct object *o) {
	REQUIRE(!o->uses, HANDLE_OBJECT_IN_USE, "the %s is in use by %" PRId64 " commands or waits",
		kind_names[o->kind], o->uses);
	REQUIRE(!o->children, HANDLE_OBJECT_IN_USE, "the %s still has %" PRId64 " live children",
		kind_names[o->kind], o->children);
	return OK;
}

struct claim claim_begin(const void *handle) {
	struct slot *slot = slot_of(handle);
	return (struct claim){slot, atomic_fetch_add(&slot->threads, 1) != 0};
}

void claim_end(struct claim *claim) { atomic_fetch_sub(&claim->slot->threads, 1); }
