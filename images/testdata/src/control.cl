// Code for which compilers emit their least tidy output.

kernel void report(global const long *x, global float *out, int n) {
    local float tile[8];
    float4 sum = 0;
    for (int i = 0; i < n; i++) {
        switch (x[i]) {
        case 1: sum += vload4(i, out); break;
        case 5000000000: sum.xy = sqrt(sum.zw); break;
        case 7: continue;
        default: printf("item %d is %ld\n", i, x[i]);
        }
    }
    tile[get_local_id(0) & 7] = n > 2 ? sum.x : fmax(sum.y, 1.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = tile[3];
}
