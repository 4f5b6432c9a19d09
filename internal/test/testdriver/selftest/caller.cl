double triple(double x);

kernel void call(global int *x) { *x = triple(*x); }
