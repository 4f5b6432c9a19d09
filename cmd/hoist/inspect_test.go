package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
)

func TestInspectShowsTheLargestGroup(t *testing.T) {
	out := succeed(t, "inspect", scratchFile(t, features.Images("bounded.ptx")[0]))
	assert.Contains(t, out, "), in groups of 8x4x2 by default and at most\n")
}

func TestInspectShowsTheCXXNamesOfKernelsAndGlobals(t *testing.T) {
	out := succeed(t, "inspect", cxxImage)
	assert.Contains(t, out, "  kernel    _Z4bumpILi4EEvPi(pointer)\n  in C++    bump<4>(int*)\n")
	assert.Regexp(t, `  global    _ZN2fx5totalE, .*\n  in C\+\+    fx::total\n`, out)
	assert.NotContains(t, succeed(t, "inspect", packedKernels(t)), "C++")
}
