// Configuration, discovery, properties and contexts.
#include "driver.h"

#include <time.h>

#define NEWEST_MINOR 15
#define EUS_PER_CORE 8

struct config config;
static uint64_t started;

uint64_t now_ns(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * UINT64_C(1000000000) + t.tv_nsec;
}

// The timers start a second before they wrap, so that an ordinary test run crosses the wrap.
uint64_t ticks(uint64_t ns, int bits) {
	return ((ns - started) / TICK_NS - 1000000000 / TICK_NS) & ((UINT64_C(1) << bits) - 1);
}

uint32_t spirv_version(void) { return config.api <= API(3) ? API(2) : API(5); }
uint32_t engine_count(const struct device *d) { return d->chip->copy_pattern ? 2 : 1; }

bool can_access(const struct device *d, const struct device *owner) {
	return d->root == owner->root || (d->chip->discrete && owner->chip->discrete);
}

bool is_lost(const struct device *d) {
	if (d)
		return d->root->lost;
	for (uint32_t i = 0; i < config.nroots; i++)
		if (!config.roots[i]->lost)
			return false;
	return true;
}

static struct device *device_new(struct device *root, const struct chip *chip) {
	struct device *d = object_new(DEVICE, sizeof *d, NULL, NULL);
	d->o.device = d;
	d->root = root ? root : d;
	d->index = config.nroots;
	d->chip = chip;
	return d;
}

static bool add_devices(const char *text) {
	while (*text) {
		size_t n = strcspn(text, ",");
		const struct chip *chip = chip_named(text, n);
		if (!chip || config.nroots == MAX_ROOTS)
			return false;
		struct device *d = device_new(NULL, chip);
		for (; d->nsubs < chip->tiles; d->nsubs++) {
			d->subs[d->nsubs] = device_new(d, chip);
			d->subs[d->nsubs]->sub_index = d->nsubs;
		}
		config.roots[config.nroots++] = d;
		text += n + (text[n] == ',');
	}
	return true;
}

static void bad_setting(const char *name) {
	fprintf(stderr, "hoist-test-driver: cannot use %s=%s\n", name, getenv(name));
	config.valid = false;
}

static void read_fault(void) {
	static const char *const names[FAULTS] = {"", "corrupt-copy", "hang", "crash"};
	const char *text = getenv("ZETEST_FAULT");
	for (config.fault = NO_FAULT; text && strcmp(text, names[config.fault]);)
		if (++config.fault == FAULTS) {
			bad_setting("ZETEST_FAULT");
			return;
		}
}

static void read_release(void) {
	const char *text = getenv("ZETEST_RELEASE");
	if (!text || !*text)
		return;
	const struct release *release = release_named(text);
	if (!release) {
		bad_setting("ZETEST_RELEASE");
		return;
	}
	config.is_release = true;
	config.api = API(release->features);
	config.reported_api = API(release->reported);
	config.build = release->build;
}

static void read_environment(void) {
	const char *text;
	unsigned minor = NEWEST_MINOR;
	size_t mib = 8192;
	char extra;
	started = now_ns();
	config.valid = true;
	config.driver = object_new(DRIVER, sizeof *config.driver, NULL, NULL);
	if ((text = getenv("ZETEST_API")) && *text &&
		(sscanf(text, "1.%u%c", &minor, &extra) != 1 || minor < 2 || minor > NEWEST_MINOR))
		bad_setting("ZETEST_API");
	if ((text = getenv("ZETEST_MEMORY_MIB")) && *text && sscanf(text, "%zu%c", &mib, &extra) != 1)
		bad_setting("ZETEST_MEMORY_MIB");
	text = getenv("ZETEST_DEVICES");
	if (!add_devices(text ? text : "discrete,integrated"))
		bad_setting("ZETEST_DEVICES");
	read_fault();
	config.api = config.reported_api = API(minor);
	config.build = BUILD_OF_NO_RELEASE;
	if (!(text = getenv("ZETEST_API")) || !*text)
		read_release();
	config.memory = mib * MIB;
	config.discard = (text = getenv("ZETEST_DISCARD")) && !strcmp(text, "1");
	config.quiet_loss = (text = getenv("ZETEST_QUIET_LOSS")) && !strcmp(text, "1");
	config.mutable_lists = config.api >= API(9) && config.build >= BUILD_MUTABLE_LISTS &&
	                       !((text = getenv("ZETEST_MUTABLE")) && !strcmp(text, "0"));
}

void configure(void) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, read_environment);
}

// enumerate settles *count and returns how many elements to fill.
static uint32_t enumerate(uint32_t *count, const void *out, uint32_t available) {
	bool asks = !*count;
	if (asks || *count > available)
		*count = available;
	return asks || !out ? 0 : *count;
}

static ze_result_t check_usable(void) {
	return config.valid && config.nroots ? OK : ERR(UNINITIALIZED);
}

static ze_result_t list_drivers(uint32_t *count, ze_driver_handle_t *drivers) {
	NOT_NULL(count);
	TRY(check_usable());
	if (enumerate(count, drivers, 1))
		drivers[0] = config.driver->handle;
	return OK;
}

ze_result_t zeInit(ze_init_flags_t flags) {
	ENTER(NAMED_ONLY, NULL);
	migration_init();
	return !flags || flags & ZE_INIT_FLAG_GPU_ONLY ? check_usable() : ERR(UNINITIALIZED);
}

ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers, struct word_desc *desc) {
	ENTER(NAMED_ONLY, NULL);
	TRY(check_struct(desc, STYPE_INIT_DRIVERS, 0, NULL));
	REQUIRE(desc->value, INVALID_ENUMERATION, "no driver type is asked for");
	migration_init();
	return desc->value & INIT_DRIVERS_GPU ? list_drivers(count, drivers) : ERR(UNINITIALIZED);
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
	ENTER(NAMED_ONLY, NULL);
	return list_drivers(count, drivers);
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t h, ze_api_version_t *version) {
	ENTER(NAMED_ONLY, h);
	GET(object, driver, h, DRIVER);
	NOT_NULL(version);
	*version = config.reported_api;
	return OK;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t h, ze_driver_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(object, driver, h, DRIVER);
	// The loader chains its own probes to this one, so the chain is not judged.
	NOT_NULL(p);
	REQUIRE(p->stype == STYPE(DRIVER_PROPERTIES), INVALID_ARGUMENT, "stype is %#x", p->stype);
	memcpy(p->uuid.id, "hoist-testdriver", sizeof p->uuid.id);
	// Intel's releases are all 1.3.build, whatever their API.
	uint32_t minor = config.is_release ? 3 : ZE_MINOR_VERSION(config.api);
	p->driverVersion = 1 << 24 | minor << 16 | config.build;
	return OK;
}

ze_result_t zeDriverGetExtensionProperties(
	ze_driver_handle_t h, uint32_t *count, ze_driver_extension_properties_t *p) {
	static const char mutable_lists[] = "ZE_experimental_mutable_command_list";
	static const struct {
		uint32_t since;
		const char *name;
	} extensions[] = {
		{API(1), "ZE_experimental_relaxed_allocation_limits"},
		{API(3), "ZE_extension_eu_count"},
		{API(5), "ZE_extension_device_ip_version"},
		{API(8), "ZE_experimental_event_pool_counter_based"},
		{API(9), "ZE_experimental_immediate_command_list_append"},
		{API(9), mutable_lists},
		{API(14), "ZE_extension_external_memmap_sysmem"},
	};
	ENTER(NAMED_ONLY, h);
	GET(object, driver, h, DRIVER);
	NOT_NULL(count);
	const char *names[COUNT(extensions)];
	uint32_t available = 0;
	for (size_t i = 0; i < COUNT(extensions); i++) {
		bool turned_off = extensions[i].name == mutable_lists && !config.mutable_lists;
		if (extensions[i].since <= config.api && !turned_off)
			names[available++] = extensions[i].name;
	}
	for (uint32_t i = 0, n = enumerate(count, p, available); i < n; i++) {
		snprintf(p[i].name, sizeof p[i].name, "%s", names[i]);
		p[i].version = API(0);
	}
	return OK;
}

ze_result_t zeDeviceGet(ze_driver_handle_t h, uint32_t *count, ze_device_handle_t *devices) {
	ENTER(NAMED_ONLY, h);
	GET(object, driver, h, DRIVER);
	NOT_NULL(count);
	for (uint32_t i = 0, n = enumerate(count, devices, config.nroots); i < n; i++)
		devices[i] = config.roots[i]->o.handle;
	return OK;
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t h, uint32_t *count, ze_device_handle_t *subs) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	NOT_NULL(count);
	for (uint32_t i = 0, n = enumerate(count, subs, d->nsubs); i < n; i++)
		subs[i] = d->subs[i]->o.handle;
	return OK;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t h, ze_device_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	bool hertz = p && p->stype == STYPE(DEVICE_PROPERTIES_1_2), sub = d != d->root;
	NOT_NULL(p);
	REQUIRE(hertz || p->stype == STYPE(DEVICE_PROPERTIES), INVALID_ARGUMENT, "stype is %#x, not %#x",
		p->stype, STYPE(DEVICE_PROPERTIES));
	const struct chip *chip = d->chip;
	uint32_t tiles = d->nsubs ? d->nsubs : 1;
	// An older driver skips an extension that it does not know.
	for (struct word_desc *next = p->pNext; next; next = (struct word_desc *)next->pNext)
		switch (next->stype) {
		case STYPE(EU_COUNT_EXT):
			if (config.api >= API(3))
				next->value = tiles * chip->cores * EUS_PER_CORE;
			break;
		case STYPE_IP_VERSION:
			if (config.api >= API(5))
				next->value = chip->ip;
			break;
		case STYPE_MUTABLE_PROPERTIES:
			if (config.mutable_lists)
				*(struct mutable_properties *)next = (struct mutable_properties){
					next->stype, (void *)next->pNext, 0, chip->mutable_lists ? MUTATIONS : 0};
			break;
		default:
			return violation(ERR(INVALID_ARGUMENT), "stype %#x cannot be chained to %#x",
				next->stype, p->stype);
		}
	*p = (ze_device_properties_t){
		.stype = p->stype,
		.pNext = p->pNext,
		.type = ZE_DEVICE_TYPE_GPU,
		.vendorId = 0x8086,
		.deviceId = chip->device_id,
		.flags = (chip->discrete ? 0 : ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) |
	             (sub ? ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE : 0),
		.subdeviceId = d->sub_index,
		.coreClockRate = 1000,
		.maxMemAllocSize = MAX_ALLOCATION,
		.maxHardwareContexts = 65536,
		.numThreadsPerEU = 8,
		.physicalEUSimdWidth = 8,
		.numEUsPerSubslice = EUS_PER_CORE,
		.numSubslicesPerSlice = chip->cores_per_slice,
		.numSlices = tiles * chip->slices,
		.timerResolution = hertz ? 1000000000 / TICK_NS : TICK_NS,
		.timestampValidBits = GLOBAL_TIMER_BITS,
		.kernelTimestampValidBits = KERNEL_TIMER_BITS,
		.uuid = {{0x86, 0x80, chip->discrete, d->index, [15] = sub ? d->sub_index + 1 : 0}},
	};
	snprintf(p->name, sizeof p->name, "Hoist test device (%s)", chip->name);
	return OK;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t h, ze_device_compute_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	CHECK_STRUCT(p, DEVICE_COMPUTE_PROPERTIES);
	*p = (ze_device_compute_properties_t){
		.stype = p->stype,
		.maxTotalGroupSize = d->chip->max_group,
		.maxGroupSizeX = d->chip->max_group,
		.maxGroupSizeY = d->chip->max_group,
		.maxGroupSizeZ = d->chip->max_group,
		.maxGroupCountX = UINT32_MAX,
		.maxGroupCountY = UINT32_MAX,
		.maxGroupCountZ = UINT32_MAX,
		.maxSharedLocalMemory = MAX_LOCAL_MEMORY,
		.numSubGroupSizes = 3,
		.subGroupSizes = {8, 16, 32},
	};
	return OK;
}

ze_result_t zeDeviceGetMemoryAccessProperties(
	ze_device_handle_t h, ze_device_memory_access_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	CHECK_STRUCT(p, DEVICE_MEMORY_ACCESS_PROPERTIES);
	uint32_t all = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
	*p = (ze_device_memory_access_properties_t){
		.stype = p->stype,
		.hostAllocCapabilities = d->chip->no_host_atomics ? ZE_MEMORY_ACCESS_CAP_FLAG_RW : all,
		.deviceAllocCapabilities = all,
		.sharedSingleDeviceAllocCapabilities = all,
	};
	return OK;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t h, ze_device_module_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	CHECK_STRUCT(p, DEVICE_MODULE_PROPERTIES);
	uint32_t fp = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
	              ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA;
	*p = (ze_device_module_properties_t){
		.stype = p->stype,
		.spirvVersionSupported = spirv_version(),
		.flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
	             (d->chip->fp64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0),
		.fp16flags = fp,
		.fp32flags = fp,
		.fp64flags = d->chip->fp64 ? fp : 0,
		.maxArgumentsSize = 2048,
		.printfBufferSize = MIB,
	};
	return OK;
}

ze_result_t zeDeviceGetMemoryProperties(
	ze_device_handle_t h, uint32_t *count, ze_device_memory_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	NOT_NULL(count);
	if (!enumerate(count, p, 1))
		return OK;
	CHECK_STRUCT(p, DEVICE_MEMORY_PROPERTIES);
	*p = (ze_device_memory_properties_t){
		.stype = p->stype,
		.maxClockRate = 1000,
		.maxBusWidth = 64,
		.totalSize = d == d->root ? config.memory : config.memory / d->chip->tiles,
	};
	strcpy(p->name, d->chip->discrete ? "HBM" : "DDR");
	return OK;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(
	ze_device_handle_t h, uint32_t *count, ze_command_queue_group_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	NOT_NULL(count);
	for (uint32_t i = 0, n = enumerate(count, p, engine_count(d)); i < n; i++) {
		CHECK_STRUCT(&p[i], COMMAND_QUEUE_GROUP_PROPERTIES);
		p[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
		if (i == 0)
			p[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
			              ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
		p[i].maxMemoryFillPatternSize = i == 0 ? MAX_FILL_PATTERN : d->chip->copy_pattern;
		p[i].numQueues = 1;
	}
	return OK;
}

ze_result_t zeDeviceGetStatus(ze_device_handle_t h) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	ALIVE(d);
	return OK;
}

ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t h, ze_device_handle_t hpeer, ze_bool_t *can) {
	ENTER(NAMED_ONLY, h);
	GET(device, d, h, DEVICE);
	GET(device, peer, hpeer, DEVICE);
	NOT_NULL(can);
	*can = can_access(d, peer);
	return OK;
}

ze_result_t zeDeviceGetGlobalTimestamps(ze_device_handle_t h, uint64_t *host, uint64_t *device) {
	ENTER(FALLIBLE, h);
	GET(device, d, h, DEVICE);
	NOT_NULL(host);
	NOT_NULL(device);
	ALIVE(d);
	*host = now_ns();
	*device = ticks(*host, GLOBAL_TIMER_BITS);
	return OK;
}

ze_result_t zeContextCreate(
	ze_driver_handle_t h, const ze_context_desc_t *desc, ze_context_handle_t *out) {
	ENTER(FALLIBLE, h);
	GET(object, driver, h, DRIVER);
	CHECK_STRUCT(desc, CONTEXT_DESC);
	NOT_NULL(out);
	struct object *context = object_new(CONTEXT, sizeof *context, NULL, NULL);
	*out = context->handle;
	return OK;
}

ze_result_t zeContextDestroy(ze_context_handle_t h) {
	ENTER(NAMED_ONLY, h);
	GET(object, context, h, CONTEXT);
	TRY(check_unused(context));
	object_free(context);
	return OK;
}
