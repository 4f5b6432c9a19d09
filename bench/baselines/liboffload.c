// The cases in C, on the liboffload of LLVM 22. Usage: liboffload IMAGE
// The image is a cubin for CUDA, and SPIR-V for Level Zero. The library has no graphs.
#include <stdbool.h>

#include <offload/OffloadAPI.h>

struct stream {
    ol_queue_handle_t queue;
};

#include "cases.h"

static ol_device_handle_t device, host;
static ol_symbol_handle_t symbols[KERNELS];

#define OL(call) do { ol_result_t failure = (call); if (failure) die(failure->Details ? failure->Details : #call, failure->Code); } while (0)

static void enter_thread(void) {}
static void open_stream(struct stream *s) { OL(olCreateQueue(device, &s->queue)); }
static void close_stream(struct stream *s) { OL(olDestroyQueue(s->queue)); }
static void wait_for(struct stream *s) { OL(olSyncQueue(s->queue)); }

static inline void launch(struct stream *s, enum kernel k, uint32_t groups, struct arguments a) {
    ol_kernel_launch_size_args_t grid = {.Dimensions = 1, .NumGroups = {groups, 1, 1}, .GroupSize = {group_size_of(k), 1, 1}};
    // The size goes to the driver as that of the parameters, so it leaves out the struct's padding.
    OL(olLaunchKernel(s->queue, device, symbols[k], &a, sizeof a.data + 4 * words_of(k), &grid));
}

static void copy_up(struct stream *s, void *to, const void *from, size_t size) {
    OL(olMemcpy(s->queue, to, device, from, host, size));
}

static void copy_down(struct stream *s, void *to, const void *from, size_t size) {
    OL(olMemcpy(s->queue, to, host, from, device, size));
}

static void *memory(ol_alloc_type_t type, size_t size) {
    void *p;
    OL(olMemAlloc(device, type, size, &p));
    return p;
}

static void *device_memory(size_t size) { return memory(OL_ALLOC_TYPE_DEVICE, size); }
static void *pinned_memory(size_t size) { return memory(OL_ALLOC_TYPE_HOST, size); }
static void free_device(void *p) { OL(olMemFree(p)); }
static void free_pinned(void *p) { OL(olMemFree(p)); }

// An event is recorded by creating it, so none can be used twice.
static int64_t with_events(long n, size_t unused) {
    int64_t start = now();
    for (long i = 1; i <= n; i++) {
        ol_event_handle_t event;
        tick(lanes, 1);
        OL(olCreateEvent(lanes->stream.queue, &event));
        if (i == n)
            OL(olSyncEvent(event));
        OL(olDestroyEvent(event));
    }
    int64_t took = now() - start;
    wait_for(&lanes->stream);
    return took;
}

static bool consider(ol_device_handle_t candidate, void *selection) {
    struct selection *want = selection;
    ol_platform_handle_t platform;
    ol_platform_backend_t backend;
    OL(olGetDeviceInfo(candidate, OL_DEVICE_INFO_PLATFORM, sizeof platform, &platform));
    OL(olGetPlatformInfo(platform, OL_PLATFORM_INFO_BACKEND, sizeof backend, &backend));
    bool intel = !strcmp(want->backend, "levelzero");
    if (backend == OL_PLATFORM_BACKEND_HOST && !host)
        host = candidate;
    else if (backend == (intel ? OL_PLATFORM_BACKEND_LEVEL_ZERO : OL_PLATFORM_BACKEND_CUDA) && want->index-- == 0)
        device = candidate;
    return true;
}

int main(int argc, char **argv) {
    struct selection want = selected_device();
    ol_program_handle_t program;
    size_t size;
    CHECK(argc != 2);
    OL(olInit());
    OL(olIterateDevices(consider, &want));
    if (!device || !host || want.part >= 0)
        die("liboffload does not list this device", 0);
    char *image = read_file(argv[1], &size);
    OL(olCreateProgram(device, image, size, &program));
    for (int k = 0; k < KERNELS; k++)
        OL(olGetSymbol(program, kernel_names[k], OL_SYMBOL_KIND_KERNEL, &symbols[k]));
    serve_cases((struct benchmark[]){{"event", with_events}, {0}});
    OL(olDestroyProgram(program));
    OL(olShutDown());
    return 0;
}
