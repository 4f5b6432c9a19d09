package math32_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/hoist-gpu/hoist/kernels/math32"
)

func TestFMARoundsOnce(t *testing.T) {
	roundedTwice := 0
	try := func(x, y, z float32) {
		wide := math.FMA(float64(x), float64(y), float64(z))
		want := float32(wide)
		if wide != 0 && !math.IsNaN(wide) && !math.IsInf(wide, 0) {
			sum := big.NewFloat(float64(x) * float64(y)).SetPrec(600)
			if want, _ = sum.Add(sum, big.NewFloat(float64(z))).Float32(); want != float32(wide) {
				roundedTwice++
			}
		}
		if got := math32.FMA(x, y, z); ulps(float64(got), float64(want)) != 0 {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", x, y, z, got, want)
		}
	}
	rng := rand.New(rand.NewPCG(7, 8))
	values := edges()
	edge := func() float32 { return values[rng.IntN(len(values))] }
	for range 20000 {
		try(edge(), edge(), edge())
		try(anyFloat(rng), anyFloat(rng), anyFloat(rng))
		// A product just short of half an ulp of z, which may be subnormal.
		z := anyFloat(rng)
		exponent := max(int(math.Float32bits(z)>>23&0xff), 1) - 151
		x := float32(math.Ldexp(1+0x1p-23, exponent/2))
		y := float32(math.Ldexp(1-0x1p-23, exponent-exponent/2))
		try(x, y, z)
		try(-x, y, z)
		// A product that is itself halfway, and an addend that a float64 sum loses.
		odd := float32(1<<23 + 2*rng.IntN(1<<20) + 1)
		try(odd, 3, 0x1p-60)
		try(odd, 3, -0x1p-60)
		try(odd, -3, 0x1p-149)
	}
	if roundedTwice == 0 {
		t.Error("no case tells one rounding from two")
	}
}

func TestPowersOfTwoAreExact(t *testing.T) {
	for k := -149; k <= 127; k++ {
		n, p := float32(k), float32(math.Ldexp(1, k))
		if exp, pow, log := math32.Exp2(n), math32.Pow(2, n), math32.Log2(p); exp != p || pow != p || log != n {
			t.Errorf("2**%d: Exp2 gives %x, Pow %x, and Log2 %v", k, exp, pow, log)
		}
	}
}

func TestFamiliarValuesAreExact(t *testing.T) {
	inf := math32.Inf(1)
	for name, c := range map[string]struct{ got, want float32 }{
		"Exp(0)":       {math32.Exp(0), 1},
		"Expm1(-Inf)":  {math32.Expm1(-inf), -1},
		"Log10(1000)":  {math32.Log10(1000), 3},
		"Cbrt(-27)":    {math32.Cbrt(-27), -3},
		"Hypot(3, 4)":  {math32.Hypot(3, 4), 5},
		"Pow(-1, Inf)": {math32.Pow(-1, inf), 1},
		"Pow(-3, 2)":   {math32.Pow(-3, 2), 9},
		"Cos(0)":       {math32.Cos(0), 1},
		"Cosh(0)":      {math32.Cosh(0), 1},
		"Tanh(Inf)":    {math32.Tanh(inf), 1},
		"Asin(1)":      {math32.Asin(1), math.Pi / 2},
		"Acos(-1)":     {math32.Acos(-1), math.Pi},
		"Atan(Inf)":    {math32.Atan(inf), math.Pi / 2},
		"Atan2(0, -1)": {math32.Atan2(0, -1), math.Pi},
		"Atan2(1, 0)":  {math32.Atan2(1, 0), math.Pi / 2},
		"Atan2(1, -0)": {math32.Atan2(1, math32.Copysign(0, -1)), math.Pi / 2},
		"Atan2(∞, ∞)":  {math32.Atan2(inf, inf), math.Pi / 4},
		"Atan2(∞, -∞)": {math32.Atan2(inf, -inf), 3 * math.Pi / 4},
		"Erf(Inf)":     {math32.Erf(inf), 1},
		"Erfc(0)":      {math32.Erfc(0), 1},
		"Erfc(-Inf)":   {math32.Erfc(-inf), 2},
	} {
		if c.got != c.want {
			t.Errorf("%s = %v, want %v", name, c.got, c.want)
		}
	}
}

func TestPowOfOneIsTheBase(t *testing.T) {
	for _, x := range edges() {
		if got := math32.Pow(x, 1); ulps(float64(got), float64(x)) != 0 {
			t.Errorf("Pow(%v, 1) = %v", x, got)
		}
	}
}

func TestClassificationAgreesWithMath(t *testing.T) {
	for sign := -1; sign <= 1; sign++ {
		if got := math32.Inf(sign); float64(got) != math.Inf(sign) {
			t.Errorf("Inf(%d) = %v", sign, got)
		}
		for _, x := range edges() {
			wide := float64(x)
			got := [...]bool{math32.IsInf(x, sign), math32.IsNaN(x), math32.Signbit(x)}
			if want := [...]bool{math.IsInf(wide, sign), math.IsNaN(wide), math.Signbit(wide)}; got != want {
				t.Errorf("IsInf(%v, %d), IsNaN and Signbit are %v, want %v", x, sign, got, want)
			}
		}
	}
	if !math.IsNaN(float64(math32.NaN())) {
		t.Error("NaN() is a number")
	}
}
