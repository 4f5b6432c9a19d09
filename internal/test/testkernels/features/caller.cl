int twice(int x);
extern global int bias;

kernel void apply(global int *x) { x[0] = twice(x[0]) + bias; }
