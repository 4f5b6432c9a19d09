#!/usr/bin/env bash
# Builds every image with Intel's newer compiler. Its arguments are flags for go test. It exits with 77
# where the compiler or the test driver cannot be prepared.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../../.."
repo=$PWD
# shellcheck source=scripts/lib/prepare-driver.sh
source scripts/lib/prepare-driver.sh
# shellcheck source=scripts/lib/prepare-compiler.sh
source scripts/lib/prepare-compiler.sh

use_intel_compiler
scripts/with-driver --prepare exec

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TEST_IMAGES_DIR=$work/images CGO_ENABLED=0
mkdir "$TEST_IMAGES_DIR"

# A test generates images by calling Hoist's compiler, or by running hoist gen in a module of its own.
generating_packages() {
	go list -f '{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}} ' ./... |
		awk '/ [^ ]*\/internal\/(compiler|test\/usermodule) / { print $1 }'
}

# The overlay makes Hoist's compiler keep its images. In GOFLAGS it reaches the commands that the tests
# build, even through go tool, which takes no build tags.
write_overlay() {
	sed 's/^func Compile(/func compileWithoutKeeping(/' internal/compiler/compiler.go >"$work/compiler.go"
	cat >"$work/overlay.json" <<-END
		{"Replace": {
			"$repo/internal/compiler/compiler.go": "$work/compiler.go",
			"$repo/internal/compiler/keep.go": "$repo/internal/test/intelcompiler/testdata/keep/keep.go"
		}}
	END
}

packages=$(generating_packages)
write_overlay
# What the skipped test generates is committed. Without igc-build, this folder's own tests skip for now.
# shellcheck disable=SC2086
GOFLAGS="$(go env GOFLAGS) -overlay=$work/overlay.json" HOIST_DEVICE=host HOIST_TEST_IGC_BUILD='' \
	go test -count=1 -skip '^TestCommittedBindingsAreCurrent$' $packages

scripts/with-driver exec go test -count=1 -timeout 30m "$@" ./internal/test/intelcompiler
