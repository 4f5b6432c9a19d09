package images

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var pointerSamples = []string{"pointers/O2.spv", "pointers/O0.spv"}

func TestAPointerDeclaredAsBytesGetsTheElementOfItsUses(t *testing.T) {
	for _, name := range pointerSamples {
		assert.Subset(t, signatures(sampleImage(t, name)), []string{
			"scale(*float32, *float64)",
			"divide(*int32, *int16, *int64)",
			"shift(*int32, *int32)",
			"gather(*int32, *float32, *float32)",
			"flag(*int32, *int32, int32)",
			"step_by(*float32, *int8, int64)", // The end is only compared.
			"either(*float32, *float32, int32)",
			"pitched(*float32, int64)",
			"helped(*float32, *float32)",
			"wide(*float32, *float32, *float16)",
			"count(*int32, *int32)",
			"vectors(*[4]float32, *float32)",
			"tiled(*int32, local *int32, *int32)",
			"shared(*float32, *int32, *int8)",
		}, name)
	}
}

func TestAPointerStaysBytesUnlessItsUsesProveOneElement(t *testing.T) {
	for _, name := range pointerSamples {
		assert.Subset(t, signatures(sampleImage(t, name)), []string{
			"unused(*int8)",
			"text(*int8)",
			"header(*int8, int64)",
			"two_structs(*int8, int64, int64)",
			"after_struct(*int8, int64, int64)",
			"two_sizes(*int8, int64)",
			"copy_word(*int8, *int8)",
			"copy_struct(*int8, *int8)",
			"copy_many(*int8, *int8, int64)",
			"clear(*int8)",
			"set_two(*int8)",
			"add_float(*int8, float32)",
			"handed_on(*int8)",
			"by_address(*int8)",
		}, name)
		assert.Equal(t, "*int8", kernel(t, sampleImage(t, name), "kept").Params[0].Type.String(), name)
	}
}

func TestAPointerGetsAStructOnlyWhereEveryUseNamesIt(t *testing.T) {
	assert.Subset(t, signatures(sampleImage(t, "pointers/O0.spv")), []string{
		"two_kinds(*struct{float32, int32})",
		"field(*struct{float32, int32}, int64, int64)",
	})
	assert.Subset(t, signatures(sampleImage(t, "pointers/O2.spv")), []string{"two_kinds(*int8)", "field(*int8, int64, int64)"})
}

func TestADeclaredVectorOfBytesIsKeptWhateverItsUses(t *testing.T) {
	const void, float, char, vector, floats, vectors, signature, function, param, label, cast, value = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	m := newSPIRVModule().entryPoint(function, "k").op(19, void).op(22, float, 32).op(21, char, 8, 0).op(23, vector, char, 4)
	m = m.op(32, floats, 5, float).op(32, vectors, 5, vector).op(33, signature, void, vectors)
	m = m.op(54, void, function, 0, signature).op(55, vectors, param).op(248, label)
	m = m.op(124, floats, cast, param).op(61, float, value, cast).op(253).op(56)
	assert.Equal(t, []string{"k(*[4]int8)"}, signatures(onlyImage(t, m.bytes())))
}

func TestAFloatWhoseSignIsChangedAsAnIntegerIsNotTakenForOne(t *testing.T) {
	assert.Equal(t, "negate(*int8)", kernel(t, sampleImage(t, "pointers/O2.spv"), "negate").String())
	assert.Equal(t, "negate(*float32)", kernel(t, sampleImage(t, "pointers/O0.spv"), "negate").String())
}

func TestAnUntypedPointerGetsTheElementOfItsUses(t *testing.T) {
	const void, float, long, pointer, signature, one, function, param, label, next, value = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	m := newSPIRVModule().entryPoint(function, "k").op(19, void).op(22, float, 32).op(21, long, 64, 0)
	m = m.op(4417, pointer, 5).op(33, signature, void, pointer).op(43, long, one, 1, 0)
	m = m.op(54, void, function, 0, signature).op(55, pointer, param).op(248, label)
	m = m.op(4423, pointer, next, float, param, one).op(61, float, value, next).op(253).op(56)
	assert.Equal(t, []string{"k(*float32)"}, signatures(onlyImage(t, m.bytes())))
}

func TestAPointerThatAnotherModuleGetsStaysBytes(t *testing.T) {
	const void, float, char, floats, bytes, signature, imported, function, param, cast = 1, 2, 3, 4, 5, 6, 7, 10, 11, 13
	m := newSPIRVModule().entryPoint(function, "k").op(71, slices.Concat([]uint32{imported, 41}, spirvString("other"), []uint32{1})...)
	m = m.op(19, void).op(22, float, 32).op(21, char, 8, 0).op(32, floats, 5, float).op(32, bytes, 5, char).op(33, signature, void, bytes)
	m = m.op(54, void, imported, 0, signature).op(55, bytes, imported+1).op(56)
	m = m.op(54, void, function, 0, signature).op(55, bytes, param).op(248, param+1).op(124, floats, cast, param).op(61, float, cast+1, cast)
	assert.Equal(t, []string{"k(*float32)"}, signatures(onlyImage(t, slices.Clone(m).op(253).op(56).bytes())))
	assert.Equal(t, []string{"k(*int8)"}, signatures(onlyImage(t, m.op(57, void, cast+2, imported, param).op(253).op(56).bytes())))
}

// manyBytePointers makes a module whose kernels each pass their pointer to the one
// before. Only the first reads through it.
func manyBytePointers(n int) []byte {
	const void, float, char, floats, bytes, signature, first, ids = 1, 2, 3, 4, 5, 6, 7, 5
	m := newSPIRVModule()
	for i := range n {
		m = m.entryPoint(uint32(first+ids*i), fmt.Sprint("kernel", i))
	}
	m = m.op(19, void).op(22, float, 32).op(21, char, 8, 0).op(32, floats, 5, float).op(32, bytes, 5, char).op(33, signature, void, bytes)
	for i := range n {
		id := uint32(first + ids*i)
		m = m.op(54, void, id, 0, signature).op(55, bytes, id+1).op(248, id+2)
		if i == 0 {
			m = m.op(124, floats, id+3, id+1).op(61, float, id+4, id+3)
		} else {
			m = m.op(57, void, id+3, id-ids, id+1)
		}
		m = m.op(253).op(56)
	}
	return m.bytes()
}

func TestAUseIsFoundAtAnyDepthOfCalls(t *testing.T) {
	assert.Equal(t, "kernel9999(*float32)", onlyImage(t, manyBytePointers(10000)).Kernels[9999].String())
}

func TestTheUsesOfPointersInDamagedSPIRVAreReadSafely(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, name := range pointerSamples {
		original := sample(t, name)
		accepted := 0
		for range 500 {
			data, how := mutate(r, original)
			var err error
			require.NotPanics(t, func() { _, err = Parse(data) }, "%s, %s", name, how)
			if !errors.Is(err, ErrInvalid) {
				require.NoError(t, err)
				accepted++
			}
		}
		assert.Greater(t, accepted, 20, "too few mutants of %s passed the checks", name)
	}
}
