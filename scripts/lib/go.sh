# shellcheck shell=bash
# How the scripts run Go. They set no flag that changes compiled code for this platform, so the go
# commands that tests start share their build cache.

export CGO_ENABLED=0
# The compiler, the linter and hoist gen spend much of their time collecting garbage at the default.
export GOGC=${GOGC:-400}

# modules lists the folder of each module, less those in testdata and in hidden folders.
modules() {
	find . \( -name testdata -o -name '.?*' \) -prune -o -name go.mod -exec dirname {} \; | sort
}
