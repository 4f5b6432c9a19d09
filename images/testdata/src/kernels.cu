struct padded { char tag; double weight; short pair[2]; };

__device__ int counter = 7;
__constant__ float table[4][4];
extern __shared__ float scratch[];

extern "C" __global__ void saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

extern "C" __global__ void mixed(char c, long long l, double d, padded p, double *out) {
    out[0] = d * p.weight + c + p.tag;
    out[1] = l + atomicAdd(&counter, 1) + table[1][c];
}

static __device__ __noinline__ float neighbour(int i) { return scratch[i ^ 1]; }

extern "C" __global__ void indirect(float *out) { out[threadIdx.x] = neighbour(threadIdx.x); }

extern "C" __global__ void direct(float *out) {
    scratch[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = scratch[0];
}

extern "C" __global__ void report(int n) { printf("n is %d {\n", n); }
