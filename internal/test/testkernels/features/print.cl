kernel void greet(int n) { printf("kernel says %d\n", n); }
