float twice(float x);
extern global float bias;

kernel void apply(global float *x) {
    size_t i = get_global_id(0);
    x[i] = twice(x[i]) + bias;
}
