// The pixel at (x, y), or the nearest one inside the image.
static int pixel(global const uchar *src, int x, int y, int w, int h) {
    return src[min(max(y, 0), h - 1) * w + min(max(x, 0), w - 1)];
}

// Three pixels around (x, y) along (dx, dy), weighted 1, 2, 1.
static int smooth(global const uchar *src, int x, int y, int dx, int dy, int w, int h) {
    return pixel(src, x - dx, y - dy, w, h) + 2 * pixel(src, x, y, w, h) + pixel(src, x + dx, y + dy, w, h);
}

kernel void blur(global uchar *dst, global const uchar *src, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) {
        int sum = smooth(src, x, y - 1, 1, 0, w, h) + 2 * smooth(src, x, y, 1, 0, w, h) + smooth(src, x, y + 1, 1, 0, w, h);
        dst[y * w + x] = (sum + 8) / 16;
    }
}

kernel void edges(global uchar *dst, global const uchar *src, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) {
        int gx = smooth(src, x + 1, y, 0, 1, w, h) - smooth(src, x - 1, y, 0, 1, w, h);
        int gy = smooth(src, x, y + 1, 1, 0, w, h) - smooth(src, x, y - 1, 1, 0, w, h);
        dst[y * w + x] = min(max(gx, -gx) + max(gy, -gy), 255);
    }
}
