package writes

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler"
)

// places returns the indices of the parameters that are written.
func places(t *testing.T, find func([]byte, string) ([]bool, bool), spirv []byte, kernel string) []int {
	t.Helper()
	written, ok := find(spirv, kernel)
	require.True(t, ok, kernel)
	var found []int
	for i := range written {
		if written[i] {
			found = append(found, i)
		}
	}
	return found
}

func TestOnlyTheSlicesThatAGoKernelCanWriteAreFound(t *testing.T) {
	out, err := compiler.Compile(t.Context(), ".", "./testdata/kernels")
	require.NoError(t, err)
	const a, b = 0, 1
	want := map[string][]int{
		"Copy": {b}, "UncheckedBytes": {a}, "OncePerGroup": {b}, "Clear": {a}, "Index": {b}, "Helper": {a},
		"AtomicLoad": {b}, "AtomicLoad64": {b}, "AtomicOr": {a, b}, "WriteEither": {a, b}, "SwapEachRound": {a, b},
		"ReadThenWriteThroughOneVariable": {b}, "ReadTheFirstOnlyInTheFirstRound": {b}, "ThroughGroupMemory": {b},
	}
	require.Len(t, out.Kernels, len(want))
	for kernel, written := range want {
		got := slices.DeleteFunc(places(t, Possible, out.SPIRV, kernel), func(i int) bool { return i > b })
		assert.Equal(t, written, got, kernel)
	}
}

func TestOnlyTheSlicesThatAGoKernelUsesAtomicallyAreFound(t *testing.T) {
	out, err := compiler.Compile(t.Context(), ".", "./testdata/kernels")
	require.NoError(t, err)
	const a, b = 0, 1
	for kernel, want := range map[string][]int{"Copy": nil, "Clear": nil, "AtomicLoad": {a, b}, "AtomicLoad64": {a, b}} {
		// The last parameter is the failure record, which items claim with an atomic.
		const record = 4
		assert.Equal(t, append(want, record), places(t, Atomic, out.SPIRV, kernel), kernel)
	}
}

// If this fails, the compiler emits an instruction that launches take for a write.
func TestEveryPointerInTheWholeLanguageCanBeFollowed(t *testing.T) {
	img := firstSPIRV(t, "../../../compiler/language/kernels_gen.hoist")
	require.NotEmpty(t, img.Kernels)
	m, ok := parse(img.Data)
	require.True(t, ok)
	for _, in := range m.code {
		written := m.writtenBy(in)
		for _, id := range m.lostBy(in) {
			if _, isPointer := m.pointers[id]; isPointer {
				require.Contains(t, written, id, "opcode %d loses a pointer", in.op)
			}
		}
	}
}

func firstSPIRV(t *testing.T, path string) *images.Image {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	file, err := images.Parse(data)
	require.NoError(t, err)
	require.Equal(t, images.SPIRV, file.Images[0].Format)
	return file.Images[0]
}

func TestTheWritesOfForeignKernelsAreShown(t *testing.T) {
	spirv := firstSPIRV(t, "../../../test/testkernels/kernels.spv").Data
	for kernel, want := range map[string][]int{
		"empty": nil, "saxpy": {2}, "reduce": {1, 2}, "matmul": {2}, "load_or": {2}, "store": {0},
		"spin": nil, // whose pointer is not const
	} {
		assert.Equal(t, want, places(t, Shown, spirv, kernel), kernel)
	}
	_, ok := Shown(spirv, "absent")
	assert.False(t, ok)
}

// The IDs of handmade modules. The kernel "k" has one parameter, and the function helper two.
const (
	pointerType = iota + 100
	otherType
	kernel
	param
	helper
	first
	second
	result
	unrelated
	openCL
	fifteen
	allButFifteen
)

func handmade(kernelBody, helperBody []instruction) []byte {
	all := slices.Concat([]instruction{
		{opExtInstImport, []uint32{openCL, 0x6e65704f, 0x732e4c43, 0x6474}}, // "OpenCL.std"
		{opEntryPoint, []uint32{6, kernel, 'k'}},
		{opTypePointer, []uint32{pointerType, 5, otherType}},
		{opConstant, []uint32{otherType, fifteen, 15, 0}},
		{opConstant, []uint32{otherType, allButFifteen, 0xfffffff0, 0xffffffff}},
		{opFunction, []uint32{otherType, kernel, 0, otherType}},
		{opFunctionParameter, []uint32{pointerType, param}},
	}, kernelBody, []instruction{
		{opFunction, []uint32{otherType, helper, 0, otherType}},
		{opFunctionParameter, []uint32{pointerType, first}},
		{opFunctionParameter, []uint32{pointerType, second}},
	}, helperBody)
	words := []uint32{magic, 0, 0, 0, 0}
	for _, in := range all {
		words = append(words, uint32(len(in.operands)+1)<<16|in.op)
		words = append(words, in.operands...)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

func TestAWriteInACalledFunctionIsFollowedToItsArgument(t *testing.T) {
	storesToSecond := []instruction{{opStore, []uint32{second, unrelated}}}
	call := func(args ...uint32) []byte {
		return handmade([]instruction{{opFunctionCall, append([]uint32{otherType, result, helper}, args...)}}, storesToSecond)
	}
	assert.Equal(t, []int{0}, places(t, Shown, call(unrelated, param), "k"))
	assert.Empty(t, places(t, Shown, call(param, unrelated), "k"))
}

func TestAnAddressThatIsComparedIsNoWrite(t *testing.T) {
	spirv := handmade([]instruction{
		{opConvertPtrToU, []uint32{otherType, result, param}},
		{opULessThan, []uint32{otherType, result + 100, result, result}},
	}, nil)
	assert.Empty(t, places(t, Possible, spirv, "k"))
}

func TestAnAddressIsNoWriteOnlyIfEveryUseIsATest(t *testing.T) {
	const number, next = result + 100, result + 101
	compute := func(op, id uint32, operands ...uint32) instruction {
		return instruction{op, append([]uint32{otherType, id}, operands...)}
	}
	store := func(id uint32) instruction { return instruction{opStore, []uint32{unrelated, id}} }
	for name, c := range map[string]struct {
		uses []instruction
		want []int
	}{
		"equal":                 {uses: []instruction{compute(opIEqual, number, result, unrelated)}},
		"low bits":              {uses: []instruction{compute(opBitwiseAnd, number, result, fifteen), store(number)}},
		"remainder":             {uses: []instruction{compute(opUMod, number, result, fifteen), store(number)}},
		"narrowed":              {uses: []instruction{compute(opUConvert, number, result), compute(opBitwiseAnd, next, fifteen, number)}},
		"end compared":          {uses: []instruction{compute(opIAdd, number, result, unrelated), compute(opULessThan, next, unrelated, number)}},
		"high bits":             {[]instruction{compute(opBitwiseAnd, number, result, allButFifteen), store(number)}, []int{0}},
		"compared, then stored": {[]instruction{compute(opULessThan, number, result, unrelated), store(result)}, []int{0}},
		"stored, then compared": {[]instruction{store(result), compute(opULessThan, number, result, unrelated)}, []int{0}},
	} {
		spirv := handmade(append([]instruction{compute(opConvertPtrToU, result, param)}, c.uses...), nil)
		assert.Equal(t, c.want, places(t, Possible, spirv, "k"), name)
	}
}

func TestLoadsOfEveryKindOnlyReadAndStoresWrite(t *testing.T) {
	const volatile, opAtomicSMin, opAtomicUMax, clStoreHalfRounded = 1, 236, 239, 176
	call := func(operands ...uint32) instruction {
		return instruction{opExtInst, append([]uint32{otherType, result, openCL}, operands...)}
	}
	for name, c := range map[string]struct {
		in              instruction
		written, atomic []int
	}{
		"vloadn":            {in: call(clLoadVector, fifteen, param, 4)},
		"vload_half":        {in: call(clLoadHalf, fifteen, param)},
		"vstoren":           {in: call(clStoreVector, unrelated, fifteen, param), written: []int{0}},
		"vstore_half_r":     {in: call(clStoreHalfRounded, unrelated, fifteen, param, 0), written: []int{0}},
		"vstoren elsewhere": {in: call(clStoreVector, unrelated, fifteen, first)},
		"volatile load":     {in: instruction{opLoad, []uint32{otherType, result, param, volatile}}},
		"atomic load":       {in: instruction{opAtomicLoad, []uint32{otherType, result, param, fifteen, fifteen}}, atomic: []int{0}},
		"atomic store":      {instruction{opAtomicStore, []uint32{param, fifteen, fifteen, fifteen}}, []int{0}, []int{0}},
		"atomic min":        {instruction{opAtomicSMin, []uint32{otherType, result, param, fifteen, fifteen, fifteen}}, []int{0}, []int{0}},
		"atomic max":        {instruction{opAtomicUMax, []uint32{otherType, result, param, fifteen, fifteen, fifteen}}, []int{0}, []int{0}},
	} {
		spirv := handmade([]instruction{c.in}, nil)
		assert.Equal(t, c.written, places(t, Possible, spirv, "k"), name)
		assert.Equal(t, c.written, places(t, Shown, spirv, "k"), name)
		assert.Equal(t, c.atomic, places(t, Atomic, spirv, "k"), name)
	}
}

func TestAPointerThatIsLostIsAPossibleWriteButNotAShownOne(t *testing.T) {
	for name, in := range map[string]instruction{
		"made an integer":  {opConvertPtrToU, []uint32{otherType, result, param}},
		"cast to a number": {opBitcast, []uint32{otherType, result, param}},
		"stored in memory": {opStore, []uint32{unrelated, param}},
		"given a built-in": {opExtInst, []uint32{otherType, result, unrelated, 1, param}},
	} {
		spirv := handmade([]instruction{in}, nil)
		assert.Equal(t, []int{0}, places(t, Possible, spirv, "k"), name)
		assert.Empty(t, places(t, Shown, spirv, "k"), name)
	}
}
