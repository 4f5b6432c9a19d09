package images

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
)

func TestPTXFromNvccIsDescribed(t *testing.T) {
	image := sampleImage(t, "kernels.ptx")
	assert.Equal(t, []string{
		"saxpy(float32, pointer, pointer, int32)",
		"mixed(int8, 8 bytes, float64, 24 bytes, pointer)",
		"indirect(pointer)",
		"direct(pointer)",
		"report(int32)",
	}, signatures(image))
	assert.Equal(t, &Type{Kind: Bits, Size: 24, Align: 8}, kernel(t, image, "mixed").Params[3].Type)
	assert.Equal(t, "sm_90", image.Arch)
	assert.Equal(t, []Global{{Name: "counter", Size: 4}, {Name: "table", Size: 64}}, image.Globals)
	assert.Empty(t, image.Imports, "the driver supplies vprintf")
	assert.True(t, image.Float64)
}

func TestPTXFromClangIsDescribed(t *testing.T) {
	image := sampleImage(t, "signatures.ptx")
	assert.Equal(t, []string{
		"scalars(int8, int16, int32, 8 bytes, float32, float64, pointer)",
		"vectors(16 bytes, 16 bytes, pointer)",
		"structs(24 bytes, 5 bytes, pointer)",
		"reduce(pointer, local pointer, pointer)",
		"walk(pointer, pointer)",
		"nothing()",
	}, signatures(image))
	assert.Equal(t, "8.0", image.Version)
	assert.Empty(t, image.Exports)
}

func TestUntypedPTXParametersGetOnlyTheTypeThatTheirUsesProve(t *testing.T) {
	assert.Equal(t,
		"untyped(scale float32, count int32, copied 4 bytes, reused 4 bytes, wide 8 bytes, address pointer, precise float64, unused 4 bytes)",
		kernel(t, sampleImage(t, "src/by-hand.ptx"), "untyped").String())
}

func TestHandWrittenPTXAgreesWithItsCubin(t *testing.T) {
	for _, name := range []string{"src/by-hand.ptx", "by-hand.cubin"} {
		image := sampleImage(t, name)
		large := kernel(t, image, "large")
		assert.Equal(t, "sm_75", image.Arch)
		assert.Equal(t, [3]int{32, 2, 1}, large.RequiredGroup)
		assert.Equal(t, []*Type{{Kind: Bits, Size: 5000, Align: 8}, pointerType(Local), pointerType(Pointer)},
			[]*Type{large.Params[0].Type, large.Params[1].Type, large.Params[2].Type})
		assert.ElementsMatch(t, []Global{{Name: "first", Size: 4}, {Name: "second", Size: 12}, {Name: "pair", Size: 8}}, image.Globals)
	}
}

func TestDynamicSharedMemoryIsFollowedThroughCalls(t *testing.T) {
	image := sampleImage(t, "kernels.ptx")
	for name, want := range map[string]Use{"direct": Used, "indirect": Used, "saxpy": "", "report": ""} {
		assert.Equal(t, want, kernel(t, image, name).DynamicLocal, name)
	}
	assert.Equal(t, MaybeUsed, sampleImage(t, "linked.ptx").Kernels[0].DynamicLocal, "it calls another module")
}

func TestRelocatableCUDACodeListsExportsAndImports(t *testing.T) {
	for _, name := range []string{"linked.ptx", "linked.cubin"} {
		image := sampleImage(t, name)
		assert.Equal(t, []string{"thrice"}, image.Exports, name)
		assert.Equal(t, []string{"bias", "twice"}, image.Imports, name)
	}
}

func TestPTXSavedByHandLoadsTheSame(t *testing.T) {
	text := string(sample(t, "kernels.ptx"))
	text = strings.TrimRight(text, "\n") + "\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide := func(order binary.ByteOrder, text string) string {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
		return string(data)
	}
	want := onlyImage(t, []byte(text))
	for name, saved := range map[string]string{
		"CRLF":               crlf,
		"CR":                 strings.ReplaceAll(text, "\n", "\r"),
		"byte-order mark":    "\ufeff" + text,
		"no final newline":   strings.TrimSpace(text),
		"trailing NULs":      text + "\x00\x00\x00",
		"no-break spaces":    strings.ReplaceAll(text, " ", "\u00a0"),
		"UTF-16":             wide(binary.LittleEndian, "\ufeff"+crlf+"\x00"),
		"UTF-16 with no BOM": wide(binary.LittleEndian, text),
		"UTF-16 big-endian":  wide(binary.BigEndian, "\ufeff"+text),
	} {
		assert.Equal(t, want, onlyImage(t, []byte(saved)), name)
	}
}

func TestPTXCommentsMayHoldAnything(t *testing.T) {
	text := sample(t, "saxpy.ptx")
	image := onlyImage(t, slices.Concat([]byte("/* .entry ghost() { \"\n*/ // na\u00efve caf\xe9 }\n"), text, []byte("// end")))
	assert.Equal(t, onlyImage(t, text).Kernels, image.Kernels)
	assert.False(t, bytes.ContainsFunc(image.Data, func(r rune) bool { return r > '~' }), "NVIDIA's assembler takes only ASCII")
}

func TestNormalizingPTXLeavesTheCallersMemoryAlone(t *testing.T) {
	buffer := []byte(ptxHeader + ".entry k() { ret; }#")
	onlyImage(t, buffer[:len(buffer)-1])
	assert.Equal(t, byte('#'), buffer[len(buffer)-1])
}

// Text that is cut between two declarations is a smaller module, and may load.
func TestPTXCutInsideADeclarationIsRefused(t *testing.T) {
	for _, name := range []string{"kernels.ptx", "saxpy.ptx"} {
		text := sample(t, name)
		for n := range text {
			if _, err := Parse(text[:n]); err == nil {
				kept, _, _ := strings.Cut(string(text[bytes.LastIndexAny(text[:n], ";}")+1:n]), "//")
				whole := bytes.Count(text[:n], []byte("{")) == bytes.Count(text[:n], []byte("}"))
				assert.True(t, whole && strings.TrimSpace(kept) == "", "%s cut at %d", name, n)
			}
		}
	}
}

func TestDamagedPTXIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		".entry k() {\nret;\n":                   "line 5: the text ends where the } that ends k should follow",
		".entry k() { ret; } }":                  `line 4: found "}" where a declaration should be`,
		".entry k() { ret }":                     "lacks its semicolon",
		".entry k(.param .u33 p) { ret; }":       "a known type",
		".entry k() { ret; } .entry k() {}":      "defined twice",
		".func f(); .entry k() { call f; }":      "f is declared but never defined",
		".entry k() { ret; } /* open":            "comment is not closed",
		".entry k() { ret; } // \x00\n;":         "NUL",
		".global .b64 x[9999999999][999999999];": "",
	} {
		assertRefused(t, []byte(ptxHeader+text), want)
	}
}

func TestPTXKeepsTheAlignmentThatAPointerPromises(t *testing.T) {
	params := onlyImage(t, []byte(`.version 7.0
.target sm_70
.address_size 64
.entry k(.param .u64 .ptr .global .align 16 a, .param .u64 .ptr .align 1 b, .param .u64 .ptr .global c) { ret; }
`)).Kernels[0].Params
	assert.Equal(t, &Type{Kind: Pointer, Size: 8, Align: 8, Elem: &Type{Kind: Bits, Align: 16}}, params[0].Type)
	assert.Equal(t, "pointer", params[0].Type.String())
	assert.Equal(t, pointerType(Pointer), params[1].Type)
	assert.Equal(t, pointerType(Pointer), params[2].Type)
}
