// The cases in C, on the CUDA driver. Usage: cuda kernels.ptx
#include <cuda.h>

#include "serve.h"

static CUcontext context;
static CUfunction tick, offset;

// A stream, and a word in which its kernels count.
static struct lane {
    CUstream stream;
    CUdeviceptr count;
    uint32_t want;
} lane;

static void launch_tick(struct lane *l, uint32_t step) {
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
    CHECK(cuStreamCreate(&lane.stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAlloc(&lane.count, 4));
    CHECK(cuMemsetD32Async(lane.count, 0, 1, lane.stream));

    serve((struct benchmark[]){
        {"launch", pipelined},
        {"round-trip", round_trip},
        {"job-alone", serial_jobs},
        {"job-pipeline", serial_jobs},
        {"job-flood", tuned_jobs},
        {0},
    });

    uint32_t got;
    CHECK(cuCtxSynchronize());
    CHECK(cuMemcpyDtoH(&got, lane.count, 4));
    CHECK(got != lane.want);
    return 0;
}
