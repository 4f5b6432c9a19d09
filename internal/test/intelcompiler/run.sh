#!/usr/bin/env bash
# Builds every image with Intel's newer compiler. Its arguments are flags for go test. It exits with 77
# where the compiler or the test driver cannot be prepared. Unless TEST_IMAGES_DIR names a folder of the
# images that tests generate, it first runs those tests.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../../.."
repo=$PWD
# shellcheck source=scripts/lib/go.sh
source scripts/lib/go.sh
# shellcheck source=scripts/lib/prepare-driver.sh
source scripts/lib/prepare-driver.sh
# shellcheck source=scripts/lib/prepare-compiler.sh
source scripts/lib/prepare-compiler.sh
# shellcheck source=internal/test/intelcompiler/keep-images.sh
source internal/test/intelcompiler/keep-images.sh

use_intel_compiler
scripts/with-driver --prepare exec

# A test generates images by calling Hoist's compiler, or by running hoist gen in a module of its own.
generating_packages() {
	go list -f '{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}} ' ./... |
		awk '/ [^ ]*\/internal\/(compiler|test\/usermodule) / { print $1 }'
}

# What the two skipped tests generate is committed. Without igc-build, this folder's own tests skip for now.
generate_images() (
	packages=$(generating_packages)
	keep_images "$TEST_IMAGES_DIR"
	# shellcheck disable=SC2086
	HOIST_DEVICE=host HOIST_TEST_IGC_BUILD='' go test -vet=off -count=1 \
		-skip '^(TestCommittedBindingsAreCurrent|TestAUserInstallsTheCommandAndRunsAKernel)$' $packages
)

if [[ -z ${TEST_IMAGES_DIR:-} ]]; then
	TEST_IMAGES_DIR=$(mktemp -d)
	export TEST_IMAGES_DIR
	trap 'rm -rf "$TEST_IMAGES_DIR"' EXIT
	generate_images
fi

scripts/with-driver exec go test -vet=off -count=1 -timeout 30m ./internal/test/intelcompiler "$@"
