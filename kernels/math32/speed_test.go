package math32_test

import (
	"math/rand/v2"
	"testing"

	"github.com/hoist-gpu/hoist/kernels/math32"
)

// BenchmarkFMAAndItsCallers times 131,072 results of each, which are too many for
// a processor to learn their branches. The loops are written out, so that the calls
// are inlined as they are in a kernel.
func BenchmarkFMAAndItsCallers(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	var in, out [1 << 17]float32
	for i := range in {
		in[i] = 0.1 + 3*rng.Float32()
	}
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"FMA", func() {
			for i, x := range &in {
				out[i] = math32.FMA(x, x, 0.3)
			}
		}},
		{"Erfc", func() {
			for i, x := range &in {
				out[i] = math32.Erfc(x)
			}
		}},
		{"Pow", func() {
			for i, x := range &in {
				out[i] = math32.Pow(x, 1.7)
			}
		}},
		{"Sin", func() {
			for i, x := range &in {
				out[i] = math32.Sin(x)
			}
		}},
		{"BlackScholes", func() {
			for i, x := range &in {
				out[i] = callPrice(10*x, 15, x, 0.02, 0.3)
			}
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}

func callPrice(price, strike, years, rate, volatility float32) float32 {
	normal := func(x float32) float32 { return 0.5 * math32.Erfc(-0.70710678*x) }
	spread := volatility * math32.Sqrt(years)
	d := (math32.Log(price/strike) + (rate+0.5*volatility*volatility)*years) / spread
	return price*normal(d) - strike*math32.Exp(-rate*years)*normal(d-spread)
}
