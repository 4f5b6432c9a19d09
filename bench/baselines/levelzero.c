// The cases in C, on Level Zero. Usage: levelzero kernels.spv
// It builds with headers as old as 1.4, and finds the newer calls at run time.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <stdbool.h>

// A kernel handle, which holds arguments, and those of its last launch.
struct instance {
    ze_kernel_handle_t handle;
    bool set; // the handle holds them
    void *data;
    uint32_t words[3];
};

// An immediate command list. It has kernel handles of its own, so that threads share none.
struct stream {
    ze_command_list_handle_t list;
    struct instance kernels[4];
    bool needs_barrier;
    ze_event_handle_t done; // if the driver cannot wait for a list
};

#define SERIAL_JOBS staged_jobs
#include "cases.h"
#include "urgent.h"

enum {
    QUEUE_IN_ORDER = 2,
    LIST_IN_ORDER = 8,
    COUNTER_POOL_DESC = 0x20014,
    COUNTER_IMMEDIATE = 1,
    RING = 1024,
    COPY_ENGINE_FROM = 1 << 20,
};

struct group_size {
    uint32_t x, y, z;
};

// Each is null unless both the loader and the driver have it.
static ze_result_t (*synchronize_list)(ze_command_list_handle_t, uint64_t);
static ze_result_t (*append_lists)(ze_command_list_handle_t, uint32_t, ze_command_list_handle_t *,
                                   ze_event_handle_t, uint32_t, ze_event_handle_t *);
static ze_result_t (*launch_with_arguments)(ze_command_list_handle_t, ze_kernel_handle_t, ze_group_count_t, struct group_size,
                                            void **, const void *, ze_event_handle_t, uint32_t, ze_event_handle_t *);
static bool in_order, counter_events;

static ze_driver_handle_t driver;
static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_module_handle_t module;
static ze_event_pool_handle_t wait_pool;
static uint32_t compute_group;
static struct stream copier; // on a copy engine, if there is one

static ze_event_pool_handle_t new_pool(uint32_t count, const void *extension) {
    ze_event_pool_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, extension, ZE_EVENT_POOL_FLAG_HOST_VISIBLE, count};
    ze_event_pool_handle_t pool;
    CHECK(zeEventPoolCreate(context, &desc, 1, &device, &pool));
    return pool;
}

static ze_event_handle_t new_event(ze_event_pool_handle_t pool, uint32_t index) {
    ze_event_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, index, ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_DEVICE};
    ze_event_handle_t event;
    CHECK(zeEventCreate(pool, &desc, &event));
    return event;
}

static void open_on(struct stream *s, uint32_t group, ze_command_queue_priority_t priority) {
    static uint32_t opened;
    ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = group, .priority = priority,
                                    .flags = in_order ? QUEUE_IN_ORDER : 0, .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    CHECK(zeCommandListCreateImmediate(context, device, &desc, &s->list));
    if (!synchronize_list)
        s->done = new_event(wait_pool, opened++);
    for (int k = 0; k < KERNELS; k++) {
        ze_kernel_desc_t kernel = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = kernel_names[k]};
        CHECK(zeKernelCreate(module, &kernel, &s->kernels[k].handle));
    }
}

static void open_stream(struct stream *s) { open_on(s, compute_group, ZE_COMMAND_QUEUE_PRIORITY_NORMAL); }
static void open_urgent_stream(struct stream *s) { open_on(s, compute_group, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH); }
static void enter_thread(void) {}

static void close_stream(struct stream *s) {
    CHECK(zeCommandListDestroy(s->list));
    if (s->done)
        CHECK(zeEventDestroy(s->done));
    for (int k = 0; k < KERNELS; k++)
        CHECK(zeKernelDestroy(s->kernels[k].handle));
}

static inline void barrier(struct stream *s, ze_event_handle_t signal) {
    CHECK(zeCommandListAppendBarrier(s->list, signal, 0, NULL));
    s->needs_barrier = false;
}

// Returns the list, ready for a command that follows the earlier ones.
static inline ze_command_list_handle_t next_in(struct stream *s) {
    if (s->needs_barrier)
        barrier(s, NULL);
    s->needs_barrier = !in_order;
    return s->list;
}

static void wait_for(struct stream *s) {
    if (synchronize_list) {
        CHECK(synchronize_list(s->list, UINT64_MAX));
        return;
    }
    barrier(s, s->done);
    CHECK(zeEventHostSynchronize(s->done, UINT64_MAX));
    CHECK(zeEventHostReset(s->done));
}

static inline void remember(struct instance *in, const struct arguments *a, bool set) {
    in->set = set;
    in->data = a->data;
    memcpy(in->words, a->words, sizeof in->words);
}

// Sets only what the handle does not hold yet.
static inline void set_arguments(struct instance *in, enum kernel k, const struct arguments *a) {
    if (!in->set)
        CHECK(zeKernelSetGroupSize(in->handle, group_size_of(k), 1, 1));
    if (!in->set || in->data != a->data)
        CHECK(zeKernelSetArgumentValue(in->handle, 0, sizeof a->data, &a->data));
    for (uint32_t i = 0; i < words_of(k); i++)
        if (!in->set || in->words[i] != a->words[i])
            CHECK(zeKernelSetArgumentValue(in->handle, i + 1, 4, &a->words[i]));
    remember(in, a, true);
}

// A launch is one call if its arguments are the last one's, or if the driver takes them with it.
static inline void launch_and_signal(struct stream *s, enum kernel k, uint32_t groups, struct arguments a, ze_event_handle_t signal) {
    struct instance *in = &s->kernels[k];
    ze_group_count_t count = {groups, 1, 1};
    if (launch_with_arguments && (in->data != a.data || memcmp(in->words, a.words, sizeof a.words))) {
        void *values[] = {&a.data, &a.words[0], &a.words[1], &a.words[2]};
        CHECK(launch_with_arguments(next_in(s), in->handle, count, (struct group_size){group_size_of(k), 1, 1}, values, NULL, signal, 0, NULL));
        remember(in, &a, false);
        return;
    }
    set_arguments(in, k, &a);
    CHECK(zeCommandListAppendLaunchKernel(next_in(s), in->handle, &count, signal, 0, NULL));
}

static inline void launch(struct stream *s, enum kernel k, uint32_t groups, struct arguments a) {
    launch_and_signal(s, k, groups, a, NULL);
}

static void copy_up(struct stream *s, void *to, const void *from, size_t size) {
    CHECK(zeCommandListAppendMemoryCopy(next_in(s), to, from, size, NULL, 0, NULL));
}

static void copy_down(struct stream *s, void *to, const void *from, size_t size) { copy_up(s, to, from, size); }

static void *device_memory(size_t size) {
    void *p;
    CHECK(zeMemAllocDevice(context, &(ze_device_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC}, size, 0, device, &p));
    return p;
}

static void *pinned_memory(size_t size) {
    void *p;
    CHECK(zeMemAllocHost(context, &(ze_host_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC}, size, 0, &p));
    return p;
}

static void free_pinned(void *p) { CHECK(zeMemFree(context, p)); }

static void free_device(void *p) {
    // A handle remembers the allocation behind a pointer, and the address may come back.
    for (struct lane *l = lanes; l < lanes + LANES; l++)
        l->stream.kernels[OFFSET].set = false;
    CHECK(zeMemFree(context, p));
}

// A counter-based event can be signalled again at once. Others take turns, and are reset after a wait.
static int64_t with_events(long n, size_t unused) {
    struct { uint32_t stype; const void *next; uint32_t flags; } counter = {COUNTER_POOL_DESC, NULL, COUNTER_IMMEDIATE};
    uint32_t count = counter_events ? 1 : RING, used = 0;
    ze_event_pool_handle_t pool = new_pool(count, counter_events ? &counter : NULL);
    ze_event_handle_t events[RING];
    for (uint32_t i = 0; i < count; i++)
        events[i] = new_event(pool, i);
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        if (used == count) {
            used = 0;
            if (!counter_events) {
                wait_for(&lanes->stream);
                for (uint32_t j = 0; j < count; j++)
                    CHECK(zeEventHostReset(events[j]));
            }
        }
        launch_and_signal(&lanes->stream, TICK, 1, (struct arguments){lanes->count, {1, 0}}, events[used++]);
    }
    CHECK(zeEventHostSynchronize(events[used - 1], UINT64_MAX));
    int64_t took = now() - start;
    lanes->want += (uint32_t)n;
    wait_for(&lanes->stream);
    for (uint32_t i = 0; i < count; i++)
        CHECK(zeEventDestroy(events[i]));
    CHECK(zeEventPoolDestroy(pool));
    return took;
}

static int64_t replay(long n, size_t launches) {
    ze_command_list_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, NULL, compute_group, LIST_IN_ORDER};
    ze_command_list_handle_t graph;
    struct instance *in = &lanes->stream.kernels[TICK];
    CHECK(zeCommandListCreate(context, device, &desc, &graph));
    set_arguments(in, TICK, &(struct arguments){lanes->count, {1, 0}});
    for (size_t i = 0; i < launches; i++)
        CHECK(zeCommandListAppendLaunchKernel(graph, in->handle, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    CHECK(zeCommandListClose(graph));
    // A list's first run is slower than the rest.
    CHECK(append_lists(lanes->stream.list, 1, &graph, NULL, 0, NULL));
    wait_for(&lanes->stream);
    int64_t start = now();
    for (long i = 0; i < n; i += (long)launches)
        CHECK(append_lists(lanes->stream.list, 1, &graph, NULL, 0, NULL));
    wait_for(&lanes->stream);
    int64_t took = now() - start;
    lanes->want += (uint32_t)(n + (long)launches);
    CHECK(zeCommandListDestroy(graph));
    return took;
}

static struct stream *for_copies(size_t size) { return copier.list && size >= COPY_ENGINE_FROM ? &copier : &lanes->stream; }
static int64_t engine_upload(long n, size_t size) { return transfer(for_copies(size), n, size, true); }
static int64_t engine_download(long n, size_t size) { return transfer(for_copies(size), n, size, false); }

// Pageable memory goes through a pinned buffer, so that the driver need not pin it for each copy.
static int64_t staged_jobs(long n, size_t size) {
    uint32_t *in = pageable(size), *out = pageable(size);
    void *data = device_memory(size), *staging = pinned_memory(size);
    memset(staging, 0, size);
    int64_t start = now();
    for (long i = 1; i <= n; i++) {
        memcpy(staging, in, size);
        job(&lanes->stream, data, staging, staging, size, (uint32_t)i);
        wait_for(&lanes->stream);
        memcpy(out, staging, size);
    }
    int64_t took = now() - start;
    verify(out[size / 4 - 1], in[0] + (uint32_t)n);
    free_pinned(staging);
    free_device(data);
    free(in);
    free(out);
    return took;
}

static uint32_t compute_units(void) {
    ze_device_properties_t p = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &p));
    uint32_t count = p.numSlices * p.numSubslicesPerSlice;
    return count ? count : 1;
}

static ze_event_pool_handle_t flood_pool;
static ze_event_handle_t flood_events[FLOOD_DEPTH];

static void open_flood_events(void) {
    flood_pool = new_pool(FLOOD_DEPTH, NULL);
    for (uint32_t i = 0; i < FLOOD_DEPTH; i++)
        flood_events[i] = new_event(flood_pool, i);
}

static void close_flood_events(void) {
    for (int i = 0; i < FLOOD_DEPTH; i++)
        CHECK(zeEventDestroy(flood_events[i]));
    CHECK(zeEventPoolDestroy(flood_pool));
}

static void record_flood_event(struct stream *s, int i) { barrier(s, flood_events[i]); }

static void wait_for_flood_event(int i) {
    CHECK(zeEventHostSynchronize(flood_events[i], UINT64_MAX));
    CHECK(zeEventHostReset(flood_events[i]));
}

// Hoist numbers the discrete GPUs of all drivers first, and then the integrated ones.
static void find_device(struct selection want) {
    enum { MOST = 64 };
    ze_driver_handle_t drivers[MOST];
    ze_device_handle_t found[MOST];
    uint32_t driver_count = 0, count;
    CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    CHECK(zeDriverGet(&driver_count, NULL) || driver_count > MOST || zeDriverGet(&driver_count, drivers));
    for (int integrated = 0; integrated < 2; integrated++) {
        for (uint32_t i = 0; i < driver_count; i++) {
            count = 0;
            CHECK(zeDeviceGet(drivers[i], &count, NULL) || count > MOST || zeDeviceGet(drivers[i], &count, found));
            for (uint32_t j = 0; j < count; j++) {
                ze_device_properties_t p = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
                CHECK(zeDeviceGetProperties(found[j], &p));
                if (!!(p.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) == integrated && want.index-- == 0) {
                    driver = drivers[i];
                    device = found[j];
                }
            }
        }
    }
    if (device && want.part >= 0) {
        count = 0;
        CHECK(zeDeviceGetSubDevices(device, &count, NULL) || count > MOST || zeDeviceGetSubDevices(device, &count, found));
        device = (uint32_t)want.part < count ? found[want.part] : NULL;
    }
    if (!device)
        die("Level Zero does not list this device", 0);
}

static bool has_extension(const char *name) {
    uint32_t count = 0;
    CHECK(zeDriverGetExtensionProperties(driver, &count, NULL));
    ze_driver_extension_properties_t list[count + 1];
    CHECK(zeDriverGetExtensionProperties(driver, &count, list));
    for (uint32_t i = 0; i < count; i++)
        if (!strcmp(list[i].name, name))
            return true;
    return false;
}

static void find_features(void) {
    ze_api_version_t api;
    CHECK(zeDriverGetApiVersion(driver, &api));
    in_order = api >= ZE_MAKE_VERSION(1, 7);
    counter_events = api >= ZE_MAKE_VERSION(1, 8) && has_extension("ZE_experimental_event_pool_counter_based");
    if (api >= ZE_MAKE_VERSION(1, 6))
        synchronize_list = dlsym(RTLD_DEFAULT, "zeCommandListHostSynchronize");
    if (api >= ZE_MAKE_VERSION(1, 9))
        append_lists = dlsym(RTLD_DEFAULT, "zeCommandListImmediateAppendCommandListsExp");
    if (api >= ZE_MAKE_VERSION(1, 14))
        launch_with_arguments = dlsym(RTLD_DEFAULT, "zeCommandListAppendLaunchKernelWithArguments");
}

// Returns the first group of engines that copies, and computes or does not; or -1.
static int find_group(bool computes) {
    uint32_t count = 0;
    CHECK(zeDeviceGetCommandQueueGroupProperties(device, &count, NULL));
    ze_command_queue_group_properties_t groups[count + 1];
    for (uint32_t i = 0; i < count; i++)
        groups[i] = (ze_command_queue_group_properties_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    CHECK(zeDeviceGetCommandQueueGroupProperties(device, &count, groups));
    for (uint32_t i = 0; i < count; i++)
        if (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY &&
            !!(groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == computes)
            return (int)i;
    return -1;
}

int main(int argc, char **argv) {
    CHECK(argc != 2);
    find_device(selected_device());
    find_features();
    CHECK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    ze_module_desc_t source = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_IL_SPIRV};
    source.pInputModule = (uint8_t *)read_file(argv[1], &source.inputSize);
    CHECK(zeModuleCreate(context, device, &source, &module, NULL));
    wait_pool = new_pool(LANES + 2, NULL); // the copier and the urgent stream take one each
    int compute = find_group(true), copy = find_group(false);
    CHECK(compute < 0);
    compute_group = (uint32_t)compute;
    if (copy >= 0)
        open_on(&copier, (uint32_t)copy, ZE_COMMAND_QUEUE_PRIORITY_NORMAL);

    serve_cases((struct benchmark[]){
        {"event", with_events},
        {"graph", append_lists ? replay : NULL},
        {"upload", engine_upload},
        {"download", engine_download},
        {"job-urgent", urgent_launches},
        {0},
    });

    close_urgent();
    if (copier.list)
        close_stream(&copier);
    CHECK(zeEventPoolDestroy(wait_pool));
    CHECK(zeModuleDestroy(module));
    CHECK(zeContextDestroy(context));
    return 0;
}
