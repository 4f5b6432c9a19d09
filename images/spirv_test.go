package images

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSPIRVSignaturesHaveNamesAndFullTypes(t *testing.T) {
	assert.Equal(t, []string{
		"scalars(c int8, s int16, i int32, l int64, f float32, d float64, out *float64)",
		"vectors(four [4]float32, three [3]int32, out *[4]float32)",
		"structs(p struct{int8, float64, [2]int16}, t struct{int8, int32}, out *float64)",
		"reduce(in *float32, scratch local *float32, out *float32)",
		"walk(list *struct{pointer, int32}, out *int32)",
		"nothing()",
	}, signatures(sampleImage(t, "signatures-translated.spv")))
	assert.Equal(t, []string{"sample(opaque, opaque, *[4]float32)"}, signatures(sampleImage(t, "texture.spv")))
}

func TestSPIRVTypesAreLaidOutAsInC(t *testing.T) {
	layout := func(t *Type) []int {
		numbers := []int{t.Size, t.Align}
		for _, f := range t.Fields {
			numbers = append(numbers, f.Offset)
		}
		return numbers
	}
	for _, name := range []string{"signatures.spv", "signatures-translated.spv"} {
		image := sampleImage(t, name)
		assert.Equal(t, []int{24, 8, 0, 8, 16}, layout(kernel(t, image, "structs").Params[0].Type), "padded")
		assert.Equal(t, []int{5, 1, 0, 1}, layout(kernel(t, image, "structs").Params[1].Type), "packed")
		assert.Equal(t, []int{16, 16}, layout(kernel(t, image, "vectors").Params[1].Type), "vector of three")
		assert.Equal(t, [3]int{64, 2, 1}, kernel(t, image, "reduce").RequiredGroup)
		assert.Zero(t, kernel(t, image, "walk").RequiredGroup)
		assert.True(t, image.Float64)
		assert.Empty(t, image.Exports, "the bodies of kernels are not exports")
	}
	assert.False(t, sampleImage(t, "saxpy.spv").Float64)
}

func TestSPIRVListsItsSymbols(t *testing.T) {
	for name, version := range map[string]string{"globals.spv": "1.2", "globals-1.4.spv": "1.4"} {
		image := sampleImage(t, name)
		assert.Equal(t, version, image.Version)
		assert.Equal(t, []Global{
			{"counter", 4, scalarType(Int, 4), false},
			{"primes", 8, &Type{Kind: Array, Size: 8, Align: 2, Elem: scalarType(Int, 2), Len: 4}, true},
			{"table", 64, &Type{Kind: Array, Size: 64, Align: 4, Elem: scalarType(Float, 4), Len: 16}, false},
		}, image.Globals)
		assert.Empty(t, image.Imports, "the driver supplies atomic_inc")
	}
	assert.Equal(t, []string{"twice"}, sampleImage(t, "library.spv").Exports)
	assert.Equal(t, []string{"bias", "twice"}, sampleImage(t, "caller.spv").Imports)
}

func TestSPIRVListsSpecializationConstants(t *testing.T) {
	types := map[uint32]string{}
	for _, c := range sampleImage(t, "constants-translated.spv").Constants {
		types[c.ID] = c.Type.String()
	}
	assert.Equal(t, map[uint32]string{1: "int32", 2: "float32", 3: "int8"}, types)
}

func TestSPIRVGlobalGoesByItsHostAccessName(t *testing.T) {
	const integer, pointer, variable = 1, 2, 3
	m := newSPIRVModule().op(71, append([]uint32{variable, 6188, 3}, spirvString("for_host")...)...)
	m = m.op(21, integer, 64, 0).op(32, pointer, 5, integer).op(59, pointer, variable, 5)
	assert.Equal(t, []Global{{Name: "for_host", Size: 8, Type: scalarType(Int, 8)}}, onlyImage(t, m.bytes()).Globals)
}

func TestSPIRVThatOnlyTheStrictValidatorRejectsIsAccepted(t *testing.T) {
	for _, name := range samples(t, "control*.spv") {
		image := sampleImage(t, name)
		assert.Len(t, kernel(t, image, "report").Params, 3, name)
		assert.Empty(t, image.Imports, name)
	}
}

func TestDebugInformationOfTemplatesAndLambdasIsAccepted(t *testing.T) {
	assert.Equal(t, []string{"report(*float32, int32)"}, signatures(sampleImage(t, "templates-debug.spv")))
}

func TestByteSwappedSPIRVIsPutRight(t *testing.T) {
	original := sample(t, "saxpy.spv")
	swapped := slices.Clone(original)
	for word := range slices.Chunk(swapped, 4) {
		slices.Reverse(word)
	}
	before := slices.Clone(swapped)
	assert.Equal(t, onlyImage(t, original), onlyImage(t, swapped))
	assert.Equal(t, before, swapped, "the input is left alone")
}

func TestNestedSPIRVTypesStaySmallEnoughToWalk(t *testing.T) {
	const void, signature, function, first = 1, 2, 3, 10
	m := newSPIRVModule().entryPoint(function, "k").op(19, void).op(22, first, 32).op(32, first+1, 5, first)
	pointer := uint32(first + 1)
	for range 200 { // each struct points twice to the one before
		m = m.op(30, pointer+1, pointer, pointer).op(32, pointer+2, 5, pointer+1)
		pointer += 2
	}
	image := onlyImage(t, m.op(33, signature, void, pointer).emptyFunction(function, void, signature, pointer).bytes())
	text, err := json.Marshal(image)
	require.NoError(t, err)
	assert.Less(t, len(text), 100_000)
	assert.Equal(t, Pointer, image.Kernels[0].Params[0].Type.Kind)
}

// changeSPIRV sets one word of the first instruction with the given opcode.
func changeSPIRV(t *testing.T, data []byte, opcode uint16, word int, value uint32) []byte {
	t.Helper()
	data = slices.Clone(data)
	for at := 20; at < len(data); at += 4 * int(le.Uint16(data[at+2:])) {
		if le.Uint16(data[at:]) == opcode {
			le.PutUint32(data[at+4*word:], value)
			return data
		}
	}
	require.Failf(t, "no such instruction", "%d", opcode)
	return nil
}

func TestDamagedSPIRVIsRefusedWithTheCause(t *testing.T) {
	// In control.spv, id 2 is the type long, 25 a long, 55 the kernel, 57 a
	// pointer, 77 a vector computed in a loop, and 135 and 145 are blocks.
	data := sample(t, "control.spv")
	for _, c := range []struct {
		opcode uint16
		word   int
		value  uint32
		want   string
	}{
		{17, 0, 17, "length of 0 words"},
		{17, 0, 2<<16 | 9, "not an instruction for kernels"},
		{17, 1, 999, "unknown Capability 999"},
		{11, 2, 0x41414141, "instruction set"},
		{15, 2, 2, "names no function"},
		{16, 0, 3<<16 | 14, "OpenGL"},
		{5, 1, 291, "undefined id 291"},
		{21, 1, 9999, "out of bounds"},
		{21, 1, 1, "defines the id 1 again"},
		{21, 2, 7, "impossible number"},
		{32, 3, 3, "before its definition"},
		{43, 1, 25, "not a type"},
		{253, 0, 1 << 16, "unterminated block"},
		{253, 0, 1<<16 | 54, "too few operands"},
		{249, 1, 135, "no block that it may enter"},
		{249, 1, 146, "belongs to another function"},
		{245, 4, 145, "does not list the blocks"},
		{128, 3, 57, "wrong type"},
		{128, 3, 55, "cannot use the id 55"},
		{124, 1, 11, "wrong type"},
		{12, 4, 120, "unknown OpenCL function"},
		{81, 3, 77, "not computed on every path"},
	} {
		t.Run(c.want, func(t *testing.T) { assertRefused(t, changeSPIRV(t, data, c.opcode, c.word, c.value), c.want) })
	}
}

// Each of these ended the process inside Intel's compiler.
func TestSPIRVThatWouldEndIntelsCompilerIsRefused(t *testing.T) {
	set := func(name string, at int, value uint32) []byte {
		data := sample(t, name)
		le.PutUint32(data[at:], value)
		return data
	}
	assertRefused(t, set("globals.spv", 1600+16, 39), "wrong type") // a vector for an index
	assertRefused(t, set("texture.spv", 456+8, 2), "other than an image")
	assertRefused(t, set("globals.spv", 576+12, 29), "built-in of another type")

	const typedef, pointer, scope, line, firstParam = 3060, 2740, 3948, 5412, 6992
	assertRefused(t, set("control-debug.spv", typedef+40, 0xb200008b), "debug information")
	assertRefused(t, set("control-debug.spv", pointer+20, 136), "debug information") // a string for a type
	assertRefused(t, set("control-debug.spv", pointer+20, 144), "debug information") // itself
	assertRefused(t, set("control-debug.spv", scope+20, 161), "debug information")   // a file for a scope
	data := sample(t, "control-debug.spv")
	assertRefused(t, slices.Concat(data[:scope], data[scope+24:]), "outside any scope")
	assertRefused(t, slices.Concat(data[:firstParam], data[line:line+16], data[firstParam:]), "among a function's parameters")
}

func TestUnknownInstructionsNeedAnUnknownExtension(t *testing.T) {
	const void, integer, signature, function, novel = 1, 2, 3, 4, 60000
	module := func(extension string) []byte {
		m := newSPIRVModule()
		m = slices.Insert(m, len(m)-3, spirvModule{}.op(10, spirvString(extension)...)...)
		m = m.entryPoint(function, "k").op(19, void).op(21, integer, 32, 0).op(novel, 9).op(33, signature, void, integer)
		return m.emptyFunction(function, void, signature, integer).bytes()
	}
	assert.Equal(t, []string{"k(int32)"}, signatures(onlyImage(t, module("SPV_INTEL_from_the_future"))))
	assertRefused(t, module("SPV_INTEL_subgroups"), "opcode 60000")
}
