package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBindingsOfFusedKernelsStillFuse(t *testing.T) {
	genBackend(t)
	require.Equal(t, "verified\n", newUser(t, "fused").goTool("run", "."))
}
