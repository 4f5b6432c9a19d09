# shellcheck shell=bash
# Runs checks one after another, and goes on after a failure, so that one run shows them all.

failures=()

# check TITLE COMMAND...
check() {
	local title=$1 TIMEFORMAT="##### $1 took %0Rs, and on the processor %0Us + %0Ss"
	shift
	echo "##### $title"
	{ time "$@" || failures+=("$title"); } 2>&1
}

# report_failures fails if any check did.
report_failures() {
	((${#failures[@]})) || return 0
	printf 'FAILED: %s\n' "${failures[@]}" >&2
	return 1
}
