// Shared memory on a discrete chip. Intel's driver takes its pages from the host when a kernel may
// reach them, and gives them back in a handler for SIGSEGV.
#include "driver.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_RANGES 65536
// A fault is passed on this slowly, so that two which are close in time overlap.
#define PASS_ON_US 200
#define COPY_US 200

// The handler takes no lock. A free range has no base.
static struct {
	_Atomic(char *) base;
	atomic_size_t span;
} ranges[MAX_RANGES];
static atomic_int ranges_used, passing_on;
static struct sigaction previous;

static bool give_back(const char *address) {
	for (int i = 0; i < ranges_used; i++) {
		char *base = ranges[i].base;
		if (base && address >= base && address < base + ranges[i].span)
			return !mprotect(base, ranges[i].span, PROT_READ | PROT_WRITE);
	}
	return false;
}

// Intel's handler finds the previous one by a count that all threads share. With two inside, it
// jumps through a wild pointer.
static void on_fault(int signal, siginfo_t *info, void *context) {
	if (give_back(info->si_addr))
		return;
	if (passing_on++)
		fatal("two threads are inside the fault handler");
	usleep(PASS_ON_US);
	if (previous.sa_flags & SA_SIGINFO)
		previous.sa_sigaction(signal, info, context);
	else
		sigaction(SIGSEGV, &previous, NULL);
	passing_on--;
}

// As Intel's does, the handler runs on whatever stack the thread was using.
static void take_faults(void) {
	struct sigaction current, own = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
	sigaction(SIGSEGV, NULL, &current);
	if (current.sa_sigaction != on_fault)
		sigaction(SIGSEGV, &own, &previous);
}

static void take_faults_once(void) {
	static bool taken;
	if (!taken)
		take_faults();
	taken = true;
}

static bool migrates(const struct device *d) { return d && d->chip->real && d->chip->discrete; }

void migration_init(void) {
	for (uint32_t i = 0; i < config.nroots; i++)
		if (migrates(config.roots[i]) && config.build < BUILD_LATE_FAULT_HANDLER)
			take_faults_once();
}

void migration_add(const struct memory *m) {
	if (m->type != ZE_MEMORY_TYPE_SHARED || !migrates(m->o.device))
		return;
	take_faults_once();
	int i = 0;
	while (i < ranges_used && ranges[i].base)
		i++;
	if (i == MAX_RANGES)
		fatal("more than %d shared allocations", MAX_RANGES);
	ranges[i].span = m->span;
	ranges[i].base = m->base;
	ranges_used += i == ranges_used;
}

void migration_remove(const struct memory *m) {
	for (int i = 0; i < ranges_used; i++)
		if (ranges[i].base == m->base) {
			give_back(m->base);
			ranges[i].base = NULL;
		}
}

// Intel's driver copies the pages before it protects them, so a write between the two is lost.
static void lose_writes(char *base, size_t span) {
	char *copy = zalloc(span);
	mprotect(base, span, PROT_READ | PROT_WRITE);
	memcpy(copy, base, span);
	usleep(COPY_US);
	memcpy(base, copy, span);
	free(copy);
}

// Intel's driver puts its handler back here if it finds another in its place. Kernels here use the
// host's own pages, so writes are lost only while none is running.
void migrate_all(struct device *device) {
	for (int i = 0; i < ranges_used; i++)
		if (ranges[i].base) {
			take_faults();
			if (compute_is_idle(device))
				lose_writes(ranges[i].base, ranges[i].span);
			mprotect(ranges[i].base, ranges[i].span, PROT_NONE);
		}
}
