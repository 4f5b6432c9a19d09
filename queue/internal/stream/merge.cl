// Makes many small copies in one launch, with a work-group for each.

// mover.go writes these.
typedef struct {
    ulong dst, src, size;
} move;

kernel void move_many(global const move *moves) {
    move m = moves[get_group_id(0)];
    uint size = m.size, from = 0, first = get_local_id(0), stride = get_local_size(0);
    if (((m.dst | m.src) & 15) == 0) {
        for (uint i = first; i < size / 16; i += stride)
            ((global uint4 *)m.dst)[i] = ((global const uint4 *)m.src)[i];
        from = size & ~15u;
    } else if (((m.dst | m.src) & 3) == 0) {
        for (uint i = first; i < size / 4; i += stride)
            ((global uint *)m.dst)[i] = ((global const uint *)m.src)[i];
        from = size & ~3u;
    }
    for (uint i = from + first; i < size; i += stride)
        ((global uchar *)m.dst)[i] = ((global const uchar *)m.src)[i];
}
