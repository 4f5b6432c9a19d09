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
