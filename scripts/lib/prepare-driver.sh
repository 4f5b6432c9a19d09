# shellcheck shell=bash disable=SC2154
# The parts that the scripts prepare, one folder of $cache each. The caller sets $repo. A prepare_*
# function starts in its part's empty folder.

: "${cache:=$(realpath -m "${HOIST_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hoist-test}")}"

say() { echo "${0##*/}: $*" >&2; }

# 77 is the customary status for "skipped".
cannot() {
	say "cannot prepare $part: $*"
	exit 77
}

need() { command -v "$1" >/dev/null || cannot "$1 is not installed"; }

# ensure PART FUNCTION prepares a part once. A conda prefix cannot be moved, so a part is made in
# place and counts only when its marker exists; an interrupted one is started afresh.
ensure() {
	local part=$1
	[[ -e $cache/$part/ready ]] && return
	need flock
	mkdir -p "$cache" 2>/dev/null || true
	[[ -w $cache ]] || cannot "$cache is not writable"
	(
		flock 9
		[[ -e $cache/$part/ready ]] && exit
		rm -rf "${cache:?}/$part"
		mkdir "$cache/$part" && cd "$cache/$part" || exit
		"$2"
		touch ready
	) 9>"$cache/$part.lock" </dev/null >&2
}

# Parts may be prepared at the same time, and every micromamba writes to one cache of packages.
micromamba_alone() { flock "$cache/micromamba.lock" micromamba "$@"; }

# conda_create PACKAGE installs a package in ./prefix. Further arguments are options for micromamba.
conda_create() {
	need micromamba
	say "installing $1 from conda-forge"
	micromamba_alone create -q -y -p "$PWD/prefix" --override-channels -c conda-forge "$@" >log 2>&1 ||
		cannot "micromamba could not install $1; see $PWD/log"
}

conda_install() {
	conda_create "$1"
	find "$PWD/prefix/lib" >files
	# A process holds one libstdc++, whichever is asked for first, and Debian's is too old for
	# conda-forge's builds. The newer one serves both.
	link_files links '/lib/libstdc\+\+\.so\.6$'
}

installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# unpack_debian PACKAGE unpacks a package, and those of its dependencies that the system lacks,
# into ./root. Further arguments are options for apt-get.
unpack_debian() {
	local package=$1 plan deb
	shift
	plan=$(apt-get "$@" -s --no-install-recommends install "$package") || return
	# shellcheck disable=SC2046
	apt-get "$@" download $(awk '$1 == "Inst" { print $2 }' <<<"$plan") || return
	for deb in *.deb; do
		dpkg -x "$deb" root && rm "$deb" || return
	done
}

# debian_files PACKAGE writes the paths of a package's files to ./files.
debian_files() {
	if installed "$1"; then
		dpkg-query -L "$1" >files
		return
	fi
	need apt-get
	say "unpacking Debian's $1"
	if ! unpack_debian "$1" >log 2>&1; then
		# The system's package lists may be missing or stale, and only root can update those.
		local own=(-o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache")
		mkdir -p apt/lists/partial apt/cache/archives/partial
		{ apt-get "${own[@]}" update && unpack_debian "$1" "${own[@]}"; } >>log 2>&1 ||
			cannot "apt-get could not download $1; see $PWD/log"
		rm -rf apt
	fi
	find "$PWD/root" >files
}

# link_files FOLDER PATTERN links the paths in ./files that match the pattern into a folder.
link_files() {
	mkdir -p "$1"
	grep -E "$2" files | xargs -r -d '\n' ln -sf -t "$1" || cannot "the package has no file like $2"
}

prepare_new_loader() {
	conda_install 'level-zero=1.33'
	link_files links '/libze_[a-z_]+\.so\.1$'
}

prepare_old_loader() {
	debian_files libze1
	link_files links '/libze_[a-z_]+\.so\.1$'
}

prepare_headers() {
	debian_files libze-dev
	link_files include/level_zero '/include/level_zero/[a-z_]+\.h$'
}

prepare_cuda_header() { conda_create 'cuda-cudart-dev_linux-64=13' --no-deps; }

prepare_opencl() { conda_install intel-opencl-rt; }

prepare_intel() {
	debian_files intel-opencl-icd
	link_files links '/lib/[a-z0-9_]+-linux-gnu/lib[^/]+\.so[.0-9]*$'
	link_files bin '/bin/ocloc$'
}

prepare_test_driver() {
	local opencl=$cache/opencl/prefix source sources=()
	need "${CC:-cc}"
	say "building the test driver"
	for source in "$repo"/internal/test/testdriver/*.c; do
		[[ $source == */selftest*.c ]] || sources+=("$source")
	done
	# The self-test finds the headers beside the driver.
	ln -s "$cache/headers/include" include
	# A compile error is a defect and not a missing tool, so it must not look like a skip.
	# The driver's threads outlive any dlclose, hence nodelete.
	"${CC:-cc}" -std=c11 -O2 -g -Wall -Wextra -Werror -shared -fPIC -fvisibility=hidden -pthread \
		-isystem include -idirafter "$opencl/include" -o libze_hoist_test.so "${sources[@]}" \
		"$opencl/lib/libOpenCL.so.1" -Wl,-rpath,"$opencl/lib" -Wl,-z,nodelete,-z,defs || exit 1
}
