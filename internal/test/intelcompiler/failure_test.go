package intelcompiler

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
)

func TestTheUnbuildableImageFailsOnEveryChip(t *testing.T) {
	c := openCompiler(t)
	img := readModule(t, unbuildable)
	linkable := exportsOf(modulesIn(t, root))
	for _, target := range chips {
		native, err := c.build(t, target, c.flags(t, img), img.Data)
		require.NoError(t, err)
		err = checkNative(native, target, img, linkable)
		assert.ErrorIs(t, err, errUnresolved, target.name)
		assert.ErrorContains(t, err, "first_missing", target.name)
	}
}

func TestABinaryOfAnotherChipOrModuleFails(t *testing.T) {
	c := openCompiler(t)
	img := readModule(t, "images/testdata/globals.spv")
	native, err := c.build(t, chips[0], c.flags(t, img), img.Data)
	require.NoError(t, err)
	require.NoError(t, checkNative(native, chips[0], img, nil))

	moreKernels, moreGlobals := *img, *img
	moreKernels.Kernels = slices.Concat(img.Kernels, []images.Kernel{{Name: "absent"}})
	moreGlobals.Globals = slices.Concat(img.Globals, []images.Global{{Name: "absent", Size: 4}})
	for name, err := range map[string]error{
		"another chip":  checkNative(native, chips[1], img, nil),
		"a lost kernel": checkNative(native, chips[0], &moreKernels, nil),
		"a lost global": checkNative(native, chips[0], &moreGlobals, nil),
		"not native":    checkNative(img.Data, chips[0], img, nil),
		"cut short":     checkNative(native[:len(native)/2], chips[0], img, nil),
	} {
		assert.ErrorIs(t, err, errWrongBinary, name)
	}
}

// withSubgroups returns a module whose one kernel is empty, and requires sub-groups of a size.
func withSubgroups(size uint32) []byte {
	const kernel, void, signature, label, bound = 1, 2, 3, 4, 5
	words := []uint32{0x07230203, 0x00010200, 0, bound, 0}
	for _, instruction := range [][]uint32{
		{17, 4},                          // OpCapability Addresses
		{17, 6},                          // OpCapability Kernel
		{17, 58},                         // OpCapability SubgroupDispatch
		{14, 2, 2},                       // OpMemoryModel Physical64 OpenCL
		{15, 6, kernel, 'k'},             // OpEntryPoint Kernel
		{16, kernel, 35, size},           // OpExecutionMode SubgroupSize
		{19, void},                       // OpTypeVoid
		{33, signature, void},            // OpTypeFunction
		{54, void, kernel, 0, signature}, // OpFunction
		{248, label},                     // OpLabel
		{253},                            // OpReturn
		{56},                             // OpFunctionEnd
	} {
		instruction[0] |= uint32(len(instruction)) << 16
		words = append(words, instruction...)
	}
	return bytesOf(words)
}

func TestARefusalHasTheCompilersLog(t *testing.T) {
	c := openCompiler(t)
	for _, target := range chips {
		_, err := c.build(t, target, "", withSubgroups(16))
		require.NoError(t, err, target.name)
		_, err = c.build(t, target, "", withSubgroups(4))
		assert.ErrorIs(t, err, errRefused, target.name)
		assert.ErrorContains(t, err, "sub group size", target.name)
	}
}

func TestAScalarNullCrashesTheTranslator(t *testing.T) {
	c := openCompiler(t)
	img := readModule(t, "internal/test/testkernels/features/images/form.spv")
	require.NotEqual(t, img.Data, withoutScalarNulls(img.Data), "the sample has lost its scalar null")
	_, err := c.build(t, chips[0], c.flags(t, img), img.Data)
	require.ErrorIs(t, err, errCrashed, "if the translator takes these now, remove withoutScalarNulls")
	assert.ErrorContains(t, err, "SPIRVConstantNull::validate")
}

func TestACompilerThatEndsItsProcessHasCrashed(t *testing.T) {
	c := openCompiler(t)
	for _, ending := range []string{"kill -KILL $$", "exit 1", "exit 0"} {
		c.program = filepath.Join(t.TempDir(), "igc-build")
		require.NoError(t, os.WriteFile(c.program, []byte("#!/bin/sh\n"+ending+"\n"), 0o700))
		_, err := c.build(t, chips[0], "", nil)
		assert.ErrorIs(t, err, errCrashed, ending)
	}
}
