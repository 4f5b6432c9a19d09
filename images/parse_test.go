package images

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrongKindOfFileIsNamedWithARemedy(t *testing.T) {
	for name, want := range map[string][]string{
		"shader.spv":        {"Vulkan", "OpenCL C"},
		"saxpy-32.spv":      {"32-bit", "spirv64"},
		"library-32.ptx":    {"32-bit", "nvptx64"},
		"src/shader.spvasm": {"SPIR-V assembly", "spirv-as"},
		"saxpy.bc":          {"LLVM bitcode", "-emit-llvm"},
		"library.ll":        {"LLVM IR text", "-emit-llvm"},
		"src/saxpy.cl":      {"OpenCL C source", "clang"},
		"src/kernels.cu":    {"CUDA C++ source", "nvcc -ptx"},
		"../doc.go":         {"Go source", "hoist gen"},
		"host.elf":          {"host code", "spirv64"},
		"patch-tokens.bin":  {"patch-token", "--format zebin"},
		"bitcode.offload":   {"container with no", "LLVM bitcode"},
	} {
		for _, words := range want {
			assertRefused(t, sample(t, name), words)
		}
	}
	assertRefused(t, nil, "no bytes")
	assertRefused(t, []byte("kernels/saxpy.spv"), "a file's name")
	assertRefused(t, []byte{1, 2, 3, 4, 5}, "no known format")
	assertRefused(t, []byte(ptxHeader), "defines no kernel")
}

func TestOversizedInputIsRefusedUnread(t *testing.T) {
	assertRefused(t, make([]byte, maxInputSize+1), "limit of 1 GiB")
}

func TestFileCutAtAnyByteIsRefusedOrHarmless(t *testing.T) {
	for _, name := range samples(t, "*.*") {
		if name == "build.sh" {
			continue
		}
		data := sample(t, name)
		whole, _ := Parse(data)
		for n := range data {
			cut, err := Parse(data[:n:n])
			if err != nil {
				if !errors.Is(err, ErrInvalid) {
					t.Fatalf("%s cut to %d bytes gives %v", name, n, err)
				}
				continue
			}
			place := fmt.Sprintf("%s cut to %d of %d bytes", name, n, len(data))
			switch filepath.Ext(name) {
			case ".offload", ".hoist", ".ar": // cut between two members
				require.Equal(t, whole.Images[:len(cut.Images)], cut.Images, place)
			case ".ptx": // cut between two declarations
				require.Subset(t, signatures(whole.Images[0]), signatures(cut.Images[0]), place)
			default:
				t.Fatal(place, "is accepted")
			}
		}
	}
}

var largeModules = map[string]func(kernels int) []byte{"SPIRV": manySPIRVKernels, "SPIRVBytes": manyBytePointers, "PTX": manyPTXKernels}

func allocatedBytes(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestParsingAllocatesInStepWithTheKernels(t *testing.T) {
	for name, build := range largeModules {
		cost := func(kernels int) (count, size float64) {
			data := build(kernels)
			parse := func() { require.Len(t, onlyImage(t, data).Kernels, kernels) }
			return testing.AllocsPerRun(1, parse), float64(allocatedBytes(parse))
		}
		smallCount, smallSize := cost(1000)
		largeCount, largeSize := cost(10000)
		assert.Less(t, largeCount/smallCount, 11.0, name)
		assert.Less(t, largeSize/smallSize, 15.0, "%s, allowing for the steps in which maps and slices grow", name)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, name := range []string{"SPIRV", "SPIRVBytes", "PTX"} {
		for _, kernels := range []int{1000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", name, kernels), func(b *testing.B) {
				data := largeModules[name](kernels)
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					parsed(b, data)
				}
			})
		}
	}
}
