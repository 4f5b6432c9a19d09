static uchar is_prime(uint v) {
    if (v < 4)
        return v >= 2;
    if (v % 2 == 0)
        return 0;
    // The first bound keeps d * d from overflowing.
    for (uint d = 3; d < 65536 && d * d <= v; d += 2)
        if (v % d == 0)
            return 0;
    return 1;
}

kernel void mark_primes(global uchar *marks, uint from, int n) {
    int i = get_global_id(0);
    if (i < n)
        marks[i] = is_prime(from + i);
}
