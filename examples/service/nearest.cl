#define DIMS 16

typedef struct {
    int index, distance;
} match;

kernel void nearest(global match *matches, global const char *queries, int n, global const char *catalog, int rows) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    match best = {0, INT_MAX};
    for (int row = 0; row < rows; row++) {
        int sum = 0;
        for (int k = 0; k < DIMS; k++) {
            int d = queries[i * DIMS + k] - catalog[row * DIMS + k];
            sum += d * d;
        }
        if (sum < best.distance) {
            best.index = row;
            best.distance = sum;
        }
    }
    matches[i] = best;
}
