extern "C" __attribute__((device)) int printf(const char *, ...);

extern "C" __attribute__((global)) void greet(int n) { printf("kernel says %d\n", n); }
