package math32_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hoist-gpu/hoist/kernels/math32"
)

var stride = flag.Uint("stride", 65521,
	"try every nth float32, and about as many random arguments; 1 tries them all")

// A bound of 0 asks for the exact result.
var unary = []struct {
	name  string
	got   func(float32) float32
	want  func(float64) float64
	bound float64
}{
	{"Sqrt", math32.Sqrt, math.Sqrt, 0.5},
	{"Rsqrt", math32.Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }, 2},
	{"Abs", math32.Abs, math.Abs, 0},
	{"Floor", math32.Floor, math.Floor, 0},
	{"Ceil", math32.Ceil, math.Ceil, 0},
	{"Trunc", math32.Trunc, math.Trunc, 0},
	{"RoundToEven", math32.RoundToEven, math.RoundToEven, 0},
	{"Round", math32.Round, math.Round, 0},
	{"Exp", math32.Exp, math.Exp, 1.5},
	{"Exp2", math32.Exp2, math.Exp2, 1.5},
	{"Expm1", math32.Expm1, math.Expm1, 2},
	{"Log", math32.Log, math.Log, 1.5},
	{"Log2", math32.Log2, math.Log2, 1.5},
	{"Log10", math32.Log10, math.Log10, 1.5},
	{"Log1p", math32.Log1p, math.Log1p, 2},
	{"Cbrt", math32.Cbrt, math.Cbrt, 1},
	{"Sin", math32.Sin, math.Sin, 2},
	{"Cos", math32.Cos, math.Cos, 2},
	{"Sincos.sin", func(x float32) float32 { sin, _ := math32.Sincos(x); return sin }, math.Sin, 2},
	{"Sincos.cos", func(x float32) float32 { _, cos := math32.Sincos(x); return cos }, math.Cos, 2},
	{"Tan", math32.Tan, math.Tan, 4},
	{"Asin", math32.Asin, math.Asin, 1.5},
	{"Acos", math32.Acos, math.Acos, 1.5},
	{"Atan", math32.Atan, math.Atan, 2},
	{"Sinh", math32.Sinh, math.Sinh, 2},
	{"Cosh", math32.Cosh, math.Cosh, 2},
	{"Tanh", math32.Tanh, math.Tanh, 1.5},
	{"Erf", math32.Erf, math.Erf, 2},
	{"Erfc", math32.Erfc, math.Erfc, 4},
}

var binary = []struct {
	name  string
	got   func(x, y float32) float32
	want  func(x, y float64) float64
	bound float64
}{
	{"Pow", math32.Pow, math.Pow, 2},
	{"Hypot", math32.Hypot, math.Hypot, 1.5},
	{"Atan2", math32.Atan2, math.Atan2, 2},
	{"Mod", math32.Mod, math.Mod, 0},
	{"Copysign", math32.Copysign, math.Copysign, 0},
}

func TestFunctionsOfOneArgumentKeepTheirBounds(t *testing.T) {
	for _, f := range unary {
		t.Run(f.name, func(t *testing.T) {
			var w worst
			try := func(x float32) { w.see(f.got(x), f.want(float64(x)), x) }
			for _, x := range edges() {
				try(x)
			}
			for b := uint64(0); b < 1<<32; b += uint64(*stride) {
				try(math.Float32frombits(uint32(b)))
			}
			rng := rand.New(rand.NewPCG(1, 2))
			for range samples() {
				try(moderate(rng))
			}
			w.check(t, f.bound)
		})
	}
}

func TestFunctionsOfTwoArgumentsKeepTheirBounds(t *testing.T) {
	for _, f := range binary {
		t.Run(f.name, func(t *testing.T) {
			var w worst
			try := func(x, y float32) { w.see(f.got(x, y), f.want(float64(x), float64(y)), x, y) }
			values := edges()
			for _, x := range values {
				for _, y := range values {
					try(x, y)
				}
			}
			rng := rand.New(rand.NewPCG(3, 4))
			for range samples() / 2 {
				x := anyFloat(rng)
				try(x, anyFloat(rng))
				try(x, float32(x*moderate(rng)))
				try(moderate(rng), moderate(rng))
				try(moderate(rng), math32.Round(moderate(rng)))
			}
			w.check(t, f.bound)
		})
	}
}

// Here the reduction of the argument cancels nearly all of its bits.
func TestTrigonometryKeepsItsBoundsAtMultiplesOfHalfPi(t *testing.T) {
	var sincos, tan worst
	for k := range 1 << 17 {
		x := float32(float64(k) * math.Pi / 2)
		sincos.see(math32.Sin(x), math.Sin(float64(x)), x)
		sincos.see(math32.Cos(x), math.Cos(float64(x)), x)
		tan.see(math32.Tan(x), math.Tan(float64(x)), x)
	}
	sincos.check(t, 2)
	tan.check(t, 4)
}

// Pow is hardest where x is near 1 and the result near either end of the range.
func TestPowKeepsItsBoundOverTheWholeRangeOfResults(t *testing.T) {
	var w worst
	rng := rand.New(rand.NewPCG(5, 6))
	for range samples() {
		for _, x := range []float32{0.5 + 1.5*rng.Float32(), 1 + moderate(rng)/256, math32.Abs(anyFloat(rng))} {
			y := float32((282*rng.Float64() - 152) / math.Log2(float64(x)))
			// math.Pow squares repeatedly, which loses bits when y is large.
			if want := math.Exp(float64(y) * math.Log(float64(x))); !math.IsNaN(want) {
				w.see(math32.Pow(x, y), want, x, y)
			}
		}
	}
	w.check(t, 2)
}

func samples() int { return int(min(1<<32/uint64(*stride), math.MaxInt32)) }

func anyFloat(rng *rand.Rand) float32 { return math.Float32frombits(rng.Uint32()) }

// moderate returns a number of either sign between 1/16 and 128, where most of
// the functions have their greatest errors.
func moderate(rng *rand.Rand) float32 {
	return math.Float32frombits(rng.Uint32()&0x807fffff | (123+rng.Uint32N(11))<<23)
}

// edges returns the special values, and those at which a function changes its
// method, overflows or underflows, with both neighbours and both signs.
func edges() []float32 {
	values := []float32{math32.NaN()}
	for _, x := range []float32{
		0, 0x1p-148, 0x1p-126, 0x1p-90, 0x1p-60, 0x1p-25, 0x1p-24, 0x1p16, 0x1p23, 0x1p24,
		0x1p31, 0x1p60, 0x1p64, 0x1p127, math.MaxFloat32,
		0.5, 0.625, 1, 1.5, 2, 2.5, 3, 4, 10, 10.054, 10.25, 18, 87, 87.33655, 88.72284, 89,
		89.41599, 90, 103.97208, 104, 125, 126, 128, 129, 149, 150, 151,
		math.Ln2 / 2, math.Sqrt2 / 2, math.Sqrt2 - 1, math.Sqrt2, math.Pi / 4, math.Pi / 2, math.Pi,
		252.89821, 0x1.f37c8ap95, // very near multiples of π/2
	} {
		below, above := math.Nextafter32(x, 0), math.Nextafter32(x, math32.Inf(1))
		values = append(values, below, x, above, -below, -x, -above)
	}
	return values
}

// worst keeps the greatest error that it has seen.
type worst struct {
	ulps, want float64
	got        float32
	args       []float32
}

func (w *worst) see(got float32, want float64, args ...float32) {
	if e := ulps(float64(got), want); e > w.ulps {
		*w = worst{e, want, got, append(w.args[:0], args...)}
	}
}

func (w *worst) check(t *testing.T, bound float64) {
	t.Helper()
	report := t.Logf
	if w.ulps > bound {
		report = t.Errorf
	}
	report("worst error %.3f ulp (bound %g) at %v: got %v, want %v", w.ulps, bound, w.args, w.got, w.want)
}

// ulps returns the error of got. A wrong sign, or a missed NaN, zero or
// infinity, is an infinite error.
func ulps(got, want float64) float64 {
	switch {
	case math.IsNaN(got) && math.IsNaN(want):
		return 0
	case math.IsNaN(got) || math.IsNaN(want) || math.Signbit(got) != math.Signbit(want),
		(want == 0 || math.IsInf(want, 0)) && got != want:
		return math.Inf(1)
	}
	// Overflow counts as the next value after the greatest finite one.
	got, want = min(math.Abs(got), 0x1p128), min(math.Abs(want), 0x1p128)
	exponent := min(max(int(math.Float64bits(want)>>52)-1023, -126), 127)
	return math.Abs(got-want) * math.Float64frombits(uint64(1023+23-exponent)<<52)
}
