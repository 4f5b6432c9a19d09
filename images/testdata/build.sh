#!/usr/bin/env bash
# Rebuilds the test images from src/ with the real tools, all found on PATH:
# clang, llvm and lld 22 with libclc, clang and llvm-spirv 15, spirv-as, ocloc,
# and nvcc with ptxas and fatbinary.
#
# golden.hoist is not rebuilt: it stands for the files that users have kept.
set -euo pipefail

out=$(cd "$(dirname "$0")" && pwd)
libclc=${LIBCLC:-/usr/lib/clc}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Relative names keep this machine's paths out of the outputs.
cp "$out"/src/* "$scratch"
cd "$scratch"

clang_spirv() { # NAME OUTPUT FLAG...
	clang-22 --target=spirv64v1.2 -cl-std=CL2.0 -O2 "${@:3}" -c "$1.cl" -o "$2"
}

translated_spirv() { # NAME OUTPUT FLAG...
	clang-15 --target=spir64 -cl-std=CL2.0 -O2 -emit-llvm -Xclang -no-opaque-pointers \
		-fno-discard-value-names "${@:3}" -c "$1.cl" -o "$1.tmp"
	llvm-spirv-15 --spirv-max-version=1.2 "$1.tmp" -o "$2"
}

clang_ptx() { # NAME OUTPUT FLAG...
	clang-22 --target=nvptx64-unknown-nvidiacl -march=sm_90 --cuda-feature=+ptx80 -cl-std=CL2.0 -O2 \
		-Xclang -mlink-builtin-bitcode -Xclang "$libclc/nvptx64--nvidiacl.bc" "${@:3}" -S "$1.cl" -o "$2"
}

native() { # INPUT DEVICE OUTPUT FLAG...
	ocloc compile -q -spirv_input -file "$1" -device "$2" -output native -output_no_suffix "${@:4}"
	mv native "$3" 2>/dev/null || mv native.bin "$3"
}

# SPIR-V
for name in saxpy signatures texture globals library caller control; do
	clang_spirv $name $name.spv
done
for name in signatures constants control; do
	translated_spirv $name $name-translated.spv
done
clang_spirv control control-O0.spv -O0
mkdir -p "$out/pointers"
for level in O0 O2; do
	clang_spirv pointers "$out/pointers/$level.spv" -$level
done
translated_spirv control control-debug.spv -O0 -g -fdebug-compilation-dir=. \
	-fdebug-prefix-map="$(clang-15 -print-resource-dir)"=clang
clang-15 --target=spir64 -cl-std=clc++ -O0 -g -fdebug-compilation-dir=. -emit-llvm -Xclang -no-opaque-pointers \
	-c templates.clcpp -o templates.tmp
llvm-spirv-15 --spirv-max-version=1.2 templates.tmp -o templates-debug.spv
clang-22 --target=spirv64 -cl-std=CL2.0 -O2 -c globals.cl -o globals-1.4.spv

# PTX, cubin and fatbin
clang_ptx saxpy saxpy.ptx
clang_ptx signatures signatures.ptx
nvcc -arch=sm_90 -include stdio.h -ptx kernels.cu -o kernels.ptx
nvcc -arch=sm_90 -rdc=true -ptx linked.cu -o linked.ptx
ptxas -arch=sm_90 kernels.ptx -o kernels.cubin
ptxas -arch=sm_90 signatures.ptx -o signatures.cubin
ptxas -arch=sm_90 -c linked.ptx -o linked.cubin
ptxas -arch=sm_75 by-hand.ptx -o by-hand.cubin
rm by-hand.ptx
for arch in 90 90a 100; do
	ptxas -arch=sm_$arch saxpy.ptx -o saxpy-sm_$arch.cubin
done
fat() {
	fatbinary -64 --create="$1" "${@:2}" \
		--image3=kind=elf,sm=90,file=saxpy-sm_90.cubin --image3=kind=ptx,sm=90,file=saxpy.ptx
}
fat plain.fatbin --compress=false
fat zstd.fatbin --compress-all --compress-mode=size
fat lz4.fatbin --compress-all --compress-mode=speed

# Intel native binaries
for device in tgllp dg1 acm-g10 pvc; do
	native saxpy.spv $device saxpy-$device.zebin --format zebin
done
native signatures-translated.spv pvc signatures.zebin --format zebin -options -cl-kernel-arg-info
native texture.spv tgllp texture.zebin --format zebin
native globals.spv pvc globals.zebin --format zebin -options -cl-take-global-address
native saxpy.spv tgllp,pvc devices.ar --format zebin
native saxpy.spv tgllp patch-tokens.bin

# Offload binaries, and the host files that hold them
llvm-offload-binary-22 -o saxpy.offload \
	--image=file=saxpy.spv,triple=spirv64-intel,compile-opts=-cl-mad-enable \
	--image=file=saxpy.ptx,triple=nvptx64-nvidia-cuda,arch=sm_90
llvm-offload-binary-22 -o nested.offload --image=file=saxpy.offload,triple=spirv64-intel
clang-22 --target=spir64 -O2 -emit-llvm -c saxpy.cl -o saxpy.bc
llvm-offload-binary-22 -o bitcode.offload --image=file=saxpy.bc,triple=spirv64-intel
clang-22 -c host.c -o host.elf
clang-22 -c host.c -Xclang -fembed-offload-object=saxpy.offload -o embedded.elf
clang-22 --target=x86_64-pc-windows-msvc -mno-incremental-linker-compatible -c host.c \
	-Xclang -fembed-offload-object=saxpy.offload -o embedded.coff
llvm-ar-22 rcD embedded.ar host.elf embedded.elf
# OpenMP's link step wraps SPIR-V in ELF. It is given a ready module, since a
# target region would need a device runtime that is not packaged.
cp saxpy.spv saxpy.o
llvm-offload-binary-22 -o openmp.tmp --image=file=saxpy.o,triple=spirv64-intel,kind=openmp
clang-22 -c -fPIC host.c -Xclang -fembed-offload-object=openmp.tmp -o openmp.o
clang-22 -fopenmp -fopenmp-targets=spirv64-intel -nogpulib -nostdlib -shared -s \
	-Wl,-z,noseparate-code openmp.o -o openmp.elf
clang-22 -x cuda --cuda-host-only -nocudainc -nocudalib -Wno-unknown-cuda-version \
	-Xclang -fcuda-include-gpubinary -Xclang lz4.fatbin -c registered.cu -o fatbin.elf

# Bundles
bundle() { # TYPE HOST OUTPUT FLAG...
	clang-offload-bundler-22 --type="$1" --output="$3" "${@:4}" \
		--targets=host-x86_64-unknown-linux-gnu,openmp-spirv64-intel-unknown-,openmp-nvptx64-nvidia-cuda--sm_90 \
		--input="$2" --input=saxpy.spv --input=saxpy.ptx
}
bundle bc /dev/null plain.bundle
bundle bc /dev/null zstd-v3.bundle --compress
COMPRESSED_BUNDLE_FORMAT_VERSION=2 bundle bc /dev/null zstd-v2.bundle --compress
bundle o host.elf bundle.elf

# Files of the wrong kind
spirv-as --target-env vulkan1.1 shader.spvasm -o shader.spv
clang-22 --target=spirv32 -O2 -c saxpy.cl -o saxpy-32.spv
clang-22 --target=nvptx-unknown-nvidiacl -march=sm_75 --cuda-feature=+ptx80 -O2 -S library.cl -o library-32.ptx
clang-22 --target=spir64 -O2 -emit-llvm -S library.cl -o library.ll

cp ./*.{spv,ptx,cubin,fatbin,zebin,bin,offload,bundle,elf,coff,ar,bc,ll} "$out"
