#!/usr/bin/env bash
# Tests the test driver under both loaders. Exits with 77 where they cannot be prepared.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")

if [[ ${1:-} != --inside ]]; then
	for name in exec exec-old; do
		"$here/../../../scripts/with-driver" "$name" "$here/selftest.sh" --inside
	done
	exit
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$here/selftest"
unset ZETEST_DEVICES ZETEST_MEMORY_MIB ZETEST_DISCARD ZETEST_MUTABLE ZETEST_RELEASE ZETEST_FAULT

# The linker does not look for -l libraries on the library path by itself.
IFS=: read -ra folders <<<"$LD_LIBRARY_PATH"
"${CC:-cc}" -std=c11 -g -Wall -Wextra -Werror -pthread -isystem "${HOIST_TEST_DRIVER_LIB%/*}/include" \
	-o "$work/selftest" ../selftest.c ./*.c "$HOIST_TEST_DRIVER_LIB" "${folders[@]/#/-L}" -l:libze_loader.so.1

# check CASE TEXT runs a case, which must succeed and print the text.
check() {
	if ! timeout 120 "$work/selftest" "$1" >"$work/output" 2>&1 || ! grep -q "$2" "$work/output"; then
		cat "$work/output" >&2
		echo "FAIL $HOIST_TEST_DRIVER $1" >&2
		exit 1
	fi
	echo "ok   $HOIST_TEST_DRIVER $1"
}

check execution '^hello 5$'
check leak 'VIOLATION: exit: leaked 1 context'
# The layer would refuse some of the misuse before the driver saw it.
ZE_ENABLE_VALIDATION_LAYER=0 check violations '^hoist-test-driver: VIOLATION: '
ZE_ENABLE_VALIDATION_LAYER=0 ZETEST_MUTABLE=0 check mutable 'VIOLATION: zeCommandListCreate: '
if [[ $HOIST_TEST_DRIVER == exec ]]; then
	ZE_ENABLE_VALIDATION_LAYER=0 check mutable 'VIOLATION: zeCommandListUpdateMutableCommandsExp: '
fi
