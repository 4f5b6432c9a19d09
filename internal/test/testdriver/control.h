// The calls with which a test steers the test driver. Open the library named by
// HOIST_TEST_DRIVER_LIB to get them. All are safe from any thread, before or after zeInit.
#ifndef ZETEST_CONTROL_H
#define ZETEST_CONTROL_H

#include <stdint.h>

#pragma GCC visibility push(default)

// While on, no command starts on any list. One that is running finishes.
void zetest_stall(int on);

// The same, for the lists of copy engines alone.
void zetest_stall_copy_engines(int on);

// Makes the nth call of a function from now (1 is the next, 0 disarms) return result and do
// nothing. NULL or "" counts every call that can sensibly fail, which leaves out initialization,
// property queries, destroys and frees. With DEVICE_LOST the call's device is lost from then on,
// or every device if the call concerns none.
void zetest_fail(const char *function, int64_t nth, uint32_t result);

// Whether the failure armed last has happened.
int64_t zetest_fired(void);

// Loses a root device, counted as in zeDeviceGet, with its sub-devices; -1 loses all. It waits for
// a running command and drops the pending ones.
void zetest_lose(int device);

// Brings every device back, disarms zetest_fail and ends a stall.
void zetest_restore(void);

// Live handles of a kind: "context", "list", "queue", "pool", "event", "module", "kernel", "log"
// or "memory"; "" for all together; "bytes" for the size of all allocations; "pattern" for the
// fill patterns that lists keep. -1 for another word.
int64_t zetest_live(const char *kind);

// Live queues and immediate lists that were made with a ze_command_queue_priority_t. -1 for a
// number that is no priority.
int64_t zetest_live_with_priority(uint32_t priority);

// Calls of a function that have reached the driver; "" for all functions.
int64_t zetest_calls(const char *function);

int64_t zetest_violations(void);

// The text of the latest violation, and the flags of the latest zeModuleCreate. Each is "" at
// first, and is overwritten in place by the next.
const char *zetest_last_violation(void);
const char *zetest_last_build_flags(void);

#pragma GCC visibility pop

#endif
