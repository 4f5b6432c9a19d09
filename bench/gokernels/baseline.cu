// The algorithms of kernels.go and fast.go, as one writes them in CUDA C++. Each takes the
// Go kernel's arguments, and then the length of its main array.

constexpr int row = 256, side = 16, bins = 1024;

using word = unsigned long long;
struct __align__(16) Element { word w[4]; };
struct Field { word modulus[4], inverse; };

// Adds a times b to the five words of t, with one chain of carries for the low halves and one for the high.
__device__ static void mulAdd(word (&t)[5], const word (&a)[4], word b) {
    asm("mad.lo.cc.u64 %0, %5, %9, %0; madc.lo.cc.u64 %1, %6, %9, %1; madc.lo.cc.u64 %2, %7, %9, %2;"
        "madc.lo.cc.u64 %3, %8, %9, %3; addc.u64 %4, %4, 0;"
        "mad.hi.cc.u64 %1, %5, %9, %1; madc.hi.cc.u64 %2, %6, %9, %2; madc.hi.cc.u64 %3, %7, %9, %3; madc.hi.u64 %4, %8, %9, %4;"
        : "+l"(t[0]), "+l"(t[1]), "+l"(t[2]), "+l"(t[3]), "+l"(t[4])
        : "l"(a[0]), "l"(a[1]), "l"(a[2]), "l"(a[3]), "l"(b));
}

__device__ static Element multiply(const Field &f, const Element &x, const Element &y) {
    word t[5] = {};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        mulAdd(t, x.w, y.w[i]);
        mulAdd(t, f.modulus, t[0] * f.inverse);
        t[0] = t[1], t[1] = t[2], t[2] = t[3], t[3] = t[4], t[4] = 0;
    }
    Element less;
    word borrow;
    asm("sub.cc.u64 %0, %5, %9; subc.cc.u64 %1, %6, %10; subc.cc.u64 %2, %7, %11; subc.cc.u64 %3, %8, %12; subc.u64 %4, 0, 0;"
        : "=l"(less.w[0]), "=l"(less.w[1]), "=l"(less.w[2]), "=l"(less.w[3]), "=l"(borrow)
        : "l"(t[0]), "l"(t[1]), "l"(t[2]), "l"(t[3]), "l"(f.modulus[0]), "l"(f.modulus[1]), "l"(f.modulus[2]), "l"(f.modulus[3]));
    return borrow ? Element{{t[0], t[1], t[2], t[3]}} : less;
}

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

__global__ void binSums(float *__restrict__ sums, const unsigned *__restrict__ keys, const float *__restrict__ values, int n) {
    __shared__ float own[bins];
    for (int bin = threadIdx.x; bin < bins; bin += row) own[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * row + threadIdx.x; i < n; i += gridDim.x * row) atomicAdd(&own[keys[i]], values[i]);
    __syncthreads();
    for (int bin = threadIdx.x; bin < bins; bin += row) atomicAdd(&sums[bin], own[bin]);
}

__global__ void montgomery(Element *__restrict__ x, const Element *__restrict__ y, Field f, long long times, int n) {
    for (int i = blockIdx.x * row + threadIdx.x; i < n; i += gridDim.x * row) {
        Element product = x[i], factor = y[i];
        for (int round = 0; round < times; round++) product = multiply(f, product, factor);
        x[i] = product;
    }
}

}
