package compiler_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler"
)

func TestASeparateKernelHasImagesOfItsOwn(t *testing.T) {
	out, err := compiler.Compile(t.Context(), "testdata/separate", ".")
	require.NoError(t, err)
	file, err := images.Parse(out.Packed)
	require.NoError(t, err)
	var found []string
	for _, img := range file.Images {
		require.Len(t, img.Kernels, 1)
		hasTotal := len(img.Globals) > 0 && img.Globals[0].Name == "Total"
		found = append(found, fmt.Sprint(img.Format, " ", img.Kernels[0].Name, " ", hasTotal))
		if img.Format == images.SPIRV {
			assert.Equal(t, img.Kernels[0].Name == "SquareFloat64", img.Float64)
			accepts(t, img.Data, "spirv-val", "--target-env", "spv1.2")
		}
	}
	var want []string
	for _, kernel := range []string{"Count true", "SquareInt32 false", "SquareFloat64 false"} {
		want = append(want, fmt.Sprint(images.SPIRV, " ", kernel), fmt.Sprint(images.PTX, " ", kernel))
	}
	assert.ElementsMatch(t, want, found)
}

func TestASeparateKernelCannotUseAGlobal(t *testing.T) {
	_, err := compiler.Compile(t.Context(), "testdata/separate/global", ".")
	require.ErrorContains(t, err, "global.go:9:6: kernel Count is separate, so it cannot use a variable that is marked //hoist:global")
}
