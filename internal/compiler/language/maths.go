package language

import (
	"math"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
)

// Maths32 calls every function of math32, in the order of the test's table.
//
//hoist:kernel
func Maths32(g kernels.Group, in [][2]float32, out [][38]float32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(in) {
			x, y := in[i][0], in[i][1]
			sin, cos := math32.Sincos(x)
			class := bit(math32.IsNaN(x)) + 2*bit(math32.IsInf(x, 1)) + 4*bit(math32.Signbit(y))
			out[i] = [...]float32{
				math32.Sqrt(x), math32.Rsqrt(x), math32.Abs(x), math32.Floor(x), math32.Ceil(x), math32.Trunc(x),
				math32.RoundToEven(x), math32.Round(x), math32.Exp(x), math32.Exp2(x), math32.Expm1(x), math32.Log(x),
				math32.Log2(x), math32.Log10(x), math32.Log1p(x), math32.Cbrt(x), math32.Sin(x), math32.Cos(x),
				math32.Tan(x), math32.Asin(x), math32.Acos(x), math32.Atan(x), math32.Sinh(x), math32.Cosh(x),
				math32.Tanh(x), math32.Erf(x), math32.Erfc(x), math32.Pow(x, y), math32.Hypot(x, y), math32.Atan2(x, y),
				math32.Mod(x, y), math32.Copysign(x, y),
				sin, cos, math32.FMA(x, y, x), float32(class), math32.Inf(-1), math32.NaN(),
			}
		}
	}
}

// Maths64 calls the functions of math, in the order of the test's table.
//
//hoist:kernel
func Maths64(g kernels.Group, in [][2]float64, out [][53]float64) {
	for it := range g.Items() {
		if i := it.Global(); i < len(in) {
			x, y := in[i][0], in[i][1]
			sin, cos := math.Sincos(x)
			whole, part := math.Modf(x)
			fraction, exponent := math.Frexp(x)
			class := bit(math.IsNaN(x)) + 2*bit(math.IsInf(x, 1)) + 4*bit(math.Signbit(y))
			out[i] = [...]float64{
				math.Sqrt(x), math.Abs(x), math.Floor(x), math.Ceil(x), math.Trunc(x), math.RoundToEven(x),
				math.Round(x), math.Logb(x), math.Exp(x), math.Exp2(x), math.Expm1(x), math.Log(x),
				math.Log2(x), math.Log10(x), math.Log1p(x), math.Cbrt(x), math.Sin(x), math.Cos(x),
				math.Tan(x), math.Asin(x), math.Acos(x), math.Atan(x), math.Sinh(x), math.Cosh(x),
				math.Tanh(x), math.Asinh(x), math.Acosh(x), math.Atanh(x), math.Erf(x), math.Erfc(x),
				math.Erfinv(x), math.Erfcinv(x), math.Pow(x, y), math.Hypot(x, y), math.Atan2(x, y), math.Mod(x, y),
				math.Remainder(x, y), math.Copysign(x, y), math.Dim(x, y), math.Max(x, y), math.Min(x, y), math.Nextafter(x, y),
				sin, cos, math.FMA(x, y, x), float64(class), whole, part, fraction, float64(exponent),
				math.Ldexp(x, i%64-32), math.Pow10(i%700 - 350), float64(math.Ilogb(x)),
			}
		}
	}
}
