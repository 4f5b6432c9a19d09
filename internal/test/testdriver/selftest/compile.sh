#!/bin/sh
# Remakes the committed SPIR-V of the self-test. Needs Debian's clang-15 and llvm-spirv-15.
set -eu
cd "$(dirname "$0")"
for name in kernels caller library; do
	clang-15 --target=spir64 -cl-std=CL2.0 -O2 -emit-llvm -Xclang -no-opaque-pointers -c $name.cl -o - |
		llvm-spirv-15 --spirv-max-version=1.2 -o $name.spv -
done
