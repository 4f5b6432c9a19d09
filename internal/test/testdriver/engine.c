// Engines: a thread for each queue group of each root device, running one command at a time.
#include "driver.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

// Unordered commands are held back this long, unless the host waits, to have something to reorder.
#define HOLD_NS 2000000
// How far an engine looks ahead in a stream, and how often the oldest command may be overtaken.
#define WINDOW 32
// Changing the protection of device memory is slow, so it stays exposed across short gaps.
#define EXPOSED_IDLE_NS 1000000
#define NEVER UINT64_MAX

struct engine {
	struct device *device;
	pthread_cond_t wake;
	struct stream *first, *last; // the streams that have commands, in turn
	bool copies_only, running, exposed;
	void *opencl_queues[2];
};

struct waiter {
	struct waiter *next;
	pthread_cond_t wake;
	struct object *object;
	ze_result_t (*poll)(struct object *, uint64_t);
	uint64_t serial;
};

static struct waiter *waiters;
static uint64_t last_serial, awaited_serial;
static pthread_cond_t command_ended = PTHREAD_COND_INITIALIZER;

static void sleep_until(pthread_cond_t *cond, uint64_t deadline) {
	struct timespec t = {deadline / 1000000000, deadline % 1000000000};
	if (deadline == NEVER)
		pthread_cond_wait(cond, &driver_lock);
	else
		pthread_cond_clockwait(cond, &driver_lock, CLOCK_MONOTONIC, &t);
}

// The driver's threads, and the runtime's that inherit from them, take no asynchronous signals:
// those are for threads that the Go runtime knows.
pthread_t start_thread(void *(*run)(void *), void *argument) {
	static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
	sigset_t blocked;
	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &blocked);
	pthread_attr_setstacksize(&attributes, 32 * MIB);
	pthread_t thread;
	int error = pthread_create(&thread, &attributes, run, argument);
	if (error)
		fatal("cannot start a thread: %s", strerror(error));
	pthread_attr_destroy(&attributes);
	return thread;
}

void engines_wake(void) {
	for (uint32_t i = 0; i < config.nroots; i++)
		for (uint32_t j = 0; j < engine_count(config.roots[i]); j++) {
			struct engine *e = config.roots[i]->engines[j];
			if (e && e->first)
				pthread_cond_signal(&e->wake);
		}
}

void waiters_wake(void) {
	for (struct waiter *w = waiters; w; w = w->next)
		if (w->poll(w->object, w->serial) != ZE_RESULT_NOT_READY)
			pthread_cond_signal(&w->wake);
}

ze_result_t host_wait(
	struct object *object, ze_result_t (*poll)(struct object *, uint64_t), uint64_t timeout) {
	ze_result_t result = poll(object, last_serial);
	if (result == ERR(DEVICE_LOST) && config.quiet_loss && !timeout)
		return ZE_RESULT_NOT_READY;
	if (result != ZE_RESULT_NOT_READY)
		return result;
	if (awaited_serial != last_serial) {
		awaited_serial = last_serial;
		engines_wake();
	}
	if (!timeout)
		return result;

	uint64_t deadline = timeout > INT64_MAX / 2 ? NEVER : now_ns() + timeout;
	struct waiter w = {waiters, PTHREAD_COND_INITIALIZER, object, poll, last_serial}, **link;
	waiters = &w;
	object->uses++;
	do
		sleep_until(&w.wake, deadline);
	while ((result = poll(object, w.serial)) == ZE_RESULT_NOT_READY && now_ns() < deadline);
	object->uses--;
	for (link = &waiters; *link != &w;)
		link = &(*link)->next;
	*link = w.next;
	pthread_cond_destroy(&w.wake);
	return result;
}

static ze_result_t poll_compute(struct object *device, uint64_t serial) {
	const struct engine *e = device->device->root->engines[0];
	for (const struct stream *s = e ? e->first : NULL; s; s = s->next_active)
		if (s->head->serial <= serial)
			return ZE_RESULT_NOT_READY;
	return OK;
}

bool compute_is_idle(struct device *device) { return poll_compute(&device->o, UINT64_MAX) == OK; }

void compute_wait(struct device *device) { host_wait(&device->o, poll_compute, UINT64_MAX); }

static void activate(struct stream *s) {
	struct engine *e = s->engine;
	s->next_active = NULL;
	*(e->first ? &e->last->next_active : &e->first) = s;
	e->last = s;
}

static void deactivate(struct stream *s) {
	struct engine *e = s->engine;
	struct stream **link = &e->first, *previous = NULL;
	for (; *link != s; link = &previous->next_active)
		previous = *link;
	*link = s->next_active;
	if (e->last == s)
		e->last = previous;
}

void engine_push(struct stream *s, struct command *c) {
	c->next = NULL;
	c->serial = ++last_serial;
	if (!c->before_later)
		c->submitted = now_ns();
	if (s->head) {
		s->tail->next = c;
	} else {
		s->head = c;
		activate(s);
	}
	s->tail = c;
	if (!stalled)
		pthread_cond_signal(&s->engine->wake);
}

// choose returns the newest command that the rules allow to run. If the stream is only being held
// back, it lowers *deadline instead.
static struct command *choose(struct stream *s, uint64_t *deadline) {
	struct command *c = s->head, *newest = NULL;
	if (s->overtakes >= WINDOW && command_ready(c))
		return c;
	for (int seen = 0; c; c = c->next) {
		if ((c == s->head || !c->after_earlier) && command_ready(c))
			newest = c;
		if (c->before_later || ++seen == WINDOW)
			return newest;
	}
	uint64_t release = s->head->submitted + HOLD_NS;
	if (!newest || s->head->serial <= awaited_serial || now_ns() >= release)
		return newest;
	*deadline = MIN(*deadline, release);
	return NULL;
}

// next_command also gives the command's stream. In Intel's driver all lists of an engine feed one
// queue, so a command that has to wait holds up the later ones of every list.
static struct command *next_command(struct engine *e, struct stream **from, uint64_t *deadline) {
	if (stalled || (copies_stalled && e->copies_only) || e->device->losing || !e->first)
		return NULL;
	if (e->device->chip->real) {
		*from = e->first;
		for (struct stream *s = e->first; s; s = s->next_active)
			if (s->head->serial < (*from)->head->serial)
				*from = s;
		return choose(*from, deadline);
	}
	for (*from = e->first; *from; *from = (*from)->next_active) {
		struct command *c = choose(*from, deadline);
		if (c)
			return c;
	}
	return NULL;
}

// The stream goes to the back of the line, so that streams take turns.
static void unlink_command(struct stream *s, struct command *c) {
	struct command **link = &s->head, *previous = NULL;
	for (; *link != c; link = &previous->next)
		previous = *link;
	*link = c->next;
	if (s->tail == c)
		s->tail = previous;
	s->overtakes = previous ? s->overtakes + 1 : 0;
	deactivate(s);
	if (s->head)
		activate(s);
}

static void fill(char *to, size_t size, const char *pattern, size_t pattern_size) {
	memcpy(to, pattern, MIN(size, pattern_size));
	for (size_t done = pattern_size, n; done < size; done += n) {
		n = MIN(MIN(done, size - done), MIB / 16);
		memcpy(to + done, to, n);
	}
}

// execute returns the CPU runtime's error, if any.
static int execute(struct engine *e, struct command *c) {
	switch (c->op) {
	case OP_COPY:
		memcpy(c->to, c->from, c->size);
		if (config.fault == CORRUPT_COPY && c->size)
			c->to[c->size / 2] += 1;
		break;
	case OP_FILL:
		fill(c->to, c->size, command_data(c), c->pattern_size);
		break;
	case OP_TIMESTAMP:
		*(uint64_t *)c->to = ticks(now_ns(), GLOBAL_TIMER_BITS);
		break;
	case OP_LAUNCH:
		while (config.fault == HANG)
			pause();
		if (config.fault == CRASH)
			fatal("ZETEST_FAULT ends the process in kernel %s", c->kernel->info->name);
		return opencl_launch(e->opencl_queues, c);
	case OP_NOTHING:
	case OP_RESET:
		break;
	}
	return 0;
}

static void set_exposed(struct engine *e, bool exposed) {
	if (e->exposed != exposed)
		expose_device_memory(e->exposed = exposed);
}

// The command stays in its stream while it runs, so that the stream does not look finished.
static void run(struct engine *e, struct stream *s, struct command *c) {
	uint64_t start = c->signals ? now_ns() : 0;
	if (c->op == OP_LAUNCH)
		set_exposed(e, c->indirect);
	if (c->op != OP_NOTHING && c->op != OP_RESET) {
		e->running = true;
		pthread_mutex_unlock(&driver_lock);
		int error = execute(e, c);
		pthread_mutex_lock(&driver_lock);
		e->running = false;
		pthread_cond_broadcast(&command_ended);
		if (error)
			violation(OK, "OpenCL could not run kernel %s: error %d", c->kernel->info->name, error);
	}
	bool signals = c->signals;
	unlink_command(s, c);
	command_retire(c, true, start, signals ? now_ns() : 0);
	if (signals)
		engines_wake();
	waiters_wake();
}

static void *engine_main(void *argument) {
	struct engine *e = argument;
	pthread_setname_np(pthread_self(), "zetest-engine");
	set_activity("engine");
	pthread_mutex_lock(&driver_lock);
	for (uint64_t idle_since = 0;;) {
		uint64_t deadline = NEVER;
		struct stream *s;
		struct command *c = next_command(e, &s, &deadline);
		if (c) {
			run(e, s, c);
			idle_since = 0;
			continue;
		}
		if (e->exposed) {
			uint64_t now = now_ns();
			idle_since = idle_since ? idle_since : now;
			if (now - idle_since >= EXPOSED_IDLE_NS)
				set_exposed(e, false);
			else
				deadline = MIN(deadline, idle_since + EXPOSED_IDLE_NS);
		}
		sleep_until(&e->wake, deadline);
	}
	return NULL;
}

struct engine *engine_of(struct device *device, uint32_t ordinal) {
	struct engine **e = &device->root->engines[ordinal];
	if (!*e) {
		*e = zalloc(sizeof **e);
		(*e)->device = device->root;
		(*e)->copies_only = ordinal;
		pthread_cond_init(&(*e)->wake, NULL);
		pthread_detach(start_thread(engine_main, *e));
	}
	return *e;
}

// The loss shows only once nothing runs, since the application may then free everything.
void lose_device(struct device *root) {
	struct engine **engines = root->engines;
	while ((engines[0] && engines[0]->running) || (engines[1] && engines[1]->running)) {
		root->losing = true;
		pthread_cond_wait(&command_ended, &driver_lock);
	}
	root->losing = false;
	root->lost = true;
	for (uint32_t i = 0; i < engine_count(root); i++)
		while (engines[i] && engines[i]->first) {
			struct command *c = engines[i]->first->head;
			unlink_command(engines[i]->first, c);
			command_retire(c, false, 0, 0);
		}
	engines_wake();
	waiters_wake();
}
