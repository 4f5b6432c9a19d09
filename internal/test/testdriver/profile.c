// The releases of Intel's driver and the chips that the driver can pose as.
#include "driver.h"

#define IP(architecture, release, revision) ((architecture) << 22 | (release) << 14 | (revision))

// These releases have features of a later API than the one that they report.
static const struct release releases[] = {
	{.name = "24.39", .build = 31294, .reported = 6, .features = 8},
	{.name = "25.05", .build = 32567, .reported = 6, .features = 10},
	{.name = "25.18", .build = 33578, .reported = 6, .features = 10},
	{.name = "25.35", .build = 35096, .reported = 6, .features = 10},
	{.name = "26.01", .build = 36711, .reported = 14, .features = 14},
	{.name = "26.31", .build = 39395, .reported = 17, .features = 15},
};

static const struct chip chips[] = {
	{.name = "discrete", .device_id = 0x0bd5, .ip = IP(12, 60, 7), .discrete = true, .fp64 = true,
		.tiles = 2, .slices = 1, .cores_per_slice = 4, .cores = 4, .max_group = 1024,
		.copy_pattern = 1, .mutable_lists = true},
	{.name = "integrated", .device_id = 0x9a49, .ip = IP(12, 0, 0), .slices = 1,
		.cores_per_slice = 2, .cores = 2, .max_group = 512, .mutable_lists = true},
	{.name = "a770", .device_id = 0x56a0, .ip = IP(12, 55, 8), .real = true, .discrete = true,
		.slices = 8, .cores_per_slice = 4, .cores = 32, .max_group = 1024, .copy_pattern = 16,
		.needs_flush = true, .free_waits = true, .no_host_atomics = true},
	{.name = "max1550", .device_id = 0x0bd5, .ip = IP(12, 60, 7), .real = true, .discrete = true,
		.fp64 = true, .tiles = 2, .slices = 4, .cores_per_slice = 16, .cores = 64,
		.max_group = 1024, .copy_pattern = 1, .mutable_lists = true, .no_host_atomics = true},
	{.name = "mtl", .device_id = 0x7d45, .ip = IP(12, 70, 4), .real = true, .fp64 = true,
		.slices = 2, .cores_per_slice = 4, .cores = 7, .max_group = 1024, .copy_pattern = 16,
		.needs_flush = true, .free_waits = true},
	{.name = "lnl", .device_id = 0x64a0, .ip = IP(20, 4, 4), .real = true, .fp64 = true,
		.slices = 2, .cores_per_slice = 4, .cores = 8, .max_group = 1024, .copy_pattern = 1,
		.needs_flush = true, .mutable_lists = true},
	{.name = "b580", .device_id = 0xe20b, .ip = IP(20, 1, 4), .real = true, .discrete = true,
		.fp64 = true, .slices = 5, .cores_per_slice = 4, .cores = 20, .max_group = 1024,
		.copy_pattern = 1, .mutable_lists = true},
};

const struct release *release_named(const char *name) {
	for (size_t i = 0; i < COUNT(releases); i++)
		if (!strcmp(releases[i].name, name))
			return &releases[i];
	return NULL;
}

const struct chip *chip_named(const char *name, size_t length) {
	for (size_t i = 0; i < COUNT(chips); i++)
		if (strlen(chips[i].name) == length && !strncmp(chips[i].name, name, length))
			return &chips[i];
	return NULL;
}
