package main

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
)

// needGPU returns the device that hoist run should pick.
func needGPU(t *testing.T) devices.Info {
	infos := listDevices(t, "devices", "--json")
	i := slices.IndexFunc(infos, func(info devices.Info) bool { return info.Backend != "host" })
	if i < 0 {
		t.Skip("no device here runs SPIR-V or PTX: try HOIST_DEVICE=levelzero scripts/with-driver exec")
	}
	return infos[i]
}

func needExecution(t *testing.T) devices.Info {
	if strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") {
		t.Skip("Intel's driver executes nothing without a GPU")
	}
	return needGPU(t)
}

// packedKernels returns one file with the test kernels as SPIR-V and PTX.
func packedKernels(t *testing.T) string {
	out := filepath.Join(t.TempDir(), "kernels.hoist")
	succeed(t, "pack", "-o", out, scratchFile(t, testkernels.PTX()), scratchFile(t, testkernels.SPIRV()))
	return out
}

func fileOf[T any](t *testing.T, values ...T) string { return scratchFile(t, layout.Bytes(values)) }

func valuesIn[T any](t *testing.T, path string) []T {
	data := content(t, path)
	values := make([]T, len(data)/layout.Size[T]())
	_, err := binary.Decode(data, binary.LittleEndian, values)
	require.NoError(t, err)
	return values
}

// runWords runs a packed test kernel. Each @ in the line stands for the next file.
func runWords(t *testing.T, line string, files ...string) []string {
	words := strings.Fields(line)
	for i, word := range words {
		if strings.Contains(word, "@") {
			words[i], files = strings.Replace(word, "@", files[0], 1), files[1:]
		}
	}
	return append([]string{"run", packedKernels(t)}, words...)
}

func TestRunComputesFromAPackedFile(t *testing.T) {
	dev := needExecution(t)
	x, y := fileOf[float32](t, 1, 2, 3), fileOf[float32](t, 10, 20, 30)
	o := hoist(t, runWords(t, "saxpy --items 3 f32:-2.5 in:@ inout:@ i32:3", x, y)...)
	require.Zero(t, o.status, o.stderr)
	assert.Equal(t, []float32{7.5, 15, 22.5}, valuesIn[float32](t, y))
	assert.Equal(t, []float32{1, 2, 3}, valuesIn[float32](t, x))
	assert.Regexp(t, `^saxpy: \d+\.\d{3} µs\n$`, o.stdout)
	assert.Contains(t, o.stderr, "running on "+dev.ID)
}

func TestRunPassesOverADeviceThatHasNoImage(t *testing.T) {
	dev := needGPU(t)
	o := hoist(t, runWords(t, "empty --items 1 --device host,"+dev.ID)...)
	require.Zero(t, o.status, o.stderr)
	assert.Contains(t, o.stderr, "running on "+dev.ID)
}

func TestRunPassesNumbersOfEveryWidth(t *testing.T) {
	needExecution(t)
	out := filepath.Join(t.TempDir(), "with:colon")
	succeed(t, runWords(t, "scalars i8:-128 i64:-9223372036854775808 i16:-0x10 f32:1 u8:255 i32:-5 u16:010 "+
		"u64:18446744073709551615 u32:0xffffffff out:@:80 --items 1 --group 1", out)...)
	assert.Equal(t, []int64{-128, math.MinInt64, -16, 0x3f800000, 255, -5, 10, -1, math.MaxUint32, 0}, valuesIn[int64](t, out))
}

func TestRunPassesAStructAsBytes(t *testing.T) {
	needExecution(t)
	out, value := scratchFile(t, nil), layout.Bytes([]testkernels.Padded{{A: 2, B: 3 << 40, C: 4, D: 1, E: 6}})
	succeed(t, runWords(t, "padded --items 1 u8:1 bytes:"+hex.EncodeToString(value)+" u16:7 out:@:56", out)...)
	assert.Equal(t, []uint64{1, 2, 3 << 40, 4, 0x3f800000, 6, 7}, valuesIn[uint64](t, out))
}

func TestRunPassesVectorsAsBytes(t *testing.T) {
	if dev := needExecution(t); !dev.Float64 || dev.Backend != "levelzero" {
		t.Skip("the file is SPIR-V that needs float64")
	}
	out := scratchFile(t, nil)
	succeed(t, "run", sample("signatures.spv"), "vectors", "--items", "1", "bytes:"+hex.EncodeToString(layout.Bytes([]float32{1, 2, 3, 4})),
		"bytes:"+hex.EncodeToString(layout.Bytes([]int32{0, 0, -2, 0})), "out:"+out+":16")
	assert.Equal(t, []float32{-2, -4, -6, -8}, valuesIn[float32](t, out))
}

func TestRunGivesLocalMemoryAndMayWriteOverAnInput(t *testing.T) {
	needExecution(t)
	data := fileOf[uint32](t, 1, 2, 3, 4, 5, 6, 7, 8)
	succeed(t, runWords(t, "reduce --items 8 --group 4 in:@ out:@:8 local:16 i32:8", data, data)...)
	assert.Equal(t, []uint32{10, 26}, valuesIn[uint32](t, data))
}

func TestRunTakesGridsOfThreeDimensions(t *testing.T) {
	needExecution(t)
	out := scratchFile(t, nil)
	succeed(t, runWords(t, "places --items 4x3X2 --group 2x3x1 out:@:1536 i32:4 i32:3 i32:2", out)...)
	assert.Equal(t, testkernels.Place{
		Global: [3]uint32{3, 2, 1}, Local: [3]uint32{1, 2, 0}, Group: [3]uint32{1, 0, 1},
		Size: [3]uint32{2, 3, 1}, Count: [3]uint32{2, 1, 2}, Visits: 1,
	}, valuesIn[testkernels.Place](t, out)[23])
}

func TestRunTakesNullAndEmptyBuffers(t *testing.T) {
	needExecution(t)
	out, empty := scratchFile(t, nil), scratchFile(t, nil)
	succeed(t, runWords(t, "load_or --items 1 null u32:9 out:@:4", out)...)
	assert.Equal(t, []uint32{9}, valuesIn[uint32](t, out))
	succeed(t, runWords(t, "saxpy --items 0 f32:1 in:@ out:@:0 i32:0", empty, out)...)
	assert.Empty(t, content(t, out))
}

func TestRunThatTheDeviceRefusesChangesNoFile(t *testing.T) {
	needGPU(t)
	y := fileOf[float32](t, 1)
	fail(t, "got int64, want int32", runWords(t, "saxpy --items 1 f32:2 in:@ inout:@ i64:1", y, y)...)
	fail(t, "the group has", runWords(t, "saxpy --items 1 --group 1000000 f32:2 in:@ out:@:4 i32:1", y, y)...)
	fail(t, "argument 3, ", runWords(t, "saxpy --items 1 f32:2 in:@ out:@:9000000000000000 i32:1", y, y)...)
	assert.Equal(t, []float32{1}, valuesIn[float32](t, y))
}

func TestRunNamesTheMistake(t *testing.T) {
	for line, want := range map[string]string{
		"":                                   "usage: hoist run FILE KERNEL",
		"empty":                              "needs --items",
		"empty --items -1":                   `--items "-1": want N, NxM or NxMxK`,
		"empty --items 1x1x1x1":              `--items "1x1x1x1"`,
		"empty --items 0x100":                `--items "0x100"`,
		"empty --items 1 --group 0":          `--group "0"`,
		"empty --items 1 --device host":      "no image for the device: host:0",
		"emtpy --items 1 --device host":      "the program has churn, empty",
		"churn --items 1 null":               "got 1 arguments, want the 2 of churn(",
		"churn --items 1 null u8:300":        `argument 2, "u8:300": 300 is out of the range of u8, 0 to 255`,
		"churn --items 1 null u32:-1":        "0 to 4294967295",
		"churn --items 1 null i8:128":        "-128 to 127",
		"churn --items 1 null i32:1.5":       `"1.5" is not a whole number`,
		"churn --items 1 null f32:1e39":      "out of the range of f32",
		"churn --items 1 null f16:65520":     "out of the range of f16",
		"churn --items 1 null f32:2,5":       `"2,5" is not a number`,
		"churn --items 1 null 5":             `argument 2, "5": want bytes:HEX`,
		"churn --items 1 null int:5":         "one of i8, ",
		"churn --items 1 null bytes:0g":      `argument 2, "bytes:0g": "g" is not a hexadecimal digit`,
		"churn --items 1 null bytes:123":     "two hexadecimal digits",
		"churn --items 1 null bytes:12":      "got 1 bytes, want 4",
		"churn --items 1 null null":          "the parameter is int32: pass i32:N or u32:N",
		"churn --items 1 u64:1 u32:1":        "pass in:FILE",
		"churn --items 1 in:absent u32:1":    `argument 1, "in:absent"`,
		"churn --items 1 out:x u32:1":        "want out:FILE:BYTES",
		"churn --items 1 out:x:4k u32:1":     `"4k" is not a number of bytes`,
		"churn --items 1 out:no/x:4 u32:1":   `cannot write "no/x"`,
		"mirror --items 1 null null null":    "pass local:BYTES",
		"mirror --items 1 null local:-1 x:1": `"-1" is not a number of bytes`,

		"load_or --items 1 out:x:4 u32:1 out:./x:4": "argument 1 writes the same file",
	} {
		t.Run(line, func(t *testing.T) { fail(t, want, runWords(t, line)...) })
	}
	fail(t, "local:BYTES for its extern __shared__", "run", sample("kernels.ptx"), "direct", "--items", "1", "null")
}

func TestHalfPrecisionIsRoundedToNearestEven(t *testing.T) {
	for text, want := range map[string]uint16{
		"0": 0, "-0": 0x8000, "1": 0x3c00, "-2.5": 0xc100, "0.1": 0x2e66, "65519": 0x7bff, "2049": 0x6800, "2051": 0x6802,
		"2047.9": 0x6800, "6e-8": 1, "1e-9": 0, "6.103e-5": 0x400, "-inf": 0xfc00, "nan": 0x7e00,
	} {
		got, err := parseNumber("f16", text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}

func TestTypesMadeForBytesPassTheLaunchsCheck(t *testing.T) {
	file, err := images.Parse(content(t, sample("signatures-translated.spv")))
	require.NoError(t, err)
	param := func(kernel string, i int) *images.Type { return formsOf(file, kernel)[0].Params[i].Type }
	for _, want := range []*images.Type{param("scalars", 1), param("scalars", 5), param("vectors", 1), param("structs", 0), param("walk", 0).Elem} {
		got, err := layout.Of(goType(want))
		require.NoError(t, err)
		assert.NoError(t, layout.Match(got, want), "%s", want)
	}
}
