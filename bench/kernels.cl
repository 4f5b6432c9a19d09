// The kernels that Hoist and every baseline launch. kernels.go has their Go twins.

// One item counts the launches, so that a benchmark can tell that they all ran.
kernel void tick(global uint *count, uint step, uint item) {
    if (get_global_id(0) == item)
        *count += step;
}

// The same with four arguments, all of which a benchmark changes.
kernel void tick4(global uint *count, uint a, uint b, uint c) {
    if (get_global_id(0) == 0)
        *count += a + b + c;
}

kernel void offset(global uint *data, uint by, uint n) {
    uint i = get_global_id(0);
    if (i < n)
        data[i] += by;
}

kernel void saxpy(float a, global const float *x, global float *y, uint n) {
    uint i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

// Keeps the device busy for a time that grows with steps.
kernel void linger(global uint *state, uint steps) {
    uint x = *state;
    for (uint i = 0; i < steps; i++)
        x = (x ^ x >> 15) * 2654435761u + 1;
    *state = x;
}

// Keeps every item busy for a time that grows with rounds. A round maps different numbers to
// different numbers, so just one item ends on the mark, and that one counts the launch.
kernel void churn(global uint *count, uint rounds, uint mark) {
    uint x = get_global_id(0) + 1;
    for (uint i = 0; i < rounds; i++) {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
    }
    if (x == mark)
        *count += 1;
}
