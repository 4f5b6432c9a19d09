// These look like built-in functions, so only a driver can tell that they are missing.
int __attribute__((overloadable)) first_missing(int x);
int __attribute__((overloadable)) last_missing(int x);

kernel void broken(global int *x) { x[0] = first_missing(x[0]) + last_missing(x[1]); }
