// Kernels and globals with mangled names. To write cxx.ptx again:
//
//   clang -x cuda --cuda-device-only --cuda-gpu-arch=sm_70 --cuda-feature=+ptx70 -nocudainc -nocudalib -O2 -S cxx.cu -o cxx.ptx

#define KERNEL __attribute__((global)) void

KERNEL halve(float *x) { *x /= 2; }

KERNEL scale(float *x) { *x *= 2; }
KERNEL scale(int *x) { *x *= 3; }

template <int N> KERNEL bump(int *x) { *x += N; }
template KERNEL bump<4>(int *);
template KERNEL bump<-4>(int *);

template <class T, unsigned A, unsigned B, unsigned C> KERNEL tile(T *x) { *x = A * B * C; }
template KERNEL tile<float, 16, 8, 1>(float *);

namespace fx {
__attribute__((device)) int total;
KERNEL halve(float *x) { *x /= 2; }
KERNEL blur(int *x) { total += *x; }
}

namespace {
KERNEL hidden(int *x) { *x = 1; }
}

KERNEL close(int *x) { *x = 2; }
