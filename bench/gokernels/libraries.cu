// Times NVIDIA's own libraries as gokernels times its kernels, and prints the median seconds for a run:
//
//     libraries sum N       CUB's sum of N floats
//     libraries product N   cuBLAS's float32 product of two N by N matrices

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_reduce.cuh>
#include <cublas_v2.h>
#include <random>
#include <string>
#include <vector>

constexpr int rounds = 9, runsPerRound = 10;

static void check(int status, const char *what) {
    if (status != 0) {
        fprintf(stderr, "%s failed with status %d\n", what, status);
        exit(1);
    }
}

// The numbers matter, since a GPU slows down when they make it draw more power.
static float *input(size_t n) {
    static std::mt19937 random;
    std::uniform_real_distribution<float> between(0, 1);
    std::vector<float> data(n);
    for (float &x : data) x = between(random);
    float *p;
    check(cudaMalloc(&p, n * sizeof *p), "cudaMalloc");
    check(cudaMemcpy(p, data.data(), n * sizeof *p, cudaMemcpyHostToDevice), "cudaMemcpy");
    return p;
}

template <class F> static void measure(F run) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start), "cudaEventCreate");
    check(cudaEventCreate(&end), "cudaEventCreate");
    std::vector<float> milliseconds(rounds);
    for (float &elapsed : milliseconds) {
        run();
        check(cudaEventRecord(start), "cudaEventRecord");
        for (int i = 0; i < runsPerRound; i++) run();
        check(cudaEventRecord(end), "cudaEventRecord");
        check(cudaEventSynchronize(end), "cudaEventSynchronize");
        check(cudaEventElapsedTime(&elapsed, start, end), "cudaEventElapsedTime");
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    printf("%g\n", milliseconds[rounds / 2] / 1e3 / runsPerRound);
}

static void sum(int n) {
    float *x = input(n), *total = input(1);
    void *scratch = nullptr;
    size_t bytes = 0;
    check(cub::DeviceReduce::Sum(scratch, bytes, x, total, n), "DeviceReduce::Sum");
    check(cudaMalloc(&scratch, bytes), "cudaMalloc");
    measure([&] { check(cub::DeviceReduce::Sum(scratch, bytes, x, total, n), "DeviceReduce::Sum"); });
}

static void product(int n) {
    size_t count = size_t(n) * n;
    float *a = input(count), *b = input(count), *c = input(count), one = 1, zero = 0;
    cublasHandle_t blas;
    check(cublasCreate(&blas), "cublasCreate");
    measure([&] { check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n), "cublasSgemm"); });
}

int main(int argc, char **argv) {
    std::string work = argc == 3 ? argv[1] : "";
    if (work == "sum") {
        sum(atoi(argv[2]));
    } else if (work == "product") {
        product(atoi(argv[2]));
    } else {
        fprintf(stderr, "usage: libraries sum|product N\n");
        return 2;
    }
}
