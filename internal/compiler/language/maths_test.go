package language

import (
	"flag"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

var sampleCount = flag.Int("samples", 30000, "how many arguments each maths function gets")

// function is a column of a kernel's output. A bound of 0 asks for the exact result.
type function struct {
	name  string
	want  func(x, y float64) float64
	bound float64
}

func ofX(f func(float64) float64) func(x, y float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

func class(x, y float64) float64 {
	return float64(bit(math.IsNaN(x)) + 2*bit(math.IsInf(x, 1)) + 4*bit(math.Signbit(y)))
}

// The bounds are those that package math32 states.
var functions32 = []function{
	{"Sqrt", ofX(math.Sqrt), 0.5}, {"Rsqrt", func(x, _ float64) float64 { return 1 / math.Sqrt(x) }, 2}, {"Abs", ofX(math.Abs), 0}, {"Floor", ofX(math.Floor), 0},
	{"Ceil", ofX(math.Ceil), 0}, {"Trunc", ofX(math.Trunc), 0}, {"RoundToEven", ofX(math.RoundToEven), 0}, {"Round", ofX(math.Round), 0},
	{"Exp", ofX(math.Exp), 1.5}, {"Exp2", ofX(math.Exp2), 1.5}, {"Expm1", ofX(math.Expm1), 2}, {"Log", ofX(math.Log), 1.5},
	{"Log2", ofX(math.Log2), 1.5}, {"Log10", ofX(math.Log10), 1.5}, {"Log1p", ofX(math.Log1p), 2}, {"Cbrt", ofX(math.Cbrt), 1},
	{"Sin", ofX(math.Sin), 2}, {"Cos", ofX(math.Cos), 2}, {"Tan", ofX(math.Tan), 4}, {"Asin", ofX(math.Asin), 1.5},
	{"Acos", ofX(math.Acos), 1.5}, {"Atan", ofX(math.Atan), 2}, {"Sinh", ofX(math.Sinh), 2}, {"Cosh", ofX(math.Cosh), 2},
	{"Tanh", ofX(math.Tanh), 1.5}, {"Erf", ofX(math.Erf), 2}, {"Erfc", ofX(math.Erfc), 4}, {"Pow", math.Pow, 2},
	{"Hypot", math.Hypot, 1.5}, {"Atan2", math.Atan2, 2}, {"Mod", math.Mod, 0}, {"Copysign", math.Copysign, 0},
	{"Sincos.sin", ofX(math.Sin), 2}, {"Sincos.cos", ofX(math.Cos), 2}, {"FMA", func(x, y float64) float64 { return math.FMA(x, y, x) }, 0.5},
	{"IsNaN, IsInf, Signbit", class, 0},
	{"Inf", func(_, _ float64) float64 { return math.Inf(-1) }, 0}, {"NaN", func(_, _ float64) float64 { return math.NaN() }, 0},
}

// The bounds are distances from the CPU's result, whose Exp is in assembly.
var functions64 = []struct {
	name  string
	bound float64
}{
	{"Sqrt", 0}, {"Abs", 0}, {"Floor", 0}, {"Ceil", 0}, {"Trunc", 0}, {"RoundToEven", 0}, {"Round", 0},
	{"Logb", 0}, {"Exp", 2}, {"Exp2", 0}, {"Expm1", 0}, {"Log", 0}, {"Log2", 0}, {"Log10", 0},
	{"Log1p", 0}, {"Cbrt", 0}, {"Sin", 0}, {"Cos", 0}, {"Tan", 0}, {"Asin", 0}, {"Acos", 0},
	{"Atan", 0}, {"Sinh", 4}, {"Cosh", 3}, {"Tanh", 3}, {"Asinh", 0}, {"Acosh", 0}, {"Atanh", 0},
	{"Erf", 2}, {"Erfc", 5}, {"Erfinv", 0}, {"Erfcinv", 0}, {"Pow", 8}, {"Hypot", 0}, {"Atan2", 0},
	{"Mod", 0}, {"Remainder", 0}, {"Copysign", 0}, {"Dim", 0}, {"Max", 0}, {"Min", 0}, {"Nextafter", 0},
	{"Sincos.sin", 0}, {"Sincos.cos", 0}, {"FMA", 0}, {"class", 0}, {"Modf.int", 0}, {"Modf.frac", 0}, {"Frexp.frac", 0},
	{"Frexp.exp", 0}, {"Ldexp", 0}, {"Pow10", 0}, {"Ilogb", 0},
}

// arguments has every pair of special values, and then random ones of three kinds.
func arguments[T float](special []T, anyBits func(*rand.Rand) T) (in [][2]T) {
	for _, x := range special {
		for _, y := range special {
			in = append(in, [2]T{x, y})
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	moderate := func() T { return T(math.Ldexp(2*rng.Float64()-1, rng.IntN(14)-5)) }
	for range *sampleCount / 3 {
		in = append(in, [2]T{anyBits(rng), anyBits(rng)}, [2]T{moderate(), moderate()}, [2]T{T(2*rng.Float64() - 1), moderate()})
	}
	return in
}

// format describes a float type: its digits, and the exponents of its least value and of infinity.
type format struct{ digits, least, over int }

// distance is in units of the last place at want. It is infinite if a special value is wrong.
func (f format) distance(got, want float64) float64 {
	switch {
	case math.IsNaN(got) && math.IsNaN(want), got == want && math.Signbit(got) == math.Signbit(want):
		return 0
	case math.IsNaN(got), math.IsNaN(want), math.IsInf(want, 0), got == want:
		return math.Inf(1)
	case math.IsInf(got, 0):
		if got = math.Copysign(math.Ldexp(1, f.over), got); want/got >= 1 {
			return 0
		}
	}
	_, exponent := math.Frexp(want)
	if want == 0 {
		exponent = f.least
	}
	return math.Ldexp(math.Abs(got-want), -max(exponent-f.digits, f.least))
}

func keepsBound[T float](t *testing.T, name string, bound float64, in [][2]T, distance func(i int) float64) {
	t.Helper()
	worst, at := 0.0, 0
	for i := range in {
		if d := distance(i); d > worst {
			worst, at = d, i
		}
	}
	t.Logf("%s: %.3g ulp at %v", name, worst, in[at])
	// The reference has an error too.
	assert.LessOrEqual(t, worst, bound*(1+1e-6), "%s at %v", name, in[at])
}

func TestMath32KeepsItsBounds(t *testing.T) {
	r := rig.Start(t)
	in := arguments(floatEdges[float32](math.SmallestNonzeroFloat32, math.MaxFloat32), func(rng *rand.Rand) float32 { return math.Float32frombits(rng.Uint32()) })
	out := rig.Upload(r, rig.Zeros[[38]float32](len(in)))
	r.OK(prog.Maths32(r.Stream, kernels.Over(len(in)), rig.Upload(r, in).Buffer, out.Buffer))
	got := out.Contents(r)
	require.Len(t, functions32, len(got[0]))
	for j, f := range functions32 {
		keepsBound(t, f.name, f.bound, in, func(i int) float64 {
			return format{24, -149, 128}.distance(float64(got[i][j]), f.want(float64(in[i][0]), float64(in[i][1])))
		})
	}
}

//go:noinline
func residue(x, y float64) float64 { return x*x - y }

func TestMathStaysNearTheCPU(t *testing.T) {
	rig.NeedFloat64(t)
	rig.Need(t, runtime.GOARCH == "amd64" && residue(1+0x1p-30, 1+0x1p-29) == 0, "a CPU on which Go does not fuse, as in GOAMD64=v1")
	// Some of the CPU's assembly is wrong for subnormal arguments, so there are none.
	in := arguments(floatEdges(0x1p-1022, math.MaxFloat64), func(rng *rand.Rand) float64 { return math.Ldexp(2*rng.Float64()-1, rng.IntN(1900)-900) })
	compute := func(r *rig.Rig) [][53]float64 {
		out := rig.Upload(r, rig.Zeros[[53]float64](len(in)))
		r.OK(prog.Maths64(r.Stream, kernels.Over(len(in)), rig.Upload(r, in).Buffer, out.Buffer))
		return out.Contents(r)
	}
	got, want := compute(rig.Start(t)), compute(rig.StartOn(t, rig.Host))
	require.Len(t, functions64, len(got[0]))
	for j, f := range functions64 {
		keepsBound(t, f.name, f.bound, in, func(i int) float64 { return format{53, -1074, 1024}.distance(got[i][j], want[i][j]) })
	}
}
