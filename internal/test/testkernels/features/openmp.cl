// The block has WORDS words, and lies between two variables that must stay as they are.
global ulong before[8] = {1, 1, 1, 1, 1, 1, 1, 1};
global ulong __omp_spirv_program_data[WORDS] = {2};
global ulong after[8] = {3, 3, 3, 3, 3, 3, 3, 3};

kernel void read_block(global ulong *out, int n) {
    for (int i = 0; i < n; i++)
        out[i] = __omp_spirv_program_data[i];
    out[n] = before[n & 7] + after[n & 7];
}

#if WORDS == 8
kernel void use_heap(global uint *out, uint value) {
    volatile global uint *first = (global uint *)__omp_spirv_program_data[3];
    volatile global uint *last = (global uint *)__omp_spirv_program_data[4] - 1;
    *first = value;
    *last = value + 1;
    out[0] = *first + *last;
}
#endif
