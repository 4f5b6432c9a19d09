package images

import (
	"bytes"
	"errors"
	"regexp"
	"sync"

	"github.com/hoist-gpu/hoist/images/internal/ptx"
	"github.com/hoist-gpu/hoist/images/internal/spirv"
)

// A wrongKind says what an input is, and what to do about it, when it is not
// damaged but is not code that Hoist can load.
type wrongKind string

func (k wrongKind) Error() string { return string(k) }

const (
	expected = "expected SPIR-V, PTX, a native GPU binary, or a container of those"

	errEmpty       wrongKind = "no bytes at all; check that the compiler wrote the file, and that it is embedded or read"
	errUnknownData wrongKind = "data of no known format; " + expected
	errUnknownText wrongKind = "text that does not start with PTX's .version directive; " + expected
	errHostCode    wrongKind = "host code with no device code in it; compile the kernels for spirv64 or nvptx64"
	errPatchTokens wrongKind = "an Intel native binary in the old patch-token format; run ocloc again with --format zebin"
	errAMDCode     wrongKind = "code for an AMD GPU; compile for spirv64 or nvptx64"

	fromLLVM = "; compile the source with clang --target=spirv64v1.2 -c, or --target=nvptx64 -S, without -emit-llvm or -flto"
)

func (k wrongKind) unrecognized() bool { return k == errUnknownData || k == errUnknownText }

func asWrongKind(err error) error {
	if errors.Is(err, spirv.ErrShader) || errors.Is(err, spirv.Err32Bit) || errors.Is(err, ptx.Err32Bit) {
		return wrongKind(err.Error())
	}
	return err
}

var foreignMagics = []struct {
	magic string
	kind  wrongKind
}{
	{"BC\xc0\xde", "LLVM bitcode" + fromLLVM},
	{"\xde\xc0\x17\x0b", "LLVM bitcode" + fromLLVM},
	{"CTNI", errPatchTokens},
	{"!<thin>\n", "a thin archive, which only names its members; load the members themselves"},
	{"\xcf\xfa\xed\xfe", "a Mach-O host file; load the SPIR-V or PTX file itself"},
	{"DXBC", "a DirectX shader; write the kernel in OpenCL C or CUDA C++"},
	{"\x1f\x8b", "a gzip file; decompress it first"},
	{"\x28\xb5\x2f\xfd", "a zstd file; decompress it first"},
	{"PK\x03\x04", "a zip archive; unpack it first"},
	{"version https://git-lfs", "a Git LFS pointer; fetch the real file with git lfs pull"},
}

// foreignTexts are tried in order, the most telling first.
var foreignTexts = []struct {
	pattern string
	kind    wrongKind
}{
	{`(?m)^; SPIR-V|^\s*OpCapability `, "SPIR-V assembly text; assemble it with spirv-as --target-env opencl2.2"},
	{`(?m)^(; ModuleID|target (triple|datalayout) =|define .*@)`, "LLVM IR text" + fromLLVM},
	{`__CLANG_OFFLOAD_BUNDLE____START__`, "a bundle of text files; take it apart with clang-offload-bundler --unbundle"},
	{`(?m)^package \w+\s*(//.*)?$`, "Go source; compile its kernels with hoist gen"},
	{`\b__(global|device)__\b`, "CUDA C++ source; compile it with nvcc -ptx"},
	{`\b(__)?kernel\s+(void|__attribute__)|\bget_global_id\b`, "OpenCL C source; compile it with clang --target=spirv64v1.2 -c"},
	{`(?m)^#version \d`, "GLSL shader source; write the kernel in OpenCL C or CUDA C++"},
	{`\A[^\n]{1,255}\.(spv|ptx|cubin|fatbin|hoist|bin)\n\z`, "a file's name; pass the file's content"},
	{`(?m)^\s*#\s*include\b`, "C or C++ source; compile it with clang --target=spirv64v1.2 -c, or nvcc -ptx"},
}

// identify says what data is, given that it is not an image. The text is data
// after [ptx.Normalize].
func identify(data, text []byte) wrongKind {
	if len(data) == 0 {
		return errEmpty
	}
	for _, m := range foreignMagics {
		if bytes.HasPrefix(data, []byte(m.magic)) {
			return m.kind
		}
	}
	const sample = 16 << 10
	text = text[:min(len(text), sample)]
	if len(text) == 1 || bytes.ContainsFunc(text, func(r rune) bool { return r < '\t' }) {
		return errUnknownData
	}
	for i, pattern := range foreignPatterns() {
		if pattern.Match(text) {
			return foreignTexts[i].kind
		}
	}
	return errUnknownText
}

// foreignPatterns is lazy, since most programs never meet a wrong file.
var foreignPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, t := range foreignTexts {
		patterns = append(patterns, regexp.MustCompile(t.pattern))
	}
	return patterns
})
