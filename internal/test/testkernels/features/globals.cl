global int counter = 7;
global uint table[16];
constant short primes[4] = {2, 3, 5, 7};

kernel void count(global int *out, int i) {
    counter = counter * 2 + primes[i & 3];
    table[i & 15] += 1;
    out[0] = counter;
}
