# shellcheck shell=bash disable=SC2154
# The parts of Intel's newer graphics compiler. The caller sources prepare-driver.sh first.

igc='igc-1.0.17537.20'

# Only a package that is named by its address is installed without solving for its dependencies, which
# the channel does not always have. Debian's libraries stand in for the few that are needed.
prepare_igc() {
	local package=intel-graphics-compiler=${igc#igc-}=h629725b_0 address
	local sum=e6f3c1cb7702fb5e10f24465f92e9c4006c233787f318e77dab99a73c4d41c79
	need "${CXX:-c++}"
	need micromamba
	address=$(micromamba_alone search --json --override-channels -c conda-forge "$package" | sed -n 's/^ *"url": "\(.*\)",*$/\1/p')
	[[ -n $address ]] || cannot "micromamba did not find $package in conda-forge"
	mkdir translator tools
	(
		cd translator || exit
		debian_files libllvmspirvlib14
		link_files ../links '/lib/[a-z0-9_]+-linux-gnu/lib[^/]+\.so[.0-9]*$'
	) || exit
	(
		cd tools || exit
		debian_files spirv-tools
		link_files . '/libSPIRV-Tools\.a$'
	) || exit
	# Debian has this library only as an archive.
	"${CXX:-c++}" -shared -o links/libSPIRV-Tools.so -Wl,--whole-archive tools/libSPIRV-Tools.a -Wl,--no-whole-archive ||
		cannot "Debian's libSPIRV-Tools.a does not link as a shared library"
	conda_create "${address%%$'\n'*}#sha256:$sum"
}

igc_build_source=$repo/internal/test/intelcompiler/testdata/igc-build.cpp

prepare_igc_build() {
	local prefix=$cache/$igc/prefix
	local headers=$prefix/include/igc
	need "${CXX:-c++}"
	say "building igc-build"
	# A compile error is a defect and not a missing tool, so it must not look like a skip.
	# Only the older kind of search path also serves the libraries that the compiler needs.
	"${CXX:-c++}" -std=c++17 -Wall -Wextra -Werror -o igc-build "$igc_build_source" \
		-isystem "$headers" -isystem "$headers/cif" -isystem "$headers/ocl_igc_shared/executable_format" \
		"$prefix/lib/libigc.so.1" -Wl,--disable-new-dtags,-rpath,"$cache/$igc/links:$prefix/lib" || exit 1
}

# use_intel_compiler prepares igc-build, and names it in HOIST_TEST_IGC_BUILD. Its folder changes with
# its source and with the compiler, so the builds that the tests keep there are never stale.
use_intel_compiler() {
	local key
	key=$(cat "$igc_build_source" "$repo/scripts/lib/prepare-compiler.sh" | sha256sum)
	key=igc-build-${key:0:16}
	ensure "$igc" prepare_igc || exit
	ensure "$key" prepare_igc_build || exit
	export HOIST_TEST_IGC_BUILD=$cache/$key/igc-build
}
