package fast

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestAnItemKeepsItsValuesFromLoopToLoop(t *testing.T) {
	eachShape(t, "Keep", func(t *testing.T, s shape) {
		x := draw(3*s.len(), func(r *rand.Rand) int32 { return r.Int32N(2000) - 1000 })
		rig.Agree(t, "Keep", s.grid(3), 2, x, rig.Zeros[kept](len(x)))
	})
}

func TestItemVarsCanBeSwapped(t *testing.T) {
	for _, rounds := range []int{1, 2, 5} {
		rig.Agree(t, "Alternate", kernels.Groups(2).Group(40), rounds, rig.Zeros[int32](80))
	}
}

func TestAnItemKeepsALargeArray(t *testing.T) {
	rig.Agree(t, "Accumulate", kernels.Groups(2), draw(5, (*rand.Rand).Float32), rig.Zeros[float32](64))
}

func TestAnItemVarCanBeIndexedByData(t *testing.T) {
	const items = 2 * 33
	r := rig.Start(t)
	digits := draw(2000, func(r *rand.Rand) uint8 { return uint8(r.IntN(10)) })
	want := make([][10]int16, items)
	for i, digit := range digits {
		want[i%items][digit]++
	}
	out := rig.Upload(r, rig.Zeros[[10]int16](items))
	r.OK(prog.Count(r.Stream, kernels.Groups(2).Group(33), rig.Upload(r, digits).Buffer, out.Buffer))
	equalElements(t, want, out.Contents(r))

	digits[1234] = 10
	r.OK(prog.Count(r.Stream, kernels.Groups(2).Group(33), rig.Upload(r, digits).Buffer, out.Buffer))
	assert.ErrorContains(t, r.Sync(), "index out of range [10] with length 10")
}
