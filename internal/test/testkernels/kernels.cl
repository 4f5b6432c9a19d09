// Each kernel has a twin in twins.go. None uses double, which some GPUs lack.

kernel void empty(void) {}

kernel void saxpy(float a, global const float *x, global float *y, int n) {
	int i = get_global_id(0);
	if (i < n)
		y[i] += a * x[i];
}

// Sums each group's elements. The group's size is a power of two.
kernel void reduce(global const uint *in, global uint *sums, local uint *scratch, int n) {
	int i = get_global_id(0), l = get_local_id(0);
	scratch[l] = i < n ? in[i] : 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
		if (l < step)
			scratch[l] += scratch[l + step];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	if (l == 0)
		sums[get_group_id(0)] = scratch[0];
}

#define TILE 8

// c (m by n) = a (m by k) times b (k by n), in groups of TILE by TILE.
kernel void matmul(global const float *a, global const float *b, global float *c, int m, int n, int k) {
	local float ta[TILE * TILE], tb[TILE * TILE];
	int col = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
	float sum = 0;
	for (int t = 0; t < k; t += TILE) {
		ta[y * TILE + x] = row < m && t + x < k ? a[row * k + t + x] : 0;
		tb[y * TILE + x] = col < n && t + y < k ? b[(t + y) * n + col] : 0;
		barrier(CLK_LOCAL_MEM_FENCE);
		for (int i = 0; i < TILE; i++)
			sum += ta[y * TILE + i] * tb[i * TILE + x];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	if (row < m && col < n)
		c[row * n + col] = sum;
}

// Sends each element to the other end of its group, through two local arguments.
kernel void mirror(global uint *data, local uchar *low, local uint *high) {
	int i = get_global_id(0), l = get_local_id(0), other = get_local_size(0) - 1 - l;
	low[l] = data[i];
	high[l] = data[i] >> 8;
	barrier(CLK_LOCAL_MEM_FENCE);
	data[i] = high[other] << 8 | low[other];
}

struct padded {
	uchar a;
	ulong b;
	ushort c;
	float d;
	uchar e;
};

kernel void padded(uchar before, struct padded p, ushort after, global ulong *out) {
	out[0] = before;
	out[1] = p.a;
	out[2] = p.b;
	out[3] = p.c;
	out[4] = as_uint(p.d);
	out[5] = p.e;
	out[6] = after;
}

kernel void scalars(char a, long b, short c, float d, uchar e, int f, ushort g, ulong h, uint i, global long *out) {
	out[0] = a;
	out[1] = b;
	out[2] = c;
	out[3] = as_uint(d);
	out[4] = e;
	out[5] = f;
	out[6] = g;
	out[7] = h;
	out[8] = i;
}

// Writes a Place for each item of an nx by ny by nz grid.
kernel void places(global uint *out, int nx, int ny, int nz) {
	int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
	if (x >= nx || y >= ny || z >= nz)
		return;
	global uint *p = out + 16 * ((z * ny + y) * nx + x);
#define AXIS(i) \
	p[i] = get_global_id(i); \
	p[3 + i] = get_local_id(i); \
	p[6 + i] = get_group_id(i); \
	p[9 + i] = get_local_size(i); \
	p[12 + i] = get_num_groups(i)
	AXIS(0);
	AXIS(1);
	AXIS(2);
	p[15]++;
}

kernel void load_or(global const uint *in, uint otherwise, global uint *out) { *out = in ? *in : otherwise; }

kernel void store(global uint *out, long index, uint value) { out[index] = value; }

// The result of several launches depends on their order.
kernel void mix_in(global uint *data, uint value, int n) {
	int i = get_global_id(0);
	if (i < n)
		data[i] = data[i] * 31 + value;
}

// Takes time in proportion to rounds.
kernel void churn(global uint *state, uint rounds) {
	uint x = *state;
	for (uint i = 0; i < rounds; i++) {
		x ^= x << 13;
		x ^= x >> 17;
		x ^= x << 5;
	}
	*state = x;
}

// Runs until the host sets the flag.
kernel void spin(global volatile uint *flag) {
	while (!*flag) {
	}
}
