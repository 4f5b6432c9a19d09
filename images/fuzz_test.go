package images

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

// fuzzParse starts from one format's files, so that mutations stay in its parser.
func fuzzParse(f *testing.F, patterns ...string) {
	for _, name := range samples(f, patterns...) {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := bytes.Clone(data)
		file, err := Parse(data)
		require.True(t, bytes.Equal(before, data), "the input was changed")
		if err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		for _, image := range file.Images {
			for _, k := range image.Kernels {
				for _, p := range k.Params {
					require.True(t, p.Type.Size >= 0 && p.Type.Align > 0, "%v", k)
				}
			}
		}
		packed, err := Pack(file.Images...)
		if err != nil {
			require.ErrorContains(t, err, "NUL") // version 2 allows it in options
			return
		}
		require.Len(t, parsed(t, packed).Images, len(file.Images))
	})
}

func FuzzSPIRV(f *testing.F) {
	for _, name := range pointerSamples {
		f.Add(sample(f, name))
	}
	fuzzParse(f, "*.spv")
}

func FuzzPTX(f *testing.F) {
	f.Add(sample(f, "src/by-hand.ptx"))
	fuzzParse(f, "*.ptx")
}

func FuzzZebin(f *testing.F) { fuzzParse(f, "*.zebin") }

func FuzzCubin(f *testing.F) { fuzzParse(f, "*.cubin") }

func FuzzFatbin(f *testing.F) { fuzzParse(f, "*.fatbin") }

func FuzzOffloadBinary(f *testing.F) {
	f.Add(offloadV2(offloadEntry{texts: []string{keyArch, "pvc"}, data: sample(f, "library.spv")}, offloadEntry{flags: 1}))
	fuzzParse(f, "*.offload")
}

func FuzzWrapper(f *testing.F) {
	f.Add(wrapperELF32(wrapperNote(wrapperImageNote, "0\x001\x00-a\x00-b"), []string{"0"}, sample(f, "library.spv")))
	fuzzParse(f, "openmp.elf")
}

func FuzzBundle(f *testing.F) {
	f.Add(zlibBundleV1(sample(f, "plain.bundle")))
	fuzzParse(f, "*.bundle")
}

func FuzzHostFile(f *testing.F) { fuzzParse(f, "*.elf", "*.coff") }

func FuzzArchive(f *testing.F) { fuzzParse(f, "*.ar") }
