package images

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContainersGiveBackWhatWasPutInThem(t *testing.T) {
	for name, containers := range map[string][]string{
		"saxpy.offload":  {"offload binary"},
		"nested.offload": {"offload binary", "offload binary"},
		"embedded.elf":   {"host file", "offload binary"},
		"embedded.coff":  {"host file", "offload binary"},
		"embedded.ar":    {"archive", "host file", "offload binary"},
		"plain.bundle":   {"bundle"},
		"zstd-v2.bundle": {"compressed bundle", "bundle"},
		"zstd-v3.bundle": {"compressed bundle", "bundle"},
		"bundle.elf":     {"host file"},
	} {
		t.Run(name, func(t *testing.T) {
			want := []*Image{sampleImage(t, "saxpy.spv"), sampleImage(t, "saxpy.ptx")}
			want[0].Containers, want[1].Containers = containers, containers
			if slices.Contains(containers, "offload binary") {
				want[0].CompileOptions = "-cl-mad-enable"
			}
			assert.Equal(t, want, parsed(t, sample(t, name)).Images)
		})
	}
}

func TestFatbinsAreUnwrappedHoweverTheyAreCompressed(t *testing.T) {
	for _, name := range samples(t, "*.fatbin", "fatbin.elf") {
		file := parsed(t, sample(t, name))
		require.Equal(t, []string{"cubin sm_90", "ptx sm_90"}, targets(file), name)
		assert.Equal(t, sample(t, "saxpy-sm_90.cubin"), file.Images[0].Data, name)
		assert.Equal(t, sampleImage(t, "saxpy.ptx").Kernels, file.Images[1].Kernels, name)
		assert.NotContains(t, string(file.Images[1].Data), "\x00", name)
	}
}

func TestOpenMPLibraryIsUnwrappedDownToItsSPIRV(t *testing.T) {
	image := sampleImage(t, "openmp.elf")
	assert.Equal(t, []string{"host file", "offload binary", "ELF wrapper"}, image.Containers)
	assert.Equal(t, sampleImage(t, "saxpy.spv").Kernels, image.Kernels)
}

func TestOclocBinaryForSeveralDevicesGivesAnImageForEach(t *testing.T) {
	file := parsed(t, sample(t, "devices.ar"))
	assert.Equal(t, []string{"zebin tgllp", "zebin pvc", "spirv "}, targets(file))
	assert.Empty(t, file.Skipped)
}

func multiPartWrapper(t testing.TB, version, count string) []byte {
	notes := slices.Concat(
		wrapperNote(wrapperVersionNote, version),
		wrapperNote(wrapperImageNote, "0\x000\x00-native\x00"),
		wrapperNote(wrapperImageNote, "1\x001\x00-compile\x00-link"),
		wrapperNote(wrapperCountNote, count))
	return wrapperELF32(notes, []string{"0_0", "0_1", "1"},
		sample(t, "saxpy-pvc.zebin"), sample(t, "globals.zebin"), sample(t, "saxpy.spv"))
}

func TestEachPartOfAWrapperIsAnImageWithItsOptions(t *testing.T) {
	file := parsed(t, multiPartWrapper(t, "1.0", "2"))
	require.Equal(t, []string{"zebin pvc", "zebin pvc", "spirv "}, targets(file))
	for i, want := range [][2]string{{"-native", ""}, {"-native", ""}, {"-compile", "-link"}} {
		assert.Equal(t, want, [2]string{file.Images[i].CompileOptions, file.Images[i].LinkOptions})
	}
	assertRefused(t, multiPartWrapper(t, "2.0", "2"), `version "2.0"`)
	assertRefused(t, multiPartWrapper(t, "1.0", "3"), "holds 2 of its 3 images")
}

func TestOffloadBinaryOfVersion2HoldsSeveralEntries(t *testing.T) {
	file := parsed(t, offloadV2(
		offloadEntry{texts: []string{keyTriple, "spirv64-intel", keyLinkOptions, "-link", "other", "x"}, data: sample(t, "saxpy.spv")},
		offloadEntry{flags: offloadMetadataOnly},
		offloadEntry{data: sample(t, "saxpy.ptx")}))
	require.Equal(t, []string{"spirv ", "ptx sm_90"}, targets(file))
	assert.Equal(t, "-link", file.Images[0].LinkOptions)
	assert.Len(t, file.Skipped, 1)
}

// LLVM writes all the string entries together, then one table in which strings
// share their ends, and then the images with no padding between them.
func TestOffloadBinaryOfVersion2IsReadInLLVMsOwnLayout(t *testing.T) {
	text, code := sample(t, "saxpy.ptx"), sample(t, "saxpy.spv")
	const entriesAt, stringsAt, tableAt, table = 32, 112, 184, "\x00link-opts\x00subarch\x00sm_90\x00"
	const textAt = tableAt + 32
	codeAt := textAt + len(text)
	require.NotZero(t, codeAt%4)
	size := alignUp(codeAt+len(code), 8)

	data := appendUint64s([]byte("\x10\xff\x10\xad\x02\x00\x00\x00"), size, entriesAt, 2)
	data = appendUint64s(data, 2<<16|5, stringsAt, 1, textAt, len(text))
	data = appendUint64s(data, 8<<16|6, stringsAt+24, 2, codeAt, len(code))
	data = appendUint64s(data, tableAt+14, tableAt+19, 5) // arch=sm_90
	data = appendUint64s(data, tableAt+14, tableAt, 0)    // arch=
	data = appendUint64s(data, tableAt+1, tableAt+5, 5)   // link-opts=-opts
	data = append(append(data, table...), make([]byte, textAt-tableAt-len(table))...)
	file := parsed(t, slices.Concat(data, text, code, make([]byte, size-codeAt-len(code))))
	require.Equal(t, []string{"ptx sm_90", "spirv "}, targets(file))
	assert.Equal(t, code, file.Images[1].Data)
	assert.Equal(t, "-opts", file.Images[1].LinkOptions)
}

func TestBundleCompressedWithZlibIsRead(t *testing.T) {
	assert.Equal(t, []string{"spirv ", "ptx sm_90"}, targets(parsed(t, zlibBundleV1(sample(t, "plain.bundle")))))
}

func TestJoinedFilesMayBePaddedButNotFollowedByJunk(t *testing.T) {
	for _, name := range []string{"saxpy.offload", "lz4.fatbin", "plain.bundle", "zstd-v3.bundle"} {
		one := sample(t, name)
		assert.Len(t, parsed(t, slices.Concat(one, make([]byte, 24), one, make([]byte, 3))).Images, 4, name)
		assertRefused(t, slices.Concat(one, []byte("junk")), "junk follows")
	}
}

func TestCodeForOthersIsSkippedWithTheReason(t *testing.T) {
	file := parsed(t, slices.Concat(sample(t, "bitcode.offload"), sample(t, "saxpy.offload")))
	assert.Len(t, file.Images, 2)
	require.Len(t, file.Skipped, 1)
	assert.Contains(t, file.Skipped[0], `offload binary entry "spirv64-intel": LLVM bitcode`)
	assert.Contains(t, parsed(t, sample(t, "embedded.ar")).Skipped[0], `"host.elf": host code`)
}

func TestDamagedImageInAContainerIsAnError(t *testing.T) {
	for _, name := range []string{"saxpy.offload", "nested.offload", "embedded.ar", "plain.bundle", "openmp.elf"} {
		for _, offset := range []int{0, 22} { // the magic number, and the first instruction's length
			data := sample(t, name)
			data[bytes.Index(data, []byte("\x03\x02\x23\x07"))+offset] = 0
			assertRefused(t, data, " entry ")
		}
	}
}

func TestCompressedBundleIsCheckedAgainstItsChecksum(t *testing.T) {
	data := sample(t, "zstd-v3.bundle")
	data[24]++
	assertRefused(t, data, "checksum")
}

func TestEntriesThatShareBytesAreRefused(t *testing.T) {
	data := offloadV2(offloadEntry{data: sample(t, "saxpy.spv")}, offloadEntry{})
	records := data[offloadHeaderSize:]
	copy(records[offloadEntrySize:], records[:offloadEntrySize])
	assertRefused(t, data, "overlap")
}

func TestNestingIsLimited(t *testing.T) {
	data := sample(t, "library.spv")
	for range maxNesting {
		data = offloadV2(offloadEntry{data: data})
	}
	assert.Len(t, onlyImage(t, data).Containers, maxNesting)
	assertRefused(t, offloadV2(offloadEntry{data: data}), "nested deeper than the limit of 8")
}

func TestImagesAndEntriesAreLimited(t *testing.T) {
	image := offloadV2(offloadEntry{data: sample(t, "library.spv")})
	assert.Len(t, parsed(t, bytes.Repeat(image, maxImages)).Images, maxImages)
	assertRefused(t, bytes.Repeat(image, maxImages+1), "limit of 4096 images")
	assertRefused(t, offloadV2(make([]offloadEntry, maxEntries+1)...), "limit of 16384 entries")
	assertRefused(t, offloadV2(offloadEntry{texts: []string{keyCompileOptions, strings.Repeat("x", maxOptionsSize+1)}}), "16 KiB")
}

func TestFalseSizesAreRefusedBeforeMemoryIsSetAside(t *testing.T) {
	for size, want := range map[uint64]string{maxDecompressed + 1: "limit of 1 GiB", maxDecompressed: "cannot hold", 100: "decompress"} {
		bundle, fatbin := sample(t, "zstd-v3.bundle"), sample(t, "lz4.fatbin")
		le.PutUint64(bundle[16:], size)
		le.PutUint64(fatbin[fatbinHeaderSize+56:], size)
		for _, data := range [][]byte{bundle, fatbin} {
			assert.Less(t, allocatedBytes(func() { assertRefused(t, data, want) }), uint64(1<<20))
		}
	}
}

func TestDecompressionLimitCoversTheWholeFile(t *testing.T) {
	w := walker{decompressed: maxDecompressed - uint64(len(sample(t, "plain.bundle")))}
	require.NoError(t, w.visitTop(sample(t, "zstd-v3.bundle")))
	assert.ErrorContains(t, w.visitTop(sample(t, "zstd-v3.bundle")), "limit of 1 GiB")
}
