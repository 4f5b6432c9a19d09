// What every call passes through: the lock, the counters, injected failures and violations.
#include "driver.h"

#include <stdarg.h>

#include "control.h"

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
bool stalled, copies_stalled;

static struct entry_point *entries;
static _Thread_local const char *activity;
static int64_t violations;
static char last_violation[512], last_flags[4096];

static struct {
	char function[128];
	int64_t countdown;
	uint32_t result;
	bool fired;
} failure;

#define LOCKED() \
	configure(); \
	pthread_mutex_lock(&driver_lock); \
	__attribute__((cleanup(leave))) ze_result_t locked_ = OK

static void lose_all(void) {
	for (uint32_t i = 0; i < config.nroots; i++)
		lose_device(config.roots[i]);
}

ze_result_t enter(struct entry_point *entry, const void *subject) {
	pthread_mutex_lock(&driver_lock);
	activity = entry->name;
	if (!entry->calls++) {
		entry->next = entries;
		entries = entry;
	}
	if (failure.countdown <= 0)
		return OK;
	bool matches =
		failure.function[0] ? !strcmp(failure.function, entry->name) : entry->fallible == FALLIBLE;
	if (!matches || --failure.countdown)
		return OK;
	failure.fired = true;
	ze_result_t result = failure.result;
	if (result == ERR(DEVICE_LOST)) {
		struct object *o = object_find(subject);
		if (o && o->device)
			lose_device(o->device->root);
		else
			lose_all();
	}
	return result;
}

void leave(ze_result_t *unused) {
	(void)unused;
	pthread_mutex_unlock(&driver_lock);
}

void set_activity(const char *name) { activity = name; }

ze_result_t violation(ze_result_t result, const char *format, ...) {
	int n = snprintf(last_violation, sizeof last_violation, "%s: ", activity);
	va_list args;
	va_start(args, format);
	vsnprintf(last_violation + n, sizeof last_violation - n, format, args);
	va_end(args);
	fprintf(stderr, "hoist-test-driver: VIOLATION: %s\n", last_violation);
	violations++;
	return result;
}

ze_result_t check_struct(const void *s, uint32_t stype, uint32_t extension, void *found) {
	const ze_base_desc_t *base = s;
	REQUIRE(base, INVALID_NULL_POINTER, "the structure of stype %#x is null", stype);
	REQUIRE(base->stype == stype, INVALID_ARGUMENT, "stype is %#x, not %#x", base->stype, stype);
	const ze_base_desc_t *next = base->pNext;
	if (next) {
		REQUIRE(extension && next->stype == extension, INVALID_ARGUMENT,
			"stype %#x cannot be chained to %#x", next->stype, stype);
		REQUIRE(!next->pNext, INVALID_ARGUMENT, "the chain goes on after stype %#x", extension);
	}
	if (found)
		memcpy(found, &next, sizeof next);
	return OK;
}

void note_build_flags(const char *flags) { snprintf(last_flags, sizeof last_flags, "%s", flags); }

void zetest_stall(int on) {
	LOCKED();
	stalled = on;
	engines_wake();
}

void zetest_stall_copy_engines(int on) {
	LOCKED();
	copies_stalled = on;
	engines_wake();
}

void zetest_fail(const char *function, int64_t nth, uint32_t result) {
	LOCKED();
	snprintf(failure.function, sizeof failure.function, "%s", function ? function : "");
	failure.countdown = nth;
	failure.result = result;
	if (nth > 0)
		failure.fired = false;
}

int64_t zetest_fired(void) {
	LOCKED();
	return failure.fired;
}

void zetest_lose(int device) {
	LOCKED();
	if (device < 0)
		lose_all();
	else if ((uint32_t)device < config.nroots)
		lose_device(config.roots[device]);
	else
		fatal("zetest_lose: there is no device %d", device);
}

void zetest_restore(void) {
	LOCKED();
	for (uint32_t i = 0; i < config.nroots; i++)
		config.roots[i]->lost = false;
	failure.countdown = 0;
	stalled = copies_stalled = false;
	engines_wake();
}

int64_t zetest_live(const char *kind) {
	LOCKED();
	bool all = !kind || !*kind;
	if (!all && !strcmp(kind, "bytes"))
		return live_bytes;
	if (!all && !strcmp(kind, "pattern"))
		return live_patterns;
	int64_t total = 0;
	for (int k = 0; k <= MEMORY; k++) {
		if (!all && !strcmp(kind, kind_names[k]))
			return live[k];
		total += live[k];
	}
	return all ? total : -1;
}

int64_t zetest_live_with_priority(uint32_t priority) {
	LOCKED();
	return priority < PRIORITIES ? live_by_priority[priority] : -1;
}

int64_t zetest_calls(const char *function) {
	LOCKED();
	int64_t total = 0;
	for (struct entry_point *e = entries; e; e = e->next)
		if (!function || !*function || !strcmp(function, e->name))
			total += e->calls;
	return total;
}

int64_t zetest_violations(void) {
	LOCKED();
	return violations;
}

const char *zetest_last_violation(void) { return last_violation; }
const char *zetest_last_build_flags(void) { return last_flags; }

__attribute__((destructor)) static void report_leaks(void) {
	pthread_mutex_lock(&driver_lock);
	activity = "exit";
	for (int k = 0; k <= MEMORY; k++)
		if (live[k])
			violation(OK, "leaked %" PRId64 " %s handles", live[k], kind_names[k]);
	pthread_mutex_unlock(&driver_lock);
}
