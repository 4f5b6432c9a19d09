#!/usr/bin/env bash
# Rebuilds kernels.spv and kernels.ptx with clang 22 and libclc, and checks the PTX with ptxas.
# features/build.sh rebuilds the other images.
set -euo pipefail
cd "$(dirname "$0")"

clang-22 --target=spirv64v1.2 -cl-std=CL2.0 -O2 -c kernels.cl -o kernels.spv
clang-22 --target=nvptx64-unknown-nvidiacl -march=sm_70 --cuda-feature=+ptx70 -cl-std=CL2.0 -O2 -fno-ident \
	-Xclang -mlink-builtin-bitcode -Xclang "${LIBCLC:-/usr/lib/clc}/nvptx64--nvidiacl.bc" -S kernels.cl -o kernels.ptx

if grep '^\.extern' kernels.ptx; then
	echo "kernels.ptx needs what libclc leaves undefined" >&2
	exit 1
fi
"${PTXAS:-ptxas}" --gpu-name sm_90 kernels.ptx -o /dev/null
