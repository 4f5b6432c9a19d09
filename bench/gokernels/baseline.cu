// The algorithms of kernels.go, as one writes them in CUDA C++. Each takes the
// Go kernel's arguments, and then the length of its main array.

constexpr int row = 256, side = 16;

extern "C" {

__global__ void saxpy(float a, const float *__restrict__ x, float *__restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

__global__ void reduce(float *__restrict__ sums, const float *__restrict__ x, int n) {
    __shared__ float part[row];
    int t = threadIdx.x;
    float sum = 0;
    for (int i = blockIdx.x * row + t; i < n; i += gridDim.x * row) sum += x[i];
    part[t] = sum;
    __syncthreads();
    for (int half = row / 2; half > 0; half /= 2) {
        if (t < half) part[t] += part[t + half];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = part[0];
}

__global__ void histogram(unsigned *__restrict__ counts, const unsigned char *__restrict__ data, int n) {
    __shared__ unsigned own[row];
    int t = threadIdx.x;
    own[t] = 0;
    __syncthreads();
    for (int i = blockIdx.x * row + t; i < n; i += gridDim.x * row) atomicAdd(&own[data[i]], 1);
    __syncthreads();
    atomicAdd(&counts[t], own[t]);
}

__global__ void scan(unsigned *__restrict__ x, unsigned *__restrict__ totals, int n) {
    __shared__ unsigned sums[2][row];
    int t = threadIdx.x, i = blockIdx.x * row + t, from = 0;
    sums[0][t] = i < n ? x[i] : 0;
    __syncthreads();
    for (int step = 1; step < row; step *= 2) {
        unsigned sum = sums[from][t];
        if (t >= step) sum += sums[from][t - step];
        sums[1 - from][t] = sum;
        from = 1 - from;
        __syncthreads();
    }
    if (i < n) x[i] = sums[from][t];
    if (t == 0) totals[blockIdx.x] = sums[from][row - 1];
}

__global__ void carry(unsigned *__restrict__ x, const unsigned *__restrict__ totals, int n) {
    int i = blockIdx.x * row + threadIdx.x;
    if (i < n && blockIdx.x > 0) x[i] += totals[blockIdx.x - 1];
}

__global__ void stencil(float *__restrict__ dst, const float *__restrict__ src, long long width, long long height, int) {
    int w = width, h = height, x = blockIdx.x * side + threadIdx.x, y = blockIdx.y * side + threadIdx.y;
    if (x > 0 && y > 0 && x < w - 1 && y < h - 1) {
        int i = y * w + x;
        dst[i] = 0.2f * (src[i] + src[i - 1] + src[i + 1] + src[i - w] + src[i + w]);
    }
}

__global__ void matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, long long size, int) {
    __shared__ float left[side][side], top[side][side];
    int n = size, i = threadIdx.x, j = threadIdx.y, x = blockIdx.x * side + i, y = blockIdx.y * side + j;
    float sum = 0;
    for (int base = 0; base < n; base += side) {
        left[j][i] = a[y * n + base + i];
        top[j][i] = b[(base + j) * n + x];
        __syncthreads();
        for (int k = 0; k < side; k++) sum += left[j][k] * top[k][i];
        __syncthreads();
    }
    c[y * n + x] = sum;
}

__global__ void nbody(float4 *__restrict__ accelerations, const float4 *__restrict__ bodies, int n) {
    __shared__ float4 tile[row];
    int i = blockIdx.x * row + threadIdx.x;
    float4 own = bodies[i], sum = {};
    for (int base = 0; base < n; base += row) {
        tile[threadIdx.x] = bodies[base + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < row; k++) {
            float4 by = tile[k];
            float x = by.x - own.x, y = by.y - own.y, z = by.z - own.z;
            float r = rsqrtf(x * x + y * y + z * z + 0.01f), f = by.w * r * r * r;
            sum.x += x * f, sum.y += y * f, sum.z += z * f;
        }
        __syncthreads();
    }
    accelerations[i] = sum;
}

__device__ static float normal(float x) { return 0.5f * erfcf(-0.70710678f * x); }

__global__ void blackScholes(float *__restrict__ calls, float *__restrict__ puts, const float *__restrict__ prices,
                             const float *__restrict__ strikes, const float *__restrict__ years, float rate, float volatility, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float price = prices[i], strike = strikes[i], t = years[i], spread = volatility * sqrtf(t);
        float d = (logf(price / strike) + (rate + 0.5f * volatility * volatility) * t) / spread;
        float present = strike * expf(-rate * t), call = price * normal(d) - present * normal(d - spread);
        calls[i] = call, puts[i] = call - price + present;
    }
}

}
