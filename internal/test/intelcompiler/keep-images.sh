# shellcheck shell=bash disable=SC2154
# Gathers the images that tests generate. The caller sets $repo.

# keep_images FOLDER makes every later build of Hoist's compiler leave a copy of its images in a new
# folder. It does so with an overlay. In GOFLAGS that reaches the commands that the tests build, even
# through go tool, which takes no build tags.
keep_images() {
	local overlay=$1/.overlay
	mkdir -p "$overlay" || return
	sed 's/^func Compile(/func compileWithoutKeeping(/' "$repo/internal/compiler/compiler.go" >"$overlay/compiler.go"
	cat >"$overlay/overlay.json" <<-END
		{"Replace": {
			"$repo/internal/compiler/compiler.go": "$overlay/compiler.go",
			"$repo/internal/compiler/keep.go": "$repo/internal/test/intelcompiler/testdata/keep/keep.go"
		}}
	END
	GOFLAGS="$(go env GOFLAGS) -overlay=$overlay/overlay.json"
	export GOFLAGS TEST_IMAGES_DIR=$1
}
