package images

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNativeBinariesNameTheirArchitecture(t *testing.T) {
	for format, archs := range map[Format][]string{Zebin: {"tgllp", "dg1", "acm-g10", "pvc"}, Cubin: {"sm_90", "sm_90a", "sm_100"}} {
		for _, arch := range archs {
			data := sample(t, "saxpy-"+arch+"."+string(format))
			image := onlyImage(t, data)
			assert.Equal(t, format, image.Format)
			assert.Equal(t, arch, image.Arch)
			assert.Equal(t, data, image.Data)
		}
	}
}

func TestZebinWithAnIPVersionIsNamedByIt(t *testing.T) {
	unusedNote := []byte("\x02\x00\x00\x00IntelGT\x00\x00\x00\x00\x00")
	ipNote := le.AppendUint32([]byte("\x06\x00\x00\x00IntelGT\x00"), 0x05004000)
	assert.Equal(t, "bmg", onlyImage(t, bytes.Replace(sample(t, "saxpy-pvc.zebin"), unusedNote, ipNote, 1)).Arch)
}

func TestZebinHasTheSignaturesOfTheSPIRVItKept(t *testing.T) {
	assert.Equal(t, sampleImage(t, "signatures-translated.spv").Kernels, sampleImage(t, "signatures.zebin").Kernels)
}

func TestZebinWithoutSPIRVIsDescribedFromItsMetadata(t *testing.T) {
	stripped := func(name string) *Image {
		return onlyImage(t, bytes.Replace(sample(t, name), []byte(".spv\x00"), []byte(".off\x00"), 1))
	}
	image := stripped("signatures.zebin")
	assert.Equal(t, []string{
		"scalars(c int8, s int16, i int32, l int64, f float32, d float64, out pointer)",
		"vectors(four 16 bytes, three 16 bytes, out pointer)",
		"structs(p 24 bytes, t 5 bytes, out pointer)",
		"reduce(in pointer, scratch local pointer, out pointer)",
		"walk(list pointer, out pointer)",
		"nothing()",
	}, signatures(image))
	assert.Equal(t, [3]int{64, 2, 1}, kernel(t, image, "reduce").RequiredGroup)
	assert.Equal(t, []string{"sample(opaque, opaque, pointer)"}, signatures(stripped("texture.zebin")))
}

func TestZebinListsGlobalsButNotTheCompilersOwnSymbols(t *testing.T) {
	image := sampleImage(t, "globals.zebin")
	want := sampleImage(t, "globals.spv").Globals
	for i := range want {
		want[i].Type = nil // which a zebin does not record
	}
	assert.ElementsMatch(t, want, image.Globals)
	assert.Equal(t, []string{"count(*int32)"}, signatures(image))
}

func TestZebinKernelWithoutCodeIsRefused(t *testing.T) {
	assertRefused(t, bytes.Replace(sample(t, "saxpy-pvc.zebin"), []byte(".text.saxpy"), []byte(".text.other"), 1), "has no code")
}

func TestCubinParametersMatchThoseOfItsPTX(t *testing.T) {
	for _, name := range []string{"kernels", "signatures"} {
		source, cubin := sampleImage(t, name+".ptx"), sampleImage(t, name+".cubin")
		assert.Len(t, cubin.Kernels, len(source.Kernels))
		assert.Equal(t, source.Globals, cubin.Globals)
		assert.Empty(t, cubin.Imports)
		for _, want := range source.Kernels {
			got := kernel(t, cubin, want.Name)
			if !assert.Len(t, got.Params, len(want.Params)) {
				continue
			}
			for i, p := range want.Params {
				assert.Equal(t, p.Type.Size, got.Params[i].Type.Size)
				assert.Contains(t, []Kind{p.Type.Kind, Bits}, got.Params[i].Type.Kind)
			}
			if want.DynamicLocal == Used {
				assert.Equal(t, MaybeUsed, got.DynamicLocal)
			}
		}
	}
}

func TestCubinKernelWithNoSharedMemoryHasNoDynamicLocal(t *testing.T) {
	assert.Empty(t, sampleImage(t, "saxpy-sm_90.cubin").Kernels[0].DynamicLocal)
}
