# shellcheck shell=bash disable=SC2154
# What each tier runs. The caller, run-tier, sets $repo, the run's folder $work, the tier's folder
# $tier_work, and $share, which is the tier's number of cores.

unset HOIST_DEVICE runner

# These look for a GPU even when HOIST_DEVICE is unset.
discovering_packages=(./internal/test/conformance/... ./devices/{cuda,levelzero} ./devices/levelzero/internal/ze
	./cmd/hoist ./{examples,bench}/...)
# The tests of these take their device from HOIST_DEVICE, or steer the test driver.
device_packages=("${discovering_packages[@]}" ./internal/test/reliability/... ./internal/compiler/{language,builtin}/...
	./kernels/philox/internal/noise)
# These device tests spend their time compiling programs, so they run only in cpu, in exec and on real GPUs.
compiling_packages=(./internal/compiler/{randomkernels/build,stdlib} ./algo/...)
compiling_tests='TestGen[A-Z].*|TestBindingsOf.*|TestForeignBindings.*|TestCommittedBindingsAreCurrent'
# These are in the device packages, but never use the device under test.
deviceless_tests='TestKerneltestFindsNothing.*'
header_test=TestBindingsMatchTheHeader
# The race detector's reports need no debug information, and no other build shares these packages.
race_flags=(-race -gcflags=all=-dwarf=false)

# Each tier runs in a subshell, which these end.
note() { echo "$*" >"$tier_work/note"; }
skip() { note "$*" && exit 77; }
fail() { note "$*" && exit 1; }

have_compiler() {
	local cc=${CC:-cc}
	command -v "${cc%% *}" >/dev/null
}
need_compiler() { have_compiler || skip "no C compiler"; }
have_packages() { [[ $(uname -sm) == "Linux x86_64" ]]; }

prepare() {
	have_packages || skip "the set-up needs Linux on x86-64"
	scripts/with-driver --prepare "$1" 2>&1 | tee "$tier_work/log"
	case ${PIPESTATUS[0]} in
	0) ;;
	77) skip "$(sed -n '$s/^with-driver: //p' "$tier_work/log")" ;;
	*) fail "the set-up did not build" ;;
	esac
}

# go_test keeps the go command to the tier's share of the cores, and lets each test see them all.
# The linter of .ci/run vets every package, so that is not done again here.
go_test() { GOMAXPROCS=$share go test -vet=off -timeout 30m -exec "env -u GOMAXPROCS ${runner:-}" "$@"; }

# go_test_on SETUP ARGUMENT... is go_test on a set-up. The tests collect garbage as often as a user's
# program does, since that is what finds memory which a driver still uses.
go_test_on() {
	local runner="GOGC=100 '$repo/scripts/with-driver' $1"
	go_test -count=1 "${@:2}"
}

# with_own_tests PATTERN... lists the packages that have a test besides the one that hoist gen writes.
# That one only compares files, so the tier cpu alone runs it for the others.
with_own_tests() {
	go list -f '{{.ImportPath}} {{join .TestGoFiles " "}} {{join .XTestGoFiles " "}}' "$@" |
		sed 's/ [^ ]*_gen_test\.go//g' | awk 'NF > 1 { print $1 }'
}

# test_packages SETUP TESTS PATTERN... tests packages on a set-up, less the tests that match TESTS.
# All set-ups share one folder of binaries, in which go test links only those that are missing.
# It names each after its package's folder, and refuses two of one name.
test_packages() {
	local packages
	packages=$(with_own_tests "${@:3}") || return
	# Running true in the place of the tests only links them. The next command reports any failure again.
	# shellcheck disable=SC2086
	(flock 9 && go_test -o "$work/binaries/" -count=1 -exec true $packages &>/dev/null) 9>"$work/binaries.lock"
	# shellcheck disable=SC2086
	go_test_on "$1" -o "$work/binaries/" -skip "^($2)\$" $packages
}

# in_each_module COMMAND... goes on after a failure.
in_each_module() {
	local module status=0
	for module in $(modules); do
		(cd "$module" && "$@") || status=1
	done
	return $status
}

# test_on_cpu FLAG... tests the current module.
test_on_cpu() {
	local packages
	packages=$(go list ./... | grep -v '/internal/test/release$') || return
	# shellcheck disable=SC2086
	HOIST_DEVICE=host go_test "$@" $packages
}

tier_cpu() {
	local flags=(-skip "^$header_test\$") packages status=0
	have_compiler || note "no C compiler: the tests that build C were skipped"
	if [[ -d $work/intel-compiler ]]; then
		# shellcheck source=internal/test/intelcompiler/keep-images.sh
		source internal/test/intelcompiler/keep-images.sh
		keep_images "$work/images" || return
		# A result from the cache would leave no images.
		flags+=(-count=1)
	fi
	in_each_module test_on_cpu "${flags[@]}" || status=1
	go_test -tags hoist_nogpu ./internal/ffi || status=1
	packages=$(with_own_tests ./internal/compiler/language/... ./algo/...) || return
	# shellcheck disable=SC2086
	HOIST_DEVICE=kerneltest go_test $packages || status=1
	return $status
}

tier_release() { go_test -count=1 ./internal/test/release; }

# test_with_race tests the current module. What it leaves out either works in one goroutine, or is a
# benchmark that takes minutes here.
test_with_race() {
	local sequential='internal/test/release|internal/compiler|optimize|randomkernels.*|stdlib|writes|sched|images.*|math32'
	local tests="$header_test|$compiling_tests|$deviceless_tests|TestEveryCaseRunsAndIsVerified" packages
	packages=$(with_own_tests ./... | sed -E "\#/($sequential)\$#d") || return
	# shellcheck disable=SC2086
	CGO_ENABLED=1 HOIST_DEVICE=host go_test "${race_flags[@]}" -short -skip "^($tests)\$" $packages
}

tier_race() {
	need_compiler
	local status=0
	test_with_race || status=1
	# The other modules are a benchmark and an example, which only call these two.
	(cd cluster && test_with_race) || status=1
	return $status
}

tier_race_exec() {
	need_compiler
	prepare exec
	CGO_ENABLED=1 HOIST_DEVICE=levelzero go_test_on exec "${race_flags[@]}" ./internal/test/conformance/...
}

# tier_header PACKAGE VARIABLE PART PATH prepares a part and points the variable at the header in
# it. If that cannot be done, the test looks for an installed header.
tier_header() {
	local package=$1 variable=$2 part=$3 path=$4 why=
	need_compiler
	if [[ -z ${!variable:-} ]] && have_packages; then
		# shellcheck source=scripts/lib/prepare-driver.sh
		source "$repo/scripts/lib/prepare-driver.sh"
		if (ensure "$part" "prepare_${part//-/_}") 2>&1 | tee "$tier_work/log"; then
			export "$variable=$cache/$part/$path"
		else
			why=$(sed -n '$s/^run-tier: //p' "$tier_work/log")
		fi
	fi
	HOIST_TEST_STRICT='' go_test -count=1 -v -run "^$header_test\$" "./devices/$package" | tee "$tier_work/log" || return
	if ! grep -q "^--- PASS: $header_test " "$tier_work/log"; then
		skip "${why:-$(sed -n 's/^ *header_test.go:[0-9]*: //p' "$tier_work/log")}"
	fi
}

tier_selftest() {
	need_compiler
	prepare exec
	prepare exec-old
	internal/test/testdriver/selftest.sh
}

tier_exec() {
	local packages status=0
	prepare exec
	export HOIST_DEVICE=levelzero
	test_packages exec "$deviceless_tests" "${device_packages[@]}" || status=1
	packages=$(with_own_tests "${compiling_packages[@]}") || return
	# shellcheck disable=SC2086
	go_test_on exec $packages || status=1
	(cd bench/algorithms && go_test_on exec .) || status=1
	return $status
}

tier_driver() {
	local status=0
	prepare "$1"
	export HOIST_DEVICE=levelzero
	test_packages "$1" "$deviceless_tests|$compiling_tests" "${device_packages[@]}" || status=1
	# Building the algorithms takes minutes, so of Intel's set-ups only one that has float64 does it.
	if [[ $1 == intel-pvc ]]; then
		go_test_on "$1" -run TestEveryKernel ./algo || status=1
	fi
	return $status
}

tier_intel_none() {
	prepare intel-none
	test_packages intel-none "$deviceless_tests|$compiling_tests" "${discovering_packages[@]}"
}

# test_profile SETUP FLAG... runs what differs from one driver to the next. The flags are for the build.
test_profile() {
	local status=0
	prepare "$1"
	export HOIST_DEVICE=levelzero
	go_test_on "$@" ./internal/test/conformance/... ./devices/levelzero || status=1
	go run "${@:2}" -exec "env GOGC=100 scripts/with-driver $1" ./cmd/hoist selftest || status=1
	return $status
}

tier_portable() {
	need_compiler
	go_test -tags hoist_portable ./internal/ffi ./engine || return
	test_profile exec -tags hoist_portable
}

tier_intel_compiler() {
	have_packages || skip "the set-up needs Linux on x86-64"
	# If the tier cpu takes part, it has started before this one, and leaves the images that tests generate.
	if [[ -d $work/cpu ]]; then
		until [[ -e $work/cpu/result ]]; do sleep 1; done
		export TEST_IMAGES_DIR=$work/images
	fi
	# These builds have no short deadline, so they give way to the tests of other tiers.
	nice internal/test/intelcompiler/run.sh 2>&1 | tee "$tier_work/log"
	case ${PIPESTATUS[0]} in
	0) ;;
	77) skip "$(sed -n '$s/^[^:]*: //p' "$tier_work/log")" ;;
	*) return 1 ;;
	esac
}

tier_gpu() {
	local listed status=0
	[[ $1 == levelzero && -n ${HOIST_TEST_DRIVER:-} ]] && skip "a test set-up hides any real GPU"
	listed=$(go run ./cmd/hoist devices --json) || fail "hoist devices failed"
	grep -qE "\"backend\": *\"$1\"" <<<"$listed" || skip "no such GPU here"
	export HOIST_DEVICE=$1 GOGC=100
	go_test -count=1 "${device_packages[@]}" "${compiling_packages[@]}" || status=1
	(cd bench/algorithms && go_test -count=1 .) || status=1
	return $status
}

run_tier() {
	case $1 in
	header-ze) tier_header levelzero/internal/ze HOIST_TEST_ZE_HEADER headers include/level_zero/ze_api.h ;;
	header-cuda) tier_header cuda/internal/cu HOIST_TEST_CUDA_HEADER cuda-header prefix/targets/x86_64-linux/include/cuda.h ;;
	exec-25 | exec-lnl | exec-bmg) test_profile "$1" ;;
	exec-old | intel-tgllp | intel-dg1 | intel-a770 | intel-pvc) tier_driver "$1" ;;
	cuda | levelzero) tier_gpu "$1" ;;
	*) "tier_${1//-/_}" ;;
	esac
}
