// One kernel for each kind of parameter.

typedef struct { char tag; double weight; short pair[2]; } padded;
typedef struct __attribute__((packed)) { char tag; int count; } tight;
typedef struct node { global struct node *next; int value; } node;

kernel void scalars(char c, short s, int i, long l, float f, double d, global double *out) {
    out[0] = c * s + i * 3 + l;
    out[1] = f * f;
    out[2] = d * d;
}

kernel void vectors(float4 four, int3 three, global float4 *out) {
    out[0] = four * (float)three.z;
}

kernel void structs(padded p, tight t, global double *out) {
    out[0] = p.tag + p.weight + p.pair[1] + t.count;
}

__attribute__((reqd_work_group_size(64, 2, 1)))
kernel void reduce(constant float *in, local float *scratch, global float *out) {
    size_t i = get_local_id(0);
    scratch[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[63 - i];
}

kernel void walk(global node *list, global int *out) {
    for (; list; list = list->next)
        *out += list->value;
}

kernel void nothing(void) {}
