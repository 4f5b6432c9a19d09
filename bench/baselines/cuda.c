// The cases in C, on the CUDA driver. Usage: cuda kernels.ptx
#include <cuda.h>

struct stream {
    CUstream handle;
};

#include "cases.h"
#include "urgent.h"

static CUdevice device;
static CUcontext context;
static CUfunction functions[KERNELS];

static void enter_thread(void) { CHECK(cuCtxSetCurrent(context)); }
static void open_stream(struct stream *s) { CHECK(cuStreamCreate(&s->handle, CU_STREAM_NON_BLOCKING)); }
static void close_stream(struct stream *s) { CHECK(cuStreamDestroy(s->handle)); }
static void wait_for(struct stream *s) { CHECK(cuStreamSynchronize(s->handle)); }

static inline void launch(struct stream *s, enum kernel k, uint32_t groups, struct arguments a) {
    void *values[] = {&a.data, &a.words[0], &a.words[1], &a.words[2]};
    CHECK(cuLaunchKernel(functions[k], groups, 1, 1, group_size_of(k), 1, 1, 0, s->handle, values, NULL));
}

static void copy_up(struct stream *s, void *to, const void *from, size_t size) {
    CHECK(cuMemcpyHtoDAsync((CUdeviceptr)to, from, size, s->handle));
}

static void copy_down(struct stream *s, void *to, const void *from, size_t size) {
    CHECK(cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, s->handle));
}

static void *device_memory(size_t size) {
    CUdeviceptr p;
    CHECK(cuMemAlloc(&p, size));
    return (void *)p;
}

static void *pinned_memory(size_t size) {
    void *p;
    CHECK(cuMemAllocHost(&p, size));
    return p;
}

static void free_device(void *p) { CHECK(cuMemFree((CUdeviceptr)p)); }
static void free_pinned(void *p) { CHECK(cuMemFreeHost(p)); }

static int64_t with_events(long n, size_t unused) {
    CUevent event;
    CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        tick(lanes, 1);
        CHECK(cuEventRecord(event, lanes->stream.handle));
    }
    CHECK(cuEventSynchronize(event));
    int64_t took = now() - start;
    CHECK(cuEventDestroy(event));
    return took;
}

static int64_t replay(long n, size_t launches) {
    static CUgraphExec exec;
    CUstream stream = lanes->stream.handle;
    if (!exec) {
        CUgraph graph;
        CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        for (size_t i = 0; i < launches; i++)
            tick(lanes, 1);
        lanes->want -= (uint32_t)launches;
        CHECK(cuStreamEndCapture(stream, &graph));
        CHECK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    }
    int64_t start = now();
    for (long i = 0; i < n; i += (long)launches)
        CHECK(cuGraphLaunch(exec, stream));
    CHECK(cuStreamSynchronize(stream));
    lanes->want += (uint32_t)n;
    return now() - start;
}

static int64_t allocate_from_pool(long n, size_t size) {
    // The pool keeps its memory between samples, as Hoist's does.
    CUmemoryPool pool;
    CHECK(cuDeviceGetDefaultMemPool(&pool, device));
    CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        CUdeviceptr p;
        CHECK(cuMemAllocAsync(&p, size, lanes->stream.handle));
        CHECK(cuMemFreeAsync(p, lanes->stream.handle));
    }
    int64_t took = now() - start;
    wait_for(&lanes->stream);
    return took;
}

static void open_urgent_stream(struct stream *s) {
    int least, greatest;
    CHECK(cuCtxGetStreamPriorityRange(&least, &greatest));
    CHECK(cuStreamCreateWithPriority(&s->handle, CU_STREAM_NON_BLOCKING, greatest));
}

static uint32_t compute_units(void) {
    int count;
    CHECK(cuDeviceGetAttribute(&count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
    return (uint32_t)count;
}

static CUevent flood_events[FLOOD_DEPTH];

// The flood's thread sleeps while it waits, so that it keeps out of the urgent thread's way.
static void open_flood_events(void) {
    for (int i = 0; i < FLOOD_DEPTH; i++)
        CHECK(cuEventCreate(&flood_events[i], CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC));
}

static void close_flood_events(void) {
    for (int i = 0; i < FLOOD_DEPTH; i++)
        CHECK(cuEventDestroy(flood_events[i]));
}

static void record_flood_event(struct stream *s, int i) { CHECK(cuEventRecord(flood_events[i], s->handle)); }
static void wait_for_flood_event(int i) { CHECK(cuEventSynchronize(flood_events[i])); }

int main(int argc, char **argv) {
    CUmodule module;
    size_t size;
    CHECK(argc != 2);
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, selected_device().index));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    enter_thread();
    CHECK(cuModuleLoadData(&module, read_file(argv[1], &size)));
    for (int k = 0; k < KERNELS; k++)
        CHECK(cuModuleGetFunction(&functions[k], module, kernel_names[k]));
    serve_cases((struct benchmark[]){
        {"event", with_events},
        {"graph", replay},
        {"alloc", allocate_from_pool},
        {"job-urgent", urgent_launches},
        {0},
    });
    close_urgent();
    return 0;
}
