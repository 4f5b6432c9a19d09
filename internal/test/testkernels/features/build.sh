#!/usr/bin/env bash
# Rebuilds images/ with clang 22 and libclc, clang and llvm-spirv 15, ocloc, ptxas and fatbinary, all found on PATH.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Relative names keep this machine's paths out of the outputs.
cp "$here"/*.{cl,cu,ptx} "$scratch"
cd "$scratch"

portable() { # SOURCE OUTPUT FLAG...
	clang-22 --target=spirv64v1.2 -cl-std=CL2.0 -O2 "${@:3}" -c "$1.cl" -o "$2.spv"
	clang-22 --target=nvptx64-unknown-nvidiacl -march=sm_70 --cuda-feature=+ptx70 -cl-std=CL2.0 -O2 -fno-ident "${@:3}" \
		-Xclang -mlink-builtin-bitcode -Xclang "${LIBCLC:-/usr/lib/clc}/nvptx64--nvidiacl.bc" -S "$1.cl" -o "$2.ptx"
}

translated() { # NAME
	clang-15 --target=spir64 -cl-std=CL2.0 -O2 -emit-llvm -Xclang -no-opaque-pointers -c "$1.cl" -o "$1.bc"
	llvm-spirv-15 --spirv-max-version=1.2 "$1.bc" -o "$1.spv"
}

for name in globals library caller launches; do
	portable $name $name
done
# Clang leaves reqd_work_group_size out of PTX.
sed -i '/\.entry fixed(/,/^)/s/^)$/)\n.reqntid 8, 4, 1/' launches.ptx
grep -q reqntid launches.ptx
portable openmp openmp -DWORDS=8
portable openmp openmp-short -DWORDS=3
portable form form -DFORM=1
clang-22 --target=spirv64v1.2 -cl-std=CL2.0 -O2 -c tally.cl -o tally.spv
for name in constants print unbuildable; do
	translated $name
done
clang-22 -x cuda --cuda-device-only --cuda-gpu-arch=sm_70 --cuda-feature=+ptx70 -nocudainc -nocudalib -O2 -fno-ident \
	-Wno-unknown-cuda-version -S print.cu -o print.ptx
for ptx in *.ptx; do
	ptxas -arch=sm_90 -c "$ptx" -o /dev/null
done

ptxas -arch=sm_90 bounded.ptx -o bounded.cubin

portable form native -DFORM=2
ptxas -arch=sm_90 native.ptx -o form.cubin
fatbinary -64 --create=form.fatbin --image3=kind=ptx,sm=70,file=form.ptx --image3=kind=elf,sm=90,file=form.cubin
zebin() { # DEVICE OUTPUT FLAG...
	ocloc compile -q -spirv_input -file native.spv -device "$1" --format zebin -output out -output_no_suffix "${@:3}"
	mv out "$2" 2>/dev/null || mv out.bin "$2"
}
for device in tgllp dg1 pvc; do
	zebin $device form-$device.zebin -options -cl-take-global-address
done
rm -f native.* out.*

(cd "$here" && go run ../../../../cmd/hoist pack -o "$scratch/globals.hoist" "$scratch"/globals.{spv,ptx})
cp ./*.{spv,ptx,cubin,fatbin,zebin,hoist} "$here/images"
