package language

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// sample has methods, valid and broken UTF-8, and more bytes than the tests have items.
var sample = rig.Slice[byte](strings.Repeat("GETPUT é€😀\xff\xc3 GET", 5))

func TestPointersSlicesAndLiteralsMatch(t *testing.T) {
	rig.Agree(t, "Pointers", kernels.Over(70).Group(32), ramp[int](5), rig.Zeros[results](70))
}

func TestABufferIsNilWhereItIsOnTheCPU(t *testing.T) {
	answers := func(r *rig.Rig) results {
		out := rig.Upload(r, rig.Zeros[results](1))
		empty := rig.Must(memory.Alloc[int32](r.Stream.Device(), 0))(r)
		defer empty.Close()
		for _, b := range []memory.Buffer[int32]{empty, rig.Upload(r, rig.Zeros[int32](0)).Buffer, rig.Upload(r, rig.Zeros[int32](1)).Buffer} {
			r.OK(prog.Absent(r.Stream, kernels.Groups(1), b, out.Buffer))
		}
		return out.Contents(r)[0]
	}
	assert.Equal(t, answers(rig.StartOn(t, rig.Host)), answers(rig.Start(t)))
}

func TestInterfacesErrorsAndIteratorsMatch(t *testing.T) {
	for _, name := range []string{"Interfaces", "Iterators"} {
		t.Run(name, func(t *testing.T) { rig.Agree(t, name, kernels.Over(70).Group(32), rig.Zeros[results](70)) })
	}
}

func TestCopyIsRightWhereRangesOverlap(t *testing.T) {
	data := rig.Zeros[inner](300)
	for i := range data {
		data[i] = inner{i%3 == 0, int8(i), int64(i) * 1000}
	}
	for _, c := range [][3]int{{0, 1, 299}, {1, 0, 299}, {40, 3, 100}, {3, 40, 100}, {200, 0, 7}, {5, 5, 0}} {
		rig.Agree(t, "Copies", kernels.Groups(1).Group(48), c[0], c[1], c[2], data, rig.Zeros[results](48))
	}
}

func TestStringsAndTablesMatch(t *testing.T) {
	rig.Agree(t, "Texts", kernels.Over(70).Group(32), sample, rig.Zeros[byte](70), rig.Zeros[results](70))
}

func TestAStringOfABufferThatOverlapsAWrittenOneIsReported(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	text, out := rig.Upload(r, sample), rig.Upload(r, rig.Zeros[results](1))
	r.OK(prog.Texts(r.Stream, kernels.Groups(1).Group(1), text.Buffer, text.Buffer, out.Buffer))
	assert.ErrorContains(t, r.Sync(), "overlaps one that is written")
}

func TestFunctionsWithAssemblyOrIntrinsicsMatch(t *testing.T) {
	rig.Agree(t, "Replaced", kernels.Over(70).Group(32), sample, rig.Zeros[results](70))
}

func TestComplexNumbersKeepGosMeaningAtTheirEdges(t *testing.T) {
	rig.NeedFloat64(t)
	var values rig.Slice[complex128]
	edges := []float64{0, math.Copysign(0, -1), 0.1, -3, 1e30, math.Inf(1), math.NaN()}
	for _, re := range edges {
		for _, im := range edges {
			values = append(values, complex(re, im))
		}
	}
	n := len(values) * len(values)
	rig.Agree(t, "Complex", kernels.Over(n), values, rig.Zeros[[7]complex128](n), rig.Zeros[[7]complex64](n))
}

func TestWhatOnlyLooksWrongCompilesAndMatches(t *testing.T) {
	rig.Agree(t, "Lookalikes", kernels.Groups(3), sample, rig.Zeros[results](3))
}

func TestOperandsAreReadWhenTheGoCompilerReadsThem(t *testing.T) {
	rig.Agree(t, "Order", kernels.Over(70).Group(32), rig.Zeros[results](70))
}

func TestUntypedConstantsInShiftsHaveTheGoCompilersTypes(t *testing.T) {
	rig.Agree(t, "ShiftCounts", kernels.Over(70).Group(32), rig.Zeros[results](70))
}

func TestStorageIsNotReusedWhileASlicePointsToIt(t *testing.T) {
	rig.Agree(t, "Storage", kernels.Over(70).Group(32), rig.Zeros[results](70))
}
