// What differs between the drivers and the chips that the test driver poses as.
#ifndef ZETEST_PROFILE_H
#define ZETEST_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A release of Intel's driver. reported and features are minor versions of the API.
struct release {
	const char *name;
	uint32_t build, reported, features;
};

// The first builds of Intel's driver with each change of behaviour.
enum {
	BUILD_ORDERS_APPENDED_LISTS = 33276, // 25.13
	BUILD_MUTABLE_LISTS = 34303,         // 25.27
	BUILD_LATE_FAULT_HANDLER = 36015,    // 25.44
	BUILD_SYNCHRONIZE_FLUSHES = 36711,   // 26.01
	BUILD_BARRIER_FLUSHES = 37435,       // 26.09
	BUILD_MAPS_READ_ONLY = 38308,        // 26.18
	BUILD_OF_NO_RELEASE = 40000,
};

struct chip {
	const char *name;
	uint32_t device_id, ip, max_group;
	// tiles is the number of sub-devices, if any. The other counts are those of one tile, whose
	// slices have room for more cores than it may have.
	uint32_t tiles, slices, cores_per_slice, cores;
	uint32_t copy_pattern; // the copy engine's longest fill pattern, or 0 if there is none
	bool discrete, fp64, mutable_lists;
	bool real;        // it has the quirks that all of Intel's chips have in Intel's driver
	bool needs_flush; // the host sees its writes only once its cache is flushed
	bool free_waits;  // its kernel driver is i915, where a free waits for running work
	bool no_host_atomics;
};

// Each returns null for an unknown name.
const struct release *release_named(const char *name);
const struct chip *chip_named(const char *name, size_t length);

#endif
