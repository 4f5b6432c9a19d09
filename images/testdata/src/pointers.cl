// Clang declares these pointers as bytes, and casts them where they are used.

typedef struct { float x, y; } point;
typedef struct { float x; int n; } pair;

// The optimiser makes a byte offset of such an index, if it is used for one address.
#define I ((int)get_global_id(0))
#define J ((int)get_global_id(1))
#define K ((int)get_global_id(2))
// AT is the element of type T at a byte offset.
#define AT(T, p) (*(global T *)((global char *)(p) + get_global_id(0) * offset))

// The uses of these pointers agree.

kernel void scale(global const float *in, global double *out) { out[I] = in[J] * 2; }

kernel void divide(global const int *in, global short *out, constant long *by) { out[I] = in[J] / by[K]; }

kernel void shift(global const uint *in, global uint *out) { out[I] = in[J] << 1; }

kernel void gather(global const int *index, global const float *in, global float *out) { out[I] = (in + 1)[index[J]]; }

kernel void flag(global int *one, global int *given, int value) {
    one[I] = 1;
    given[J] = value;
}

kernel void step_by(global float *p, global float *end, long step) {
    for (p++; p != end; p += step)
        *p *= 2;
}

kernel void either(global float *a, global float *b, int which) { (which ? a : b)[I] += 1; }

kernel void pitched(global char *rows, long offset) { AT(float, rows) += 1; }

__attribute__((noinline)) static global float *at(global float *p, int i) { return &p[i]; }
__attribute__((noinline)) static void halve(float *p) { p[1] /= 2; }

kernel void helped(global float *returned, global float *passed) {
    *at(returned + I, 3) += 1;
    halve(passed + J);
}

kernel void wide(global const float *in, global float *out, global const half *small) {
    vstore4(vload4(I, in + 1) * vload_half(I, small + 1), I, out + 1);
}

kernel void count(global int *sum, global int *most) {
    atomic_add(sum + I, 2);
    atomic_max(most + J, 7);
}

kernel void vectors(global float4 *whole, global float4 *lanes) {
    whole[I] *= ((global float *)lanes)[1];
    lanes[J] += 1;
}

kernel void tiled(global const int *in, local int *tile, global int *out) {
    tile[I] = in[J];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[K] = tile[1] * 3;
}

// One helper serves two types, and neither reaches the other's pointer.
__attribute__((noinline)) static bool is_null(global void *p) { return !p; }

kernel void shared(global float *a, global int *b, global float *untouched) {
    if (!is_null(a) && !is_null(b) && !is_null(untouched))
        a[I] = b[J];
}

// The optimiser reaches a struct's fields by byte offsets, so only unoptimised code shows the struct.

kernel void two_kinds(global pair *p) { p[I].x *= p[I].n; }

kernel void field(global char *p, long offset, long i) { (&AT(pair, p))[i].x *= 2; }

// These prove nothing, or more than one thing.

kernel void unused(global float *p) {}

kernel void text(global char *s) { s[I] += 1; }

kernel void header(global char *p, long offset) { AT(float, p) *= p[1]; }

kernel void two_structs(global char *p, long offset, long i) { (&AT(pair, p))[i].n = (&AT(point, p + 64))[i].y; }

kernel void after_struct(global char *p, long offset, long i) {
    global pair *head = &AT(pair, p) + i;
    ((global double *)(head + 1))[I] = head->n;
}

kernel void two_sizes(global char *p, long offset) { AT(double, p) = AT(float, p + 8); }

kernel void copy_word(global const float *in, global float *out) { __builtin_memcpy(&out[I], &in[J], 4); }

kernel void copy_struct(global const point *in, global point *out) { out[I] = in[J]; }

kernel void copy_many(global float *p, global const float *from, long n) {
    p[I] *= 2;
    __builtin_memcpy(p + 1, from + 1, n);
}

kernel void clear(global float *p) { __builtin_memset(&p[I], 0, 4); }

kernel void set_two(global int *p) {
    const int two[2] = {1, 0};
    __builtin_memcpy(&p[I], two, 8);
}

kernel void negate(global float *p) { p[I] = as_float(as_uint(p[I]) ^ 0x80000000); }

kernel void add_float(global float *sum, float x) {
    volatile global uint *word = (volatile global uint *)(sum + I);
    for (uint old = *word, seen; (seen = atomic_cmpxchg(word, old, as_uint(as_float(old) + x))) != old;)
        old = seen;
}

kernel void kept(global float *p, global ulong *address) {
    p[I] += 1;
    *address = (ulong)p;
}

kernel void handed_on(global float *p) {
    p[I] += 1;
    printf("%p", p);
}

__attribute__((noinline)) static void poke(global void **p) { *(global char *)*p = 1; }

kernel void by_address(global float *p) {
    p[I] += 1;
    poke((global void **)&p);
}
