// llvm-spirv turns calls of these functions into specialization constants.
int __attribute__((overloadable)) __spirv_SpecConstant(int id, int value);
float __attribute__((overloadable)) __spirv_SpecConstant(int id, float value);
bool __attribute__((overloadable)) __spirv_SpecConstant(int id, bool value);

kernel void tuned(global float *out) {
    if (__spirv_SpecConstant(3, (bool)true))
        out[__spirv_SpecConstant(1, 4)] = __spirv_SpecConstant(2, 0.5f);
}
