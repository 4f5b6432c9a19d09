// A Level Zero driver for tests: it executes on the CPU and refuses whatever the specification
// lets a driver refuse. docs/internals/test-drivers.md is its manual.
//
// One mutex, driver_lock, guards all state. An entry point holds it from ENTER to its return,
// except while it sleeps or compiles; an engine thread holds it except while a command runs.
#ifndef ZETEST_DRIVER_H
#define ZETEST_DRIVER_H

#define _GNU_SOURCE
// The entry points bear the loader's names, so they must not be exported.
#define ZE_APIEXPORT

#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "newer.h"
#include "profile.h"
#include "spirv.h"

#define OK ZE_RESULT_SUCCESS
#define ERR(name) ZE_RESULT_ERROR_##name
#define STYPE(name) ZE_STRUCTURE_TYPE_##name
#define API(minor) ((uint32_t)ZE_MAKE_VERSION(1, minor))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MIB ((size_t)1 << 20)

#define MAX_ROOTS 16
#define MAX_ALLOCATION (4096 * MIB)
#define MAX_LOCAL_MEMORY 65536u
#define MAX_FILL_PATTERN 128u
#define SUBGROUP_SIZE 16u
// The CPU runtime never promises that two groups run at the same time.
#define MAX_COOPERATIVE_GROUPS 1u
#define PRIORITIES 3u
#define TICK_NS 52
#define KERNEL_TIMER_BITS 32
#define GLOBAL_TIMER_BITS 36

enum kind { CONTEXT, LIST, QUEUE, POOL, EVENT, MODULE, KERNEL, LOG, MEMORY, DEVICE, DRIVER, KINDS };

// The first member of everything that has a handle.
struct object {
	void *handle;
	enum kind kind;
	struct object *parent, *context;
	struct device *device; // null if it belongs to no single device
	int64_t children;
	int64_t uses; // pending commands, and calls that are sleeping or compiling on it
};

struct device {
	struct object o;
	struct device *root; // itself, for a root
	struct device *subs[2];
	const struct chip *chip;
	uint32_t index, sub_index, nsubs;
	// The rest is used in roots alone.
	bool losing, lost;
	size_t allocated;
	struct engine *engines[2];
};

struct memory {
	struct object o;
	ze_memory_type_t type;
	char *base;    // the address that the application knows
	char *backing; // where the bytes can be reached
	size_t size, span;
	uint64_t id;
	bool is_global; // a module's variable, not an allocation
	bool is_mapped; // the application's own pages
};

struct pool {
	struct object o;
	uint32_t flags, count;
	uint32_t counter; // COUNTER_* flags, or 0 for normal events
	bool *taken;
};

// One signalling of a counter-based event. A wait keeps the one that was latest at its append.
struct mark {
	int64_t refs;
	bool reached;
};

struct event {
	struct object o;
	struct pool *pool;
	uint32_t index;
	bool signalled;
	bool dropped;            // the command that would signal it went with its device
	bool seen;               // the host has been told of the latest signal
	bool flushed;            // that signal makes earlier writes visible to the host
	void *list;              // the handle of the list that gave it, until it is seen
	int64_t signals, resets; // pending commands that will do so
	struct mark *mark;
	uint64_t start, end;
};

struct module {
	struct object o;
	struct spirv spirv;
	char *flags;
	void *program;  // null until its imports are resolved
	void **kernels; // the runtime's, one for each of spirv.kernels
	uint32_t *local_sizes;
	struct memory **globals; // one for each of spirv.symbols, made when asked for
	bool large_buffers, global_addresses, library;
	bool growing; // a kernel is being added to those that print
};

struct argument {
	bool set;
	void *memory; // the handle of the allocation that a pointer is in
};

struct kernel {
	struct object o;
	struct module *module;
	const struct spirv_kernel *info;
	uint32_t index, group[3], indirect;
	struct argument *arguments;
	char *values; // laid out by info->params
};

// Commands on their way to an engine: those of an immediate list, or of a queue.
struct stream {
	struct engine *engine;
	struct command *head, *tail;
	struct stream *next_active;
	uint32_t overtakes;
};

// A command list or a command queue.
struct list {
	struct object o;
	uint32_t ordinal;
	uint32_t priority; // of a queue or an immediate list
	bool immediate, in_order, synchronous, closed, is_mutable;
	bool updated;         // since it was last closed
	bool has_depended;    // it has had a barrier or a wait that Intel's driver does not skip
	int64_t patterns;     // of fills, which are kept until a wait on the list succeeds
	struct stream stream; // a regular list only records in it
	struct mutable_command *mutables; // in the order of their ids
	uint32_t nmutables;
};

// A command of a mutable list that has an id.
struct mutable_command {
	uint32_t flags;
	struct command *command; // null until the list's next append
	// What a launch was made from. Its handle may be gone, so this is a copy with its own arguments.
	struct kernel kernel;
	ze_group_count_t groups;
	bool cooperative, changed;
};

enum op { OP_NOTHING, OP_COPY, OP_FILL, OP_LAUNCH, OP_RESET, OP_TIMESTAMP };

// A handle that a command needs. It is looked up at each submission, because a regular list may
// outlive what it recorded.
struct reference {
	void *handle;
	enum kind kind;
	struct object *object;
	struct mark *mark;
};

struct command {
	struct command *next;
	size_t bytes;
	enum op op;
	bool after_earlier, before_later;
	uint64_t serial, submitted;
	// refs holds the events waited on, then the event signalled if any, then the rest.
	uint32_t nwaits, nrefs, max_refs;
	bool signals, flushes;
	union {
		struct {
			char *to;
			const char *from;
			size_t size, pattern_size;
		};
		struct {
			struct kernel *kernel;
			uint32_t groups[3], group[3];
			bool indirect;
		};
	};
	struct reference refs[]; // followed by the fill pattern or the kernel's arguments
};

static inline char *command_data(struct command *c) { return (char *)(c->refs + c->max_refs); }

// device.c

// The ways in which ZETEST_FAULT breaks the driver.
enum fault { NO_FAULT, CORRUPT_COPY, HANG, CRASH, FAULTS };

extern struct config {
	uint32_t api; // the one whose features the driver has, whatever it reports
	uint32_t reported_api, build, nroots;
	bool is_release;
	enum fault fault;
	size_t memory;
	bool discard, mutable_lists, quiet_loss, valid;
	struct device *roots[MAX_ROOTS];
	struct object *driver;
} config;

void configure(void);
uint32_t spirv_version(void);
uint32_t engine_count(const struct device *device);
bool can_access(const struct device *device, const struct device *owner);
uint64_t now_ns(void);
uint64_t ticks(uint64_t ns, int bits);

// A null device is lost when all are.
bool is_lost(const struct device *device);

// object.c

extern const char *const kind_names[KINDS];
extern int64_t live[KINDS];

_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *object_new(enum kind kind, size_t size, struct object *parent, struct device *device);
void object_free(struct object *object);
void *object_find(const void *handle);
void *object_get(const void *handle, enum kind kind);
ze_result_t check_unused(const struct object *object);

struct claim {
	struct slot *slot;
	bool contended;
};
struct claim claim_begin(const void *handle);
void claim_end(struct claim *claim);

// control.c

extern pthread_mutex_t driver_lock;
extern bool stalled, copies_stalled;

enum fallible { NAMED_ONLY, FALLIBLE };

struct entry_point {
	const char *name;
	enum fallible fallible;
	int64_t calls;
	struct entry_point *next;
};

ze_result_t enter(struct entry_point *entry, const void *subject);
void leave(ze_result_t *unused);
void set_activity(const char *name);
ze_result_t violation(ze_result_t result, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void note_build_flags(const char *flags);

// check_struct checks a structure's type, and that its chain holds only the extension given
// (0 for none), which it stores in *found.
ze_result_t check_struct(const void *s, uint32_t stype, uint32_t extension, void *found);

#define TRY(call) \
	do { \
		ze_result_t result_ = (call); \
		if (result_ != OK) \
			return result_; \
	} while (0)

#define REQUIRE(condition, error, ...) \
	do { \
		if (!(condition)) \
			return violation(ERR(error), __VA_ARGS__); \
	} while (0)

#define NOT_NULL(pointer) REQUIRE(pointer, INVALID_NULL_POINTER, #pointer " is null")
#define CHECK_STRUCT(s, name) TRY(check_struct(s, STYPE(name), 0, NULL))
#define ALIVE(device) TRY(is_lost(device) ? ERR(DEVICE_LOST) : OK)

// ENTER takes the lock until the function returns, counts the call and applies zetest_fail.
// subject is a handle that tells the call's device.
#define ENTER(fallible, subject) \
	static struct entry_point entry_ = {__func__, fallible, 0, NULL}; \
	__attribute__((cleanup(leave))) ze_result_t injected_ = enter(&entry_, subject); \
	TRY(injected_)

// CLAIM comes before ENTER, so that a thread that waits for the lock counts as inside the handle.
// ALONE gives the verdict.
#define CLAIM(handle) \
	__attribute__((cleanup(claim_end))) struct claim claim_##handle = claim_begin(handle)
#define ALONE(handle, what) \
	REQUIRE(!claim_##handle.contended, HANDLE_OBJECT_IN_USE, "two threads are inside one " what)

#define GET(type, name, handle, kind) \
	struct type *name = object_get(handle, kind); \
	if (!name) \
	return ERR(INVALID_NULL_HANDLE)

// memory.c

extern size_t live_bytes;

struct memory *memory_find(const void *address);
ze_result_t memory_reach(
	const struct list *list, const void *address, size_t size, struct memory **found);
ze_result_t check_reach(const struct list *list, const struct memory *memory);
struct memory *memory_add_global(struct module *module, void *address, size_t size);
void memory_remove(struct memory *memory);
void expose_device_memory(bool exposed);

static inline char *backing_of(const struct memory *m, const void *address) {
	return m->backing + ((const char *)address - m->base);
}

// migration.c. A launch with indirect access to shared memory calls migrate_all.

void migration_init(void);
void migration_add(const struct memory *m);
void migration_remove(const struct memory *m);
void migrate_all(struct device *device);

// event.c

void mark_release(struct mark *mark);

// command.c

#define EVENT_PARAMS ze_event_handle_t signal, uint32_t nwaits, ze_event_handle_t *waits
#define EVENTS signal, nwaits, waits

ze_result_t check_appendable(const struct list *list, EVENT_PARAMS);
struct command *command_new(enum op op, uint32_t nrefs, size_t data, EVENT_PARAMS);
struct command *command_barrier(uint32_t nrefs, EVENT_PARAMS);
void command_needs(struct command *c, const struct object *object);
ze_result_t command_resolve(struct command *c);
ze_result_t command_submit(struct list *list, struct command *c);
ze_result_t command_append(struct list *list, struct command *c);
bool command_ready(const struct command *c);
void command_retire(struct command *c, bool ran, uint64_t start, uint64_t end);

// engine.c

struct engine *engine_of(struct device *device, uint32_t ordinal);
void engine_push(struct stream *stream, struct command *c);
void engines_wake(void);
void lose_device(struct device *root);
pthread_t start_thread(void *(*run)(void *), void *argument);

// host_wait sleeps until poll gives something other than NOT_READY or the timeout passes.
ze_result_t host_wait(
	struct object *object, ze_result_t (*poll)(struct object *, uint64_t serial), uint64_t timeout);
void waiters_wake(void);

// compute_wait sleeps until the device's compute engine has done all that it was given.
void compute_wait(struct device *device);
bool compute_is_idle(struct device *device);

// list.c

// The live queues and immediate lists of each ze_command_queue_priority_t.
extern int64_t live_by_priority[PRIORITIES];

extern int64_t live_patterns;

ze_result_t list_wait(struct list *list, uint64_t timeout);

// append.c

ze_result_t launch_check(
	const struct list *list, const struct kernel *k, const ze_group_count_t *groups, bool cooperative);
void launch_describe(struct command *c, const struct kernel *k, const ze_group_count_t *groups);

// mutable.c

// mutable_take gives c the id that the list handed out last, if no command has it yet.
struct mutable_command *mutable_take(struct list *list, struct command *c);
void mutable_keep(struct mutable_command *m, const struct kernel *k);
ze_result_t mutable_close(struct list *list);
void mutable_clear(struct list *list);

// kernel.c

ze_result_t kernel_set_argument(struct kernel *k, uint32_t index, size_t size, const void *value);
ze_result_t kernel_set_group(struct kernel *k, uint32_t x, uint32_t y, uint32_t z);
ze_result_t check_not_growing(const struct module *m);
uint32_t resident_groups(const struct kernel *k);

// log.c

void log_printf(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_hand_over(char *text, ze_module_build_log_handle_t *out);

// built.c. The caller frees what the first two return, which is null if there is nothing.

char *built_path(const struct spirv *spirv);
void *built_read(const char *path, size_t *size);
void built_write(const char *path, const void *binary, size_t size);

// division.c. It installs a handler for SIGFPE, so it is called once.

void skip_failed_divisions(void);

// opencl.c. All but opencl_global are slow, and are called without the lock.

bool opencl_build(struct module *module, struct module **libraries, size_t count, char **log);
void opencl_release(struct module *module);
void *opencl_global(struct module *module, const char *name, size_t *size);
int opencl_launch(void *queues[2], struct command *c);

#endif
