// What the self-test's cases share. A failed check ends the process.
#ifndef ZETEST_HARNESS_H
#define ZETEST_HARNESS_H

#define _GNU_SOURCE
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../control.h"
#include "../newer.h"

// Loader 1.8 lacks these.
#pragma weak zeInitDrivers
#pragma weak zeCommandListHostSynchronize
#pragma weak zeCommandListImmediateAppendCommandListsExp
#pragma weak zeCommandListAppendLaunchKernelWithArguments
#pragma weak zeCommandListGetNextCommandIdExp
#pragma weak zeCommandListUpdateMutableCommandsExp

#define ERR(name) ZE_RESULT_ERROR_##name
#define STYPE(name) .stype = ZE_STRUCTURE_TYPE_##name
#define NO_EVENTS NULL, 0, NULL
#define FOREVER UINT64_MAX
#define GIB ((size_t)1 << 30)

#define EQUAL(got, want) equal((int64_t)(got), (int64_t)(want), #got, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, ZE_RESULT_SUCCESS)
#define REFUSED(call, words) \
	do { \
		int64_t before = zetest_violations(); \
		CHECK((call) != ZE_RESULT_SUCCESS); \
		EQUAL(zetest_violations(), before + 1); \
		CHECK(strstr(zetest_last_violation(), words)); \
	} while (0)

void equal(int64_t got, int64_t want, const char *what, const char *file, int line);

extern ze_driver_handle_t driver;
extern ze_device_handle_t discrete, integrated;
extern ze_context_handle_t context;
extern ze_module_handle_t module; // kernels.spv on the discrete device
extern ze_event_pool_handle_t pool;
extern uint32_t api_minor;
extern const ze_group_count_t one_group;

int *host_memory(size_t size);
int *device_memory(size_t size);
int *huge_memory(void);
void release(void *memory);
ze_event_pool_handle_t new_pool(const void *extension);
ze_event_handle_t new_event(ze_event_pool_handle_t from);
ze_command_list_handle_t immediate_list(
	ze_device_handle_t device, uint32_t ordinal, uint32_t flags);
ze_command_list_handle_t regular_list(void);
ze_command_queue_handle_t new_queue(void);
void barrier(ze_command_list_handle_t list);
void finish(ze_command_list_handle_t list);
ze_module_desc_t module_desc(const char *file, const char *flags);
ze_module_handle_t new_module(ze_module_desc_t desc);
ze_kernel_handle_t new_kernel(ze_module_handle_t from, const char *name, uint32_t group);
ze_kernel_handle_t add_kernel(int *x, int n);
void set_pointer(ze_kernel_handle_t kernel, uint32_t index, const void *pointer);

void test_execution(void);
void test_violations(void);
void test_mutable_lists(void);

#endif
