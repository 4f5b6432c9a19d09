global int bias = 100;

int twice(int x) { return 2 * x; }
