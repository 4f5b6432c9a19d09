extern "C" __device__ float twice(float x);
extern __device__ float bias;

extern "C" __device__ float thrice(float x) { return 3 * x; }

extern "C" __global__ void apply(float *x) { x[threadIdx.x] = twice(x[threadIdx.x]) + bias; }
