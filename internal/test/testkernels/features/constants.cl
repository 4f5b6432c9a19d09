// llvm-spirv turns calls of these functions into specialization constants.
int __attribute__((overloadable)) __spirv_SpecConstant(int id, int value);
float __attribute__((overloadable)) __spirv_SpecConstant(int id, float value);
bool __attribute__((overloadable)) __spirv_SpecConstant(int id, bool value);
long __attribute__((overloadable)) __spirv_SpecConstant(int id, long value);

kernel void tuned(global long *out) {
    out[0] = __spirv_SpecConstant(1, 4);
    out[1] = (long)(4 * __spirv_SpecConstant(2, 0.5f));
    out[2] = __spirv_SpecConstant(3, (bool)true);
    out[3] = __spirv_SpecConstant(4, 9L);
}
