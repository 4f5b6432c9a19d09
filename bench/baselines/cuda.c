// The cases in C, on the CUDA driver. Usage: cuda kernels.ptx
#include <cuda.h>

#include "serve.h"

static CUcontext context;
static CUfunction tick;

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
    CHECK(cuStreamCreate(&lane.stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAlloc(&lane.count, 4));
    CHECK(cuMemsetD32Async(lane.count, 0, 1, lane.stream));

    serve((struct benchmark[]){{"launch", pipelined}, {"round-trip", round_trip}, {0}});

    uint32_t got;
    CHECK(cuCtxSynchronize());
    CHECK(cuMemcpyDtoH(&got, lane.count, 4));
    CHECK(got != lane.want);
    return 0;
}
