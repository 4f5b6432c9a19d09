global int counter = 7;
global float table[16];
constant short primes[4] = {2, 3, 5, 7};

kernel void count(global int *out) {
    size_t i = get_global_id(0);
    out[i] = atomic_inc(&counter) + primes[i & 3] + table[i & 15];
}
