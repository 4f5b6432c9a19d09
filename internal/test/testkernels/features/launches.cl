static void describe(global uint *out) {
    if (get_global_id(0) == 0 && get_global_id(1) == 0) {
        out[0] = get_num_groups(0);
        out[1] = get_local_size(0);
        out[2] = get_local_size(1);
    }
}

// Adds one to each element, with any number of teams and threads.
kernel void stride(global uint *shape, global uint *data, int n) {
    describe(shape);
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        data[i] += 1;
}

__attribute__((reqd_work_group_size(8, 4, 1))) kernel void fixed(global uint *shape) { describe(shape); }

// Reaches memory that is not among its arguments.
kernel void follow(global const ulong *address, uint add) { *(global uint *)address[0] += add; }

// Ends only if all groups run at the same time. Each waits for the next one's flag.
kernel void meet(volatile global uint *flags) {
    if (get_local_id(0) != 0)
        return;
    flags[get_group_id(0)] = 1;
    while (flags[(get_group_id(0) + 1) % get_num_groups(0)] == 0) {
    }
    flags[get_group_id(0)] = 2;
}

struct __attribute__((packed)) tight {
    uchar a;
    uint b;
};

kernel void unpack(struct tight t, global uint *out) {
    out[0] = t.a;
    out[1] = t.b;
}
