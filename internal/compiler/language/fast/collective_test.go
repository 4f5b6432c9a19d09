package fast

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
)

// sampleGroups is the number of groups that [samples] fills.
const sampleGroups = 5

// samples returns data for five groups. The first has floats whose sum depends on its order. The second
// has only -0 and votes for; the third only positive floats, negative integers and votes against, so that
// padding with zeros shows. The fourth ends in a NaN and a lone vote, and the last has infinities and subnormals.
func samples(items int) rig.Slice[sample] {
	all := draw(sampleGroups*items, func(r *rand.Rand) sample {
		return sample{
			Float: float32(math.Ldexp(r.NormFloat64(), r.IntN(12))), Narrow: int8(r.Int32()), Vote: r.IntN(2) == 0,
			Map: affine{uint8(r.Int32()) | 1, uint8(r.Int32())}, Wide: r.Uint64(), Lane: r.IntN(36) - 2,
		}
	})
	for i := range items {
		zeros, oneSign, nan, tiny := &all[items+i], &all[2*items+i], &all[3*items+i], &all[4*items+i]
		zeros.Float, zeros.Vote = float32(math.Copysign(0, -1)), true
		zeros.Lane = i % 4
		oneSign.Float, oneSign.Vote = 1+math32.Abs(oneSign.Float), false
		oneSign.Narrow |= math.MinInt8
		// These lanes and keys differ from valid and equal ones only in their upper words.
		nan.Lane += i % 2 << 32
		nan.Wide &= 3<<40 | 1
		nan.Vote = i == items-1
		tiny.Float *= 0x1p-140
		tiny.Vote = i != items-1
	}
	all[4*items-1].Float = math32.NaN()
	all[5*items-1].Float = math32.Inf(1)
	return all
}

// eachVariant runs a subtest for the kernels that declare their size, and for the other in many sizes.
func eachVariant(t *testing.T, kernel string, declared map[string]shape, test func(t *testing.T, kernel string, s shape)) {
	t.Helper()
	for suffix, s := range declared {
		t.Run(kernel+suffix, func(t *testing.T) { test(t, kernel+suffix, s) })
	}
	eachShape(t, kernel, func(t *testing.T, s shape) { test(t, kernel, s) })
}

var declaredShapes = map[string]shape{"256": {256, 1, 1}, "100": {100, 1, 1}, "5x7x3": {5, 7, 3}}

func TestCollectivesGiveTheCPUsBits(t *testing.T) {
	eachVariant(t, "Collect", declaredShapes, func(t *testing.T, kernel string, s shape) {
		in := samples(s.len())
		rig.Agree(t, kernel, s.grid(sampleGroups), s.len()-1, in, rig.Zeros[scanned](len(in)))
	})
}

func TestCollectivesOfTheFirstNumbersFollowTheirFormulas(t *testing.T) {
	eachVariant(t, "Collect", declaredShapes, func(t *testing.T, kernel string, s shape) {
		r := rig.Start(t)
		n := s.len()
		triangle := func(k int) int { return k * (k + 1) / 2 }
		all := totals{
			Sum: float32(triangle(n)), Min: 1, Exclusive: float32(triangle(n)), Max: int8(min(n, 100) - 101), Inclusive: uint64(triangle(n)) << 31,
			Reduce: affine{1, uint8(n)}, Scan: affine{3, uint8(5 + n)}, Broadcast: uint64(n/2+1) << 31, Any: true, All: n == 1,
		}
		in, want := make([]sample, n), make([]scanned, n)
		for i := range n {
			in[i] = sample{Float: float32(i + 1), Narrow: int8(i%100 - 100), Vote: i == 0, Map: affine{1, 1}, Wide: uint64(i+1) << 31}
			want[i] = scanned{float32(triangle(i)), uint64(triangle(i+1)) << 31, affine{3, uint8(5 + i)}, all}
		}
		out := rig.Upload(r, rig.Zeros[scanned](n))
		r.OK(r.Stream.Launch(rig.Must(prog.Kernel(kernel))(t), s.grid(1), n/2, rig.Upload(r, in).Buffer, out.Buffer))
		equalElements(t, want, out.Contents(r))
	})
}

func TestBroadcastFailsForARankThatTheGroupLacks(t *testing.T) {
	eachVariant(t, "Collect", declaredShapes, func(t *testing.T, kernel string, s shape) {
		r := rig.Start(t)
		in, out := rig.Upload(r, rig.Zeros[sample](s.len())), rig.Upload(r, rig.Zeros[scanned](s.len()))
		for _, rank := range []int{-1, s.len(), 1 << 32} {
			r.OK(r.Stream.Launch(rig.Must(prog.Kernel(kernel))(t), s.grid(1), rank, in.Buffer, out.Buffer))
			assert.ErrorContains(t, r.Sync(), "the group has no item of that rank")
		}
	})
}

func TestCollectivesCanSteerALoop(t *testing.T) {
	large := func(r *rand.Rand) float64 { return 1e6 * r.Float64() }
	for kernel, items := range map[string]int{"Repeat32": 32, "Repeat512": 512} {
		t.Run(kernel, func(t *testing.T) {
			rig.Agree(t, kernel, kernels.Groups(2), draw(2*items, func(r *rand.Rand) float32 { return float32(large(r)) }))
		})
	}
	t.Run("RepeatFloat64", func(t *testing.T) {
		rig.NeedFloat64(t)
		rig.Agree(t, "RepeatFloat64", kernels.Groups(2), draw(2*96, large))
	})
}

func TestFloatsBecomeIntegersInAKernelThatShuffles(t *testing.T) {
	x := draw(128, func(r *rand.Rand) float32 { return float32(math.Ldexp(r.Float64()-0.5, r.IntN(32))) })
	x[0], x[1] = math.MinInt32, -0.75
	rig.Agree(t, "SumOfWholeParts", kernels.Groups(2), x, rig.Zeros[int64](2))
}
