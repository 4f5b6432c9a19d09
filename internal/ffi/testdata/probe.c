// Functions that show how they were called.
#define _GNU_SOURCE
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

typedef uintptr_t word;

static word seen[12];
static atomic_long calls;

uint32_t record(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,
	word l) {
	word all[] = {a, b, c, d, e, f, g, h, i, j, k, l};
	for (int n = 0; n < 12; n++)
		seen[n] = all[n];
	calls++;
	return 0;
}

word recorded(word n) { return seen[n]; }
word record_calls(void) { return calls; }
word identity(word value) { return value; }
const char *greeting(void) { return "hello"; }

uint32_t store(word *out, word value) {
	*out = value;
	return 0;
}

// Returns the sum of the bytes that n entries of a table point to.
uint32_t sum_table(const uint8_t **table, word n) {
	uint32_t sum = 0;
	while (n--)
		sum += *table[n];
	return sum;
}

uint32_t misalignment(void) { return (word)__builtin_frame_address(0) % 16; }

// Like a CUDA context, this belongs to the thread. Only one call sees it.
static _Thread_local word context;

uint32_t set_context(word value) {
	context = value;
	// A function may overwrite each register that carries arguments.
#ifdef __x86_64__
	__asm__ volatile("mov $-1, %%rdi; mov $-1, %%rsi; mov $-1, %%rdx; mov $-1, %%rcx; mov $-1, %%r8;"
					 "mov $-1, %%r9; mov $-1, %%r10; mov $-1, %%r11" ::
						 : "rdi", "rsi", "rdx", "rcx", "r8", "r9", "r10", "r11");
#endif
	return 0;
}

// Blocks for long enough that Go gives the thread's processor away.
uint32_t set_context_slowly(word value) {
	usleep(100);
	return set_context(value);
}

uint32_t take_context(void) {
	word value = context;
	context = 0;
	return value;
}

static atomic_int holding;

// Blocks until release is called.
uint32_t hold(void *unused) {
	(void)unused;
	for (holding = 1; holding;)
		usleep(100);
	return 0;
}

word held(void) { return holding; }
void release(void) { holding = 0; }

// What follows treats faults as Intel's driver does for shared memory.
static struct sigaction previous;
static volatile char *page;

static void on_fault(int signal, siginfo_t *info, void *state) {
	if (info->si_addr == page)
		mprotect((void *)page, 1, PROT_READ | PROT_WRITE);
	else
		previous.sa_sigaction(signal, info, state);
}

uint32_t install_handler(void) {
	struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return sigaction(SIGSEGV, &action, &previous);
}

uint32_t touch_page(word value) {
	*page = value;
	return *page;
}
