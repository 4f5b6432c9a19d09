// The cases in C, on the CUDA driver. Usage: cuda kernels.ptx
#include <cuda.h>
#include <pthread.h>

#include "serve.h"

static CUcontext context;
static CUfunction tick, tick4, offset;

// A stream, and a word in which its kernels count.
static struct counted {
    _Alignas(64) CUstream stream;
    CUdeviceptr count;
    uint32_t want;
} lanes[16];

#define lane lanes[0]

static void launch_tick(struct counted *l, uint32_t step) {
    uint32_t item = 0;
    void *args[] = {&l->count, &step, &item};
    CHECK(cuLaunchKernel(tick, 1, 1, 1, 32, 1, 1, 0, l->stream, args, NULL));
    l->want += step;
}

static int64_t pipelined(long n, size_t unused) {
    int64_t start = now();
    for (long i = 0; i < n; i++)
        launch_tick(&lane, 1);
    CHECK(cuStreamSynchronize(lane.stream));
    return now() - start;
}

static int64_t changing(long n, size_t unused) {
    int64_t start = now();
    for (uint32_t i = 0; i < n; i++) {
        uint32_t b = i + 1, c = i + 2;
        void *args[] = {&lanes[i % 2].count, &i, &b, &c};
        CHECK(cuLaunchKernel(tick4, 1, 1, 1, 32, 1, 1, 0, lane.stream, args, NULL));
        lanes[i % 2].want += i + b + c;
    }
    CHECK(cuStreamSynchronize(lane.stream));
    return now() - start;
}

// What a batch is compared with: plain launches, each with other arguments.
static int64_t burst(long n, size_t unused) {
    int64_t start = now();
    for (long i = 0; i < n; i++)
        launch_tick(&lane, (uint32_t)i);
    CHECK(cuStreamSynchronize(lane.stream));
    return now() - start;
}

static int64_t submit(long n, size_t unused) {
    int64_t took = 0;
    for (; n > 0; n -= 10) {
        int64_t start = now();
        for (long i = 0; i < n && i < 10; i++)
            launch_tick(&lane, 1);
        took += now() - start;
        CHECK(cuStreamSynchronize(lane.stream));
    }
    return took;
}

static int64_t with_events(long n, size_t unused) {
    CUevent event;
    CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        launch_tick(&lane, 1);
        CHECK(cuEventRecord(event, lane.stream));
    }
    CHECK(cuEventSynchronize(event));
    int64_t took = now() - start;
    CHECK(cuEventDestroy(event));
    return took;
}

static long share;

static void *launch_share(void *own) {
    struct counted *l = own;
    CHECK(cuCtxSetCurrent(context));
    for (long i = 0; i < share; i++)
        launch_tick(l, 1);
    CHECK(cuStreamSynchronize(l->stream));
    return NULL;
}

static int64_t in_threads(long n, size_t count) {
    pthread_t threads[16];
    share = n / (long)count;
    int64_t start = now();
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, launch_share, &lanes[i]));
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL));
    return now() - start;
}

static int64_t replay(long n, size_t launches) {
    static CUgraphExec exec;
    if (!exec) {
        CUgraph graph;
        CHECK(cuStreamBeginCapture(lane.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        for (size_t i = 0; i < launches; i++)
            launch_tick(&lane, 1);
        lane.want -= (uint32_t)launches;
        CHECK(cuStreamEndCapture(lane.stream, &graph));
        CHECK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    }
    int64_t start = now();
    for (long i = 0; i < n; i += (long)launches)
        CHECK(cuGraphLaunch(exec, lane.stream));
    CHECK(cuStreamSynchronize(lane.stream));
    lane.want += (uint32_t)n;
    return now() - start;
}

static int64_t allocate(long n, size_t size) {
    // The pool keeps its memory between samples, as Hoist's does.
    CUmemoryPool pool;
    CHECK(cuDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        CUdeviceptr p;
        CHECK(cuMemAllocAsync(&p, size, lane.stream));
        CHECK(cuMemFreeAsync(p, lane.stream));
    }
    int64_t took = now() - start;
    CHECK(cuStreamSynchronize(lane.stream));
    return took;
}

// Copies are from and to pinned memory: the most that the link gives.
static int64_t copy(long n, size_t size, int up) {
    static size_t room;
    static void *host;
    static CUdeviceptr data;
    if (size > room) {
        CHECK(room && (cuMemFreeHost(host) || cuMemFree(data)));
        CHECK(cuMemAllocHost(&host, size));
        CHECK(cuMemAlloc(&data, size));
        memset(host, 1, room = size);
    }
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        CHECK(up ? cuMemcpyHtoDAsync(data, host, size, lane.stream) : cuMemcpyDtoHAsync(host, data, size, lane.stream));
        CHECK(cuStreamSynchronize(lane.stream));
    }
    return now() - start;
}

static int64_t upload(long n, size_t size) { return copy(n, size, 1); }
static int64_t download(long n, size_t size) { return copy(n, size, 0); }

static int64_t round_trip(long n, size_t unused) {
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        launch_tick(&lane, 1);
        CHECK(cuStreamSynchronize(lane.stream));
    }
    return now() - start;
}

// Go's slices are pageable, and so are these.
static uint32_t *pageable(size_t size) {
    uint32_t *p = malloc(size);
    CHECK(!p);
    return memset(p, 1, size);
}

static void launch_offset(CUstream stream, CUdeviceptr data, uint32_t by, size_t size) {
    uint32_t n = (uint32_t)(size / 4);
    void *args[] = {&data, &by, &n};
    CHECK(cuLaunchKernel(offset, (n + 255) / 256, 1, 1, 256, 1, 1, 0, stream, args, NULL));
}

// One job after another: upload from pageable memory, launch, download, wait.
static int64_t serial_jobs(long n, size_t size) {
    uint32_t *in = pageable(size), *out = pageable(size);
    CUdeviceptr data;
    CHECK(cuMemAlloc(&data, size));
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        CHECK(cuMemcpyHtoDAsync(data, in, size, lane.stream));
        launch_offset(lane.stream, data, (uint32_t)i, size);
        CHECK(cuMemcpyDtoHAsync(out, data, size, lane.stream));
        CHECK(cuStreamSynchronize(lane.stream));
    }
    int64_t took = now() - start;
    CHECK(out[size / 4 - 1] != in[0] + n - 1);
    CHECK(cuMemFree(data));
    free(in);
    free(out);
    return took;
}

// The tuned loop: jobs take turns on 8 streams, from and to pinned memory, with one wait at the end.
static int64_t tuned_jobs(long n, size_t size) {
    enum { STREAMS = 8 };
    CUstream streams[STREAMS];
    CUdeviceptr data;
    char *in, *out;
    CHECK(cuMemAlloc(&data, STREAMS * size));
    CHECK(cuMemAllocHost((void **)&in, 2 * STREAMS * size));
    memset(in, 0, 2 * STREAMS * size);
    out = in + STREAMS * size;
    for (int i = 0; i < STREAMS; i++)
        CHECK(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        CUstream stream = streams[i % STREAMS];
        size_t at = i % STREAMS * size;
        CHECK(cuMemcpyHtoDAsync(data + at, in + at, size, stream));
        launch_offset(stream, data + at, (uint32_t)i, size);
        CHECK(cuMemcpyDtoHAsync(out + at, data + at, size, stream));
    }
    CHECK(cuCtxSynchronize());
    int64_t took = now() - start;
    CHECK(*(uint32_t *)(out + (n - 1) % STREAMS * size) != n - 1);
    for (int i = 0; i < STREAMS; i++)
        CHECK(cuStreamDestroy(streams[i]));
    CHECK(cuMemFreeHost(in));
    CHECK(cuMemFree(data));
    return took;
}

int main(int argc, char **argv) {
    CUdevice device;
    CUmodule module;
    size_t size;
    CHECK(argc != 2);
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, read_file(argv[1], &size)));
    CHECK(cuModuleGetFunction(&tick, module, "tick"));
    CHECK(cuModuleGetFunction(&offset, module, "offset"));
    CHECK(cuModuleGetFunction(&tick4, module, "tick4"));
    for (struct counted *l = lanes; l < lanes + 16; l++) {
        CHECK(cuStreamCreate(&l->stream, CU_STREAM_NON_BLOCKING));
        CHECK(cuMemAlloc(&l->count, 4));
        CHECK(cuMemsetD32Async(l->count, 0, 1, l->stream));
    }
    CHECK(cuCtxSynchronize());

    serve((struct benchmark[]){
        {"launch", pipelined},
        {"launch-changing", changing},
        {"submit", submit},
        {"round-trip", round_trip},
        {"event", with_events},
        {"goroutines", in_threads},
        {"graph", replay},
        {"batch", burst},
        {"alloc", allocate},
        {"upload", upload},
        {"download", download},
        {"job-alone", serial_jobs},
        {"job-pipeline", serial_jobs},
        {"job-flood", tuned_jobs},
        {0},
    });

    CHECK(cuCtxSynchronize());
    for (struct counted *l = lanes; l < lanes + 16; l++) {
        uint32_t got;
        CHECK(cuMemcpyDtoH(&got, l->count, 4));
        CHECK(got != l->want);
    }
    return 0;
}
