package fast

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
)

// approximation is a function of a fastmath kernel, with the error that it may have on some arguments.
type approximation struct {
	name     string
	function int
	exact    func(float64) float64
	argument func(*rand.Rand) float64
	// bound returns the greatest absolute error that the manual states for NVIDIA's GPUs.
	bound func(x, want float64) float64
}

func ulp(x float64) float64 { return math.Ldexp(1, max(math.Ilogb(x), -126)-23) }

func between(low, high float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return low + (high-low)*r.Float64() }
}

// anyScale draws positive numbers from 2**-limit to 2**limit.
func anyScale(limit int) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return math.Ldexp(1+r.Float64(), r.IntN(2*limit)-limit) }
}

// div.full is within 2 ulp of the correctly rounded result.
func quotientBound(_, want float64) float64 { return 2.5 * ulp(want) }

// sqrt.approx has a relative error of at most 2**-23.
func sqrtBound(_, want float64) float64 { return 0x1p-23 * want }

// ex2.approx is within 2 ulp of the correctly rounded result.
func exp2Bound(_, want float64) float64 { return 2.5 * ulp(want) }

// Exp is ex2.approx of a product. Rounding that and its constant changes the result by up to |x| * 2**-23 of itself.
func expBound(x, want float64) float64 { return exp2Bound(x, want) + math.Abs(x)*0x1p-23*want }

// lg2.approx has an absolute error of 2**-22 from 0.5 to 2, and that relative error elsewhere.
func log2Bound(_, want float64) float64 { return 0x1p-22 * max(1, math.Abs(want)) }

// The other logarithms are lg2.approx times a constant, which adds two roundings.
func scaledLogBound(scale float64) func(x, want float64) float64 {
	return func(x, want float64) float64 { return scale*log2Bound(x, want/scale) + 0x1p-23*math.Abs(want) }
}

// The ISA gives sin.approx and cos.approx an absolute error of 2**-20.5 up to 2π, and of 2**-14.7 up to
// 100π. An H100 exceeds the first by 3% at cos(4.8254704), so the manual states the next powers of two.
func waveBound(x, _ float64) float64 {
	if math.Abs(x) <= 2*math.Pi {
		return 0x1p-20
	}
	return 0x1p-14
}

var approximations = []approximation{
	{"quotient", quotient, nil, anyScale(62), quotientBound},
	{"Sqrt", sqrt, math.Sqrt, anyScale(126), sqrtBound},
	{"Exp", exp, math.Exp, between(-87, 88), expBound},
	{"Exp near 0", exp, math.Exp, between(-1, 1), expBound},
	{"Exp2", exp2, math.Exp2, between(-125, 127), exp2Bound},
	{"Log", log, math.Log, anyScale(126), scaledLogBound(math.Ln2)},
	{"Log near 1", log, math.Log, anyScale(2), scaledLogBound(math.Ln2)},
	{"Log2", log2, math.Log2, anyScale(126), log2Bound},
	{"Log2 near 1", log2, math.Log2, anyScale(2), log2Bound},
	{"Log10", log10, math.Log10, anyScale(126), scaledLogBound(math.Ln2 / math.Ln10)},
	{"Log10 near 1", log10, math.Log10, anyScale(2), scaledLogBound(math.Ln2 / math.Ln10)},
	{"Sin to 2pi", sin, math.Sin, between(-2*math.Pi, 2*math.Pi), waveBound},
	{"Sin to 100pi", sin, math.Sin, between(-314, 314), waveBound},
	{"Cos to 2pi", cos, math.Cos, between(-2*math.Pi, 2*math.Pi), waveBound},
	{"Cos to 100pi", cos, math.Cos, between(-314, 314), waveBound},
	{"sine of Sincos", sincosSin, math.Sin, between(-2*math.Pi, 2*math.Pi), waveBound},
	{"cosine of Sincos", sincosCos, math.Cos, between(-2*math.Pi, 2*math.Pi), waveBound},
}

func (a approximation) want(pair [2]float32) float64 {
	if a.function == quotient {
		return float64(pair[0]) / float64(pair[1])
	}
	return a.exact(float64(pair[0]))
}

// allowed returns the greatest absolute error for the device under test.
func (a approximation) allowed(x, want float64) float64 {
	if rig.Target.Info().Backend != "levelzero" {
		return a.bound(x, want)
	}
	// Intel states no accuracy for its native functions. Eleven bits are what the test driver's give, with some room.
	switch a.function {
	case quotient, sqrt, exp, exp2:
		return 0x1p-11 * math.Abs(want)
	}
	return 0x1p-11 * max(1, math.Abs(want))
}

func (a approximation) run(r *rig.Rig, in [][2]float32) []float32 {
	out := rig.Upload(r, rig.Zeros[float32](len(in)))
	r.OK(prog.Approximate(r.Stream, kernels.Groups(8), a.function, rig.Upload(r, in).Buffer, out.Buffer))
	return out.Contents(r)
}

var sampleCount = flag.Int("samples", 10000, "how many arguments each approximate function gets")

func TestFastMathKeepsWithinItsBounds(t *testing.T) {
	for _, a := range approximations {
		t.Run(a.name, func(t *testing.T) {
			in := draw(*sampleCount, func(r *rand.Rand) [2]float32 { return [2]float32{float32(a.argument(r)), float32(-a.argument(r))} })
			var ulps, absolute, share float64
			var worst [2]float32
			for i, got := range a.run(rig.Start(t), in) {
				require.False(t, math32.IsNaN(got), "of %v", in[i])
				want := a.want(in[i])
				distance := math.Abs(float64(got) - want)
				ulps = max(ulps, distance/ulp(want))
				absolute = max(absolute, distance)
				if used := distance / a.allowed(float64(in[i][0]), want); used > share {
					share, worst = used, in[i]
				}
			}
			t.Logf("greatest errors: %.3g ulp, %.3g absolute, %.3g of the bound", ulps, absolute, share)
			assert.LessOrEqual(t, share, 1.0, "the error as a share of its bound, at %v", worst)
		})
	}
}

func TestFastMathKeepsZerosInfinitiesAndNaN(t *testing.T) {
	specials := []float32{0, float32(math.Copysign(0, -1)), math32.Inf(1), math32.Inf(-1), math32.NaN()}
	for _, a := range approximations {
		t.Run(a.name, func(t *testing.T) {
			var in [][2]float32
			for _, x := range specials {
				in = append(in, [2]float32{x, -3})
			}
			switch a.function {
			case quotient:
				for _, x := range append([]float32{3, -3}, specials...) {
					for _, y := range specials {
						in = append(in, [2]float32{x, y})
					}
				}
			case exp, exp2:
				in = append(in, [2]float32{200}, [2]float32{-200}, [2]float32{math.MaxFloat32}, [2]float32{-math.MaxFloat32})
			case sqrt, log, log2, log10:
				in = append(in, [2]float32{-1})
			}
			for i, got := range a.run(rig.Start(t), in) {
				assert.Equal(t, fmt.Sprint(float32(a.want(in[i]))), fmt.Sprint(got), "of %v", in[i])
			}
		})
	}
}
