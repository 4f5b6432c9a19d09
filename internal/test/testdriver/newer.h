// The parts of Level Zero that are newer than the 1.4 headers that the driver is built with.
#ifndef ZETEST_NEWER_H
#define ZETEST_NEWER_H

#include <level_zero/ze_api.h>

#define STYPE_IP_VERSION 0x1000f
#define STYPE_KERNEL_MAX_GROUP_SIZE 0x10013
#define STYPE_COUNTER_POOL 0x20014
#define STYPE_MUTABLE_PROPERTIES 0x20015
#define STYPE_MUTABLE_LIST 0x20016
#define STYPE_MUTABLE_ID 0x20017
#define STYPE_MUTABLE_COMMANDS 0x20018
#define STYPE_MUTABLE_ARGUMENT 0x20019
#define STYPE_MUTABLE_GROUP_COUNT 0x2001a
#define STYPE_MUTABLE_GROUP_SIZE 0x2001b
#define STYPE_INIT_DRIVERS 0x20021
#define STYPE_COOPERATIVE 0x20036
#define STYPE_MAP_SYSTEM_MEMORY 0x20037

#define INIT_DRIVERS_GPU 1u
#define HOST_ALLOC_READ_ONLY 16u
#define QUEUE_IN_ORDER 2u
#define QUEUE_COPY_OFFLOAD 4u
#define LIST_IN_ORDER 8u
#define LIST_COPY_OFFLOAD 32u
#define COUNTER_IMMEDIATE 1u
#define COUNTER_REGULAR 2u
#define MUTATE_ARGUMENTS 1u
#define MUTATE_GROUP_COUNT 2u
#define MUTATE_GROUP_SIZE 4u
#define MUTATIONS (MUTATE_ARGUMENTS | MUTATE_GROUP_COUNT | MUTATE_GROUP_SIZE)

// The layout of the init-drivers, IP-version, maximum-group-size and counter-pool structures,
// and of those for a mutable list, a command id and the head of an update.
struct word_desc {
	uint32_t stype;
	const void *pNext;
	uint32_t value;
};

struct cooperative_desc {
	uint32_t stype;
	const void *pNext;
	ze_bool_t cooperative;
};

struct system_memory_desc {
	uint32_t stype;
	const void *pNext;
	void *memory;
	uint64_t size;
};

struct group_size {
	uint32_t x, y, z;
};

struct mutable_properties {
	uint32_t stype;
	void *pNext;
	uint32_t list_flags, command_flags;
};

// The start of each link in an update's chain.
struct mutation {
	uint32_t stype;
	const void *pNext;
	uint64_t id;
};

struct mutable_argument {
	struct mutation m;
	uint32_t index;
	size_t size;
	const void *value;
};

struct mutable_group_count {
	struct mutation m;
	const ze_group_count_t *groups;
};

struct mutable_group_size {
	struct mutation m;
	struct group_size size;
};

// Positions in the loader's dispatch tables.
enum {
	SLOT_INIT_DRIVERS = 1,           // Global, 1.10
	SLOT_LIST_HOST_SYNCHRONIZE = 28, // CommandList, 1.6
	SLOT_LAUNCH_WITH_ARGUMENTS = 37, // CommandList, 1.14
	SLOT_APPEND_LISTS = 1,           // CommandListExp, 1.9
	SLOT_NEXT_COMMAND_ID = 2,        // CommandListExp, 1.9
	SLOT_UPDATE_COMMANDS = 3,        // CommandListExp, 1.9
};

ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers, struct word_desc *desc);
ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t list, uint64_t timeout);
ze_result_t zeCommandListImmediateAppendCommandListsExp(ze_command_list_handle_t list,
	uint32_t count, ze_command_list_handle_t *lists, ze_event_handle_t signal, uint32_t nwaits,
	ze_event_handle_t *waits);
ze_result_t zeCommandListGetNextCommandIdExp(
	ze_command_list_handle_t list, const struct word_desc *desc, uint64_t *id);
ze_result_t zeCommandListUpdateMutableCommandsExp(
	ze_command_list_handle_t list, const struct word_desc *desc);
ze_result_t zeCommandListAppendLaunchKernelWithArguments(ze_command_list_handle_t list,
	ze_kernel_handle_t kernel, ze_group_count_t groups, struct group_size size, void **values,
	const void *next, ze_event_handle_t signal, uint32_t nwaits, ze_event_handle_t *waits);

#endif
