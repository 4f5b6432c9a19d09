// Only total is used atomically.
kernel void tally(global const uint *in, global uint *total) { atomic_add(total, in[get_global_id(0)]); }
