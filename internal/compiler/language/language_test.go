package language

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// edges has the least and greatest value of every integer type, and shift counts around each width.
func edges() rig.Slice[uint64] {
	values := rig.Slice[uint64]{0, 1, 2, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 0x123456789abcdef1, 1<<24 + 1, 1<<63 + 1<<39 + 1, 1<<53 + 1}
	for _, bits := range []int{7, 8, 15, 16, 31, 32, 63} {
		values = append(values, 1<<bits-1, 1<<bits, -(uint64(1) << bits))
	}
	return append(values, math.MaxUint64, math.MaxUint64-8)
}

func TestIntegersKeepGosMeaningAtTheirEdges(t *testing.T) {
	n := len(edges()) * len(edges())
	rig.Agree(t, "Integers", kernels.Over(n), edges(), rig.Zeros[[11]integerResults](n))
}

func TestBitsMatch(t *testing.T) {
	n := len(edges()) * len(edges())
	rig.Agree(t, "Bits", kernels.Over(n), edges(), rig.Zeros[[40]uint64](n))
}

func floatEdges[T float](least, greatest T) (values rig.Slice[T]) {
	for _, v := range []T{0, 1, 0.1, 2.5, 3, 127.9, 255.5, 1<<31 - 128, 1<<32 - 256, 1 << 62, 1 << 63, least, 3 * least, greatest, T(math.Inf(1))} {
		values = append(values, v, -v)
	}
	return append(values, T(math.NaN()))
}

func TestFloat32KeepsGosMeaningAtItsEdges(t *testing.T) {
	values := floatEdges[float32](math.SmallestNonzeroFloat32, math.MaxFloat32)
	n := len(values) * len(values)
	rig.Agree(t, "Floats32", kernels.Over(n), values, edges(), rig.Zeros[floatResults[float32]](n))
}

func TestFloat64KeepsGosMeaningAtItsEdges(t *testing.T) {
	rig.NeedFloat64(t)
	values := floatEdges(math.SmallestNonzeroFloat64, math.MaxFloat64)
	n := len(values) * len(values)
	rig.Agree(t, "Floats64", kernels.Over(n), values, edges(), rig.Zeros[floatResults[float64]](n))
}

func TestAConversionPreventsFusing(t *testing.T) {
	r := rig.Start(t)
	// Fused, x*x - y is 2**-26.
	const x, y = 1 + 0x1p-13, 1 + 0x1p-12
	out, widened := rig.Upload(r, slices.Repeat([]float32{1}, 8)), rig.Upload(r, []float32{1})
	r.OK(prog.Unfused(r.Stream, kernels.Groups(1).Group(2), x, y, out.Buffer))
	r.OK(prog.UnfusedByWidening(r.Stream, kernels.Groups(1), x, y, widened.Buffer))
	assert.Equal(t, make([]float32, 8), out.Contents(r))
	assert.Equal(t, []float32{0}, widened.Contents(r))
}

func TestStructsAndBoolsHaveGosLayout(t *testing.T) {
	seed := record{Tag: 200, inner: inner{true, -128, -1 << 40}, Half: [3]int16{-1, 2, math.MaxInt16}, Ratio: -3, Flags: [3]bool{2: true}}
	all, marks := rig.Zeros[record](75), rig.Zeros[bool](75)
	var table [70]int16
	for i := range table {
		table[i], marks[i], all[i] = int16(-900*i), i%3 == 0, seed
		all[i].Wide += int64(i % 4)
	}
	rig.Agree(t, "Records", kernels.Over(len(all)).Group(16), true, int8(-5), uint16(60000), [3]uint8{1, 128, 255}, seed, table, all, marks)
}

func TestStatementsAndCallsMatch(t *testing.T) {
	for _, name := range []string{"Functions", "Generics", "Flow", "Tables"} {
		t.Run(name, func(t *testing.T) { rig.Agree(t, name, kernels.Over(70).Group(32), rig.Zeros[results](70)) })
	}
}

func TestArraysAndSlicesMatch(t *testing.T) {
	rows := rig.Zeros[[3][2]int32](50)
	for i := range int32(len(rows)) {
		rows[i] = [3][2]int32{{i, -i}, {2 * i, 3}, {5, i * i}}
	}
	rig.Agree(t, "Arrays", kernels.Over(len(rows)).Group(32), rows, rig.Zeros[results](len(rows)))
}

func TestItemsKnowTheirPlace(t *testing.T) {
	for i, grid := range []kernels.Grid{kernels.Groups(12).Group(30), kernels.Groups(4, 3).Group(5, 6), kernels.Groups(2, 3, 2).Group(3, 2, 5)} {
		t.Run(fmt.Sprint(i+1, "D"), func(t *testing.T) { rig.Agree(t, "Positions", grid, rig.Zeros[[20]int](360)) })
	}
}

func ramp[T integer](n int) rig.Slice[T] {
	s := rig.Zeros[T](n)
	for i := range s {
		s[i] = T(i*i - 50*i)
	}
	return s
}

func TestAGroupSharesItsArrays(t *testing.T) {
	rig.Agree(t, "Transpose", kernels.Groups(3, 2).Group(8, 8), 24, ramp[int16](24*16))
}

func TestAnItemReadsWhatItHasJustWritten(t *testing.T) {
	rig.Agree(t, "Reread", kernels.Groups(3).Group(33), ramp[uint32](3*33), rig.Zeros[uint32](3))
}

func TestBarriersWorkInLoops(t *testing.T) {
	for _, size := range []int{1, 37, 256} {
		rig.Agree(t, "Scan", kernels.Groups(5).Group(size), ramp[int64](5*size), kernels.Local[int64](size+3), kernels.Local[int64](size))
	}
}

func TestCodeOutsideItemLoopsTakesEffectOnce(t *testing.T) {
	for _, size := range []int{1, 100} {
		rig.Agree(t, "Once", kernels.Groups(9).Group(size), rig.Zeros[int32](10), rig.Zeros[results](9))
	}
}

func TestAnItemThatIsSingledOutIsNoRace(t *testing.T) {
	rig.Agree(t, "Alone", kernels.Groups(3).Group(40), rig.Slice[int32]{39, 0, 7}, rig.Zeros[results](3))
}

func TestEveryAtomicGivesGosResult(t *testing.T) {
	rig.Agree(t, "AtomicResults", kernels.Groups(3).Group(4), rig.Zeros[cells](12), rig.Zeros[results](12))
}

func TestAtomicsLoseNoUpdate(t *testing.T) {
	rig.Agree(t, "Contend", kernels.Groups(20).Group(96), rig.Zeros[cells](1), rig.Zeros[results](20))
	rig.Agree(t, "Count", kernels.Groups(20).Group(96), rig.Zeros[cells](1))
}

func TestGlobalsStartAsDeclaredAndAreSharedWithTheHost(t *testing.T) {
	r := rig.Start(t)
	scale, totals := rig.Must(prog.Scale(rig.Target))(t), rig.Must(prog.Totals(rig.Target))(t)
	first, last, sums := make([]inner, 1), make([]inner, 1), make([]int32, 8)
	r.OK(queue.Download(r.Stream, first, scale))
	r.OK(queue.Fill(r.Stream, totals, 100))
	r.OK(prog.Accumulate(r.Stream, kernels.Groups(1)))
	r.OK(queue.Upload(r.Stream, scale, []inner{{Small: 4, Wide: 6}}))
	r.OK(prog.Accumulate(r.Stream, kernels.Groups(1)))
	r.OK(queue.Download(r.Stream, last, scale))
	r.OK(queue.Download(r.Stream, sums, totals))
	r.OK(r.Sync())
	assert.Equal(t, inner{true, -3, 1 << 40}, first[0])
	assert.Equal(t, inner{Small: 4, Wide: 7}, last[0])
	assert.Equal(t, []int32{100, 101, 102, 103, 104, 105, 106, 107}, sums)
	r.OK(queue.Upload(r.Stream, scale, first))
	r.OK(r.Sync())
}
