// Times CUB and cuBLAS for the command beside it, by the protocol in baselines.go and the method in timing.go.
// CUB is slow to compile, so this makes three programs, one with each of -DPASSES, -DSORTS and -DPRODUCTS.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using Size = std::vector<int>;

// Seconds holds the median times of a call that is alone on the device, and of one in a queue of them.
struct Seconds {
    double alone, queued;
};

using Works = std::map<std::string, Seconds (*)(const Size &)>;

static int runs;
static std::chrono::milliseconds warmUp;
static std::vector<void *> allocations;

static void check(int status, const char *what) {
    if (status != 0) throw std::runtime_error(std::string(what) + " failed with status " + std::to_string(status));
}

// allocate returns memory that lasts until the request has been answered.
template <class T> static T *allocate(size_t n) {
    void *p;
    check(cudaMalloc(&p, std::max<size_t>(n, 1) * sizeof(T)), "cudaMalloc");
    allocations.push_back(p);
    return static_cast<T *>(p);
}

// These turn 64 random bits into an element. The numbers matter, since a GPU slows down when they make it draw more power.
struct AnyValue {
    __device__ uint32_t operator()(uint64_t bits) const { return uint32_t(bits); }
};

struct OneIn {
    uint32_t n;
    __device__ bool operator()(uint64_t bits) const { return uint32_t(bits) % n == 0; }
};

struct Normal {
    __device__ float operator()(uint64_t bits) const {
        float radius = float((bits >> 40) + 1) / (1 << 24), angle = float(bits & 0xffffff) / (1 << 23);
        return sqrtf(-2 * logf(radius)) * cospif(angle);
    }
};

// The bits are SplitMix64's.
template <class T, class F> __global__ void fill(T *data, size_t n, uint64_t seed, F element) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    uint64_t bits = (seed + i) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    if (i < n) data[i] = T(element(bits ^ bits >> 31));
}

template <class T, class F> static T *input(size_t n, F element) {
    T *data = allocate<T>(n);
    fill<<<unsigned((n + 255) / 256), 256>>>(data, n, uint64_t(allocations.size()) << 40, element);
    check(cudaGetLastError(), "fill");
    return data;
}

static void finish() { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

template <class F> static double median(F run, bool alone) {
    std::vector<cudaEvent_t> events(2 * runs);
    for (cudaEvent_t &event : events) check(cudaEventCreate(&event), "cudaEventCreate");
    for (int i = 0; i < runs; i++) {
        if (alone) finish();
        check(cudaEventRecord(events[2 * i]), "cudaEventRecord");
        run();
        check(cudaEventRecord(events[2 * i + 1]), "cudaEventRecord");
    }
    finish();
    std::vector<float> milliseconds(runs);
    for (int i = 0; i < runs; i++) check(cudaEventElapsedTime(&milliseconds[i], events[2 * i], events[2 * i + 1]), "cudaEventElapsedTime");
    for (cudaEvent_t event : events) check(cudaEventDestroy(event), "cudaEventDestroy");
    std::sort(milliseconds.begin(), milliseconds.end());
    return milliseconds[runs / 2] / 1e3;
}

template <class F> static Seconds measure(F run) {
    run();
    finish();
    auto warm = std::chrono::steady_clock::now() + warmUp;
    while (std::chrono::steady_clock::now() < warm) {
        run();
        finish();
    }
    double alone = median(run, true);
    return {alone, median(run, false)};
}

// measureCUB takes a call of CUB's, and allocates its temporaries outside the timing.
template <class F> static Seconds measureCUB(F call) {
    size_t bytes = 0;
    check(call(nullptr, bytes), "CUB");
    void *scratch = allocate<char>(bytes);
    return measure([&] { check(call(scratch, bytes), "CUB"); });
}

#if defined(PASSES)

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>

static Seconds sum(const Size &size) {
    int n = size.at(0);
    uint32_t *src = input<uint32_t>(n, AnyValue{}), *dst = allocate<uint32_t>(1);
    return measureCUB([&](void *scratch, size_t &bytes) { return cub::DeviceReduce::Sum(scratch, bytes, src, dst, n); });
}

static Seconds scan(const Size &size) {
    int n = size.at(0);
    uint32_t *src = input<uint32_t>(n, AnyValue{}), *dst = allocate<uint32_t>(n);
    return measureCUB([&](void *scratch, size_t &bytes) { return cub::DeviceScan::InclusiveSum(scratch, bytes, src, dst, n); });
}

struct IsOdd {
    __device__ bool operator()(uint32_t v) const { return v & 1; }
};

static Seconds selectIf(const Size &size) {
    int n = size.at(0), *count = allocate<int>(1);
    uint32_t *src = input<uint32_t>(n, AnyValue{}), *dst = allocate<uint32_t>(n);
    return measureCUB([&](void *scratch, size_t &bytes) { return cub::DeviceSelect::If(scratch, bytes, src, dst, count, n, IsOdd{}); });
}

static Seconds selectFlagged(const Size &size) {
    int n = size.at(0), *count = allocate<int>(1);
    uint32_t *src = input<uint32_t>(n, AnyValue{}), *dst = allocate<uint32_t>(n);
    bool *flags = input<bool>(n, OneIn{2});
    return measureCUB([&](void *scratch, size_t &bytes) { return cub::DeviceSelect::Flagged(scratch, bytes, src, flags, dst, count, n); });
}

static Seconds histogram(const Size &size) {
    int n = size.at(0), *counts = allocate<int>(256);
    uint8_t *src = input<uint8_t>(n, AnyValue{});
    return measureCUB([&](void *scratch, size_t &bytes) { return cub::DeviceHistogram::HistogramEven(scratch, bytes, src, counts, 257, 0, 256, n); });
}

static Seconds sumByKey(const Size &size) {
    int n = size.at(0), *count = allocate<int>(1);
    uint32_t *steps = input<uint32_t>(n, OneIn{16}), *keys = allocate<uint32_t>(n), *dstKeys = allocate<uint32_t>(n);
    size_t scanBytes = 0;
    check(cub::DeviceScan::InclusiveSum(nullptr, scanBytes, steps, keys, n), "CUB");
    void *scanScratch = allocate<char>(scanBytes);
    check(cub::DeviceScan::InclusiveSum(scanScratch, scanBytes, steps, keys, n), "CUB");
    float *values = input<float>(n, Normal{}), *sums = allocate<float>(n);
    return measureCUB([&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, dstKeys, values, sums, count, cuda::std::plus<>{}, n);
    });
}

static Works start() {
    return {{"sum", sum}, {"scan", scan}, {"select-if", selectIf}, {"select-flagged", selectFlagged}, {"histogram", histogram}, {"sum-by-key", sumByKey}};
}

#elif defined(SORTS)

#include <cub/device/device_radix_sort.cuh>

// These sort into other buffers, so every run finds its input unsorted.
static Seconds sortKeys(const Size &size) {
    int n = size.at(0);
    uint32_t *keys = input<uint32_t>(n, AnyValue{}), *sorted = allocate<uint32_t>(n);
    return measureCUB([&](void *scratch, size_t &bytes) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted, n); });
}

static Seconds sortPairs(const Size &size) {
    int n = size.at(0);
    uint32_t *keys = input<uint32_t>(n, AnyValue{}), *sorted = allocate<uint32_t>(n);
    uint32_t *values = input<uint32_t>(n, AnyValue{}), *moved = allocate<uint32_t>(n);
    return measureCUB([&](void *scratch, size_t &bytes) { return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, values, moved, n); });
}

static Works start() { return {{"sort-keys", sortKeys}, {"sort-pairs", sortPairs}}; }

#elif defined(PRODUCTS)

#include <cublas_v2.h>

static cublasHandle_t blas;

// Factors holds the matrices of c = a b, where a is m by k and b is k by n.
// They are row-major and cuBLAS's are column-major, so it is asked for b' a'.
template <class Out, class In> struct Factors {
    int m, n, k;
    In *a, *b;
    Out *c, one = 1, zero = 0;

    template <class F> Factors(const Size &size, F element) : m(size.at(0)), n(size.at(1)), k(size.at(2)) {
        a = input<In>(size_t(m) * k, element);
        b = input<In>(size_t(k) * n, element);
        c = allocate<Out>(size_t(m) * n);
    }
};

static Seconds productFloat32(const Size &size) {
    Factors<float, float> f(size, Normal{});
    return measure([&] { check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, f.n, f.m, f.k, &f.one, f.b, f.n, f.a, f.k, &f.zero, f.c, f.n), "cublasSgemm"); });
}

static Seconds productFloat64(const Size &size) {
    Factors<double, double> f(size, Normal{});
    return measure([&] { check(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, f.n, f.m, f.k, &f.one, f.b, f.n, f.a, f.k, &f.zero, f.c, f.n), "cublasDgemm"); });
}

static Seconds productFloat16(const Size &size) {
    Factors<float, __half> f(size, Normal{});
    return measure([&] {
        check(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, f.n, f.m, f.k, &f.one, f.b, CUDA_R_16F, f.n, f.a, CUDA_R_16F, f.k,
                           &f.zero, f.c, CUDA_R_32F, f.n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT), "cublasGemmEx");
    });
}

// Here b is column-major, as it is for algo, since cuBLAS's fast kernels for int8 need that.
static Seconds productInt8(const Size &size) {
    Factors<int32_t, int8_t> f(size, AnyValue{});
    return measure([&] {
        check(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, f.n, f.m, f.k, &f.one, f.b, CUDA_R_8I, f.k, f.a, CUDA_R_8I, f.k,
                           &f.zero, f.c, CUDA_R_32I, f.n, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT), "cublasGemmEx");
    });
}

// cuBLAS has no plain gemv for halves. This gives the best times of four ways to ask for
// one: the vector is a column or a row, and the float32 sums are stored whole or as halves.
static Seconds matVecFloat16(const Size &size) {
    Factors<float, __half> f({size.at(0), 1, size.at(1)}, Normal{});
    Seconds best = {1e9, 1e9};
    for (cudaDataType result : {CUDA_R_32F, CUDA_R_16F}) {
        Seconds column = measure([&] {
            check(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, f.m, 1, f.k, &f.one, f.a, CUDA_R_16F, f.k, f.b, CUDA_R_16F, f.k,
                               &f.zero, f.c, result, f.m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT), "cublasGemmEx");
        });
        Seconds row = measure([&] {
            check(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 1, f.m, f.k, &f.one, f.b, CUDA_R_16F, 1, f.a, CUDA_R_16F, f.k,
                               &f.zero, f.c, result, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT), "cublasGemmEx");
        });
        best = {std::min({best.alone, column.alone, row.alone}), std::min({best.queued, column.queued, row.queued})};
    }
    return best;
}

// A new handle does not use TF32.
static Works start() {
    check(cublasCreate(&blas), "cublasCreate");
    return {{"product-float32", productFloat32}, {"product-float64", productFloat64}, {"product-float16", productFloat16},
            {"product-int8", productInt8}, {"matvec-float16", matVecFloat16}};
}

#endif

static void answer(const Works &works, const std::string &request) {
    std::istringstream words(request);
    std::string name;
    words >> name;
    Size size;
    for (int n; words >> n;) size.push_back(n);
    try {
        if (works.count(name) == 0) throw std::runtime_error("there is no work called " + name);
        Seconds seconds = works.at(name)(size);
        std::cout << seconds.alone << " " << seconds.queued << std::endl;
    } catch (const std::exception &e) {
        std::cout << e.what() << std::endl;
    }
    for (void *p : allocations) cudaFree(p);
    allocations.clear();
}

int main(int argc, char **argv) try {
    if (argc != 4) throw std::runtime_error("usage: libraries DEVICE RUNS WARM-UP-MILLISECONDS");
    runs = atoi(argv[2]);
    warmUp = std::chrono::milliseconds(atoi(argv[3]));
    check(cudaSetDevice(atoi(argv[1])), "cudaSetDevice");
    finish();
    Works works = start();
    std::cout << "ready CUDA " << CUDART_VERSION / 1000 << "." << CUDART_VERSION % 1000 / 10 << std::endl;
    for (std::string request; std::getline(std::cin, request);) answer(works, request);
    return 0;
} catch (const std::exception &e) {
    std::cerr << e.what() << std::endl;
    return 1;
}
