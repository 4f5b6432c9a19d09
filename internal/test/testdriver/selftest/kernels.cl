global int counter = 7;

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int fallback);

typedef struct {
	char c;
	long l;
	short s[3];
} mixed;

kernel void add(global int *x, global const int *maybe, int n) {
	size_t i = get_global_id(0);
	x[i] += n + (maybe ? maybe[i] : 0);
}

kernel void by_value(global long *out, mixed m) { *out = m.c + m.l + m.s[2]; }

__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void reverse(global int *x, local int *given) {
	local int own[4];
	size_t i = get_local_id(0);
	given[i] = own[i] = x[i];
	barrier(CLK_LOCAL_MEM_FENCE);
	x[i] = given[3 - i] + own[3 - i];
}

kernel void follow(global ulong *address) { *(global int *)*address = 99; }
kernel void count(void) { counter++; }
kernel void constant_5(global int *out) { *out = __spirv_SpecConstant(5, 1); }
kernel void greet(int n) { printf("hello %d\n", n); }
