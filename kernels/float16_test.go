package kernels_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// format is a float of 16 bits, with the conversions that are under test.
type format struct {
	name               string
	fractionBits, bias int
	inf                uint16
	encode             func(float32) uint16
	decode             func(uint16) float32
}

var formats = []format{
	{
		name: "Float16", fractionBits: 10, bias: 15, inf: 0x7c00,
		encode: func(f float32) uint16 { return kernels.ToFloat16(f).Bits() },
		decode: func(bits uint16) float32 { return kernels.Float16FromBits(bits).Float32() },
	},
	{
		name: "BFloat16", fractionBits: 7, bias: 127, inf: 0x7f80,
		encode: func(f float32) uint16 { return kernels.ToBFloat16(f).Bits() },
		decode: func(bits uint16) float32 { return kernels.BFloat16FromBits(bits).Float32() },
	},
}

// magnitude follows IEEE 754's definition. For infinity it gives the power of two that follows the finite values.
func (f format) magnitude(bits uint16) float64 {
	exponent := int(bits&0x7fff) >> f.fractionBits
	fraction := math.Ldexp(float64(bits%(1<<f.fractionBits)), -f.fractionBits)
	if exponent == 0 {
		return math.Ldexp(fraction, 1-f.bias)
	}
	return math.Ldexp(1+fraction, exponent-f.bias)
}

// roundsTo checks a positive number and its negative.
func (f format) roundsTo(t *testing.T, x float32, want uint16) {
	if got, negative := f.encode(x), f.encode(-x); got != want || negative != want|0x8000 {
		t.Fatalf("%s: ±%x gives %#x and %#x, want %#x", f.name, x, got, negative, want)
	}
}

func TestEveryShortFloatHasItsExactValue(t *testing.T) {
	for _, f := range formats {
		for i := range 1 << 16 {
			bits := uint16(i)
			got, want := float64(f.decode(bits)), f.magnitude(bits)
			if bits&0x7fff > f.inf {
				require.True(t, math.IsNaN(got), "%s %#x", f.name, bits)
				continue
			}
			if bits&0x7fff == f.inf {
				want = math.Inf(1)
			}
			if bits >= 0x8000 {
				want = -want
			}
			require.Equal(t, math.Float64bits(want), math.Float64bits(got), "%s %#x", f.name, bits)
		}
	}
}

func TestShortFloatsRoundToNearestEvenAtEveryBoundary(t *testing.T) {
	inf := float32(math.Inf(1))
	for _, f := range formats {
		for below := range f.inf {
			exact := float32(f.magnitude(below))
			tie := float32((f.magnitude(below) + f.magnitude(below+1)) / 2)
			f.roundsTo(t, exact, below)
			f.roundsTo(t, math.Nextafter32(exact, 0), below)
			f.roundsTo(t, math.Nextafter32(exact, inf), below)
			f.roundsTo(t, math.Nextafter32(tie, 0), below)
			f.roundsTo(t, tie, below+below%2)
			f.roundsTo(t, math.Nextafter32(tie, inf), below+1)
		}
		for x := float32(f.magnitude(f.inf)); x < inf; x *= 1.25 {
			f.roundsTo(t, x, f.inf)
		}
		f.roundsTo(t, math.MaxFloat32, f.inf)
		f.roundsTo(t, inf, f.inf)
	}
}

func TestANaNStaysOneInAShortFloat(t *testing.T) {
	for _, f := range formats {
		for shift := range 23 {
			for _, bits := range []uint32{0x7f800000 | 1<<shift, 0xff800000 | 1<<shift, 0x80000000 - 1<<min(shift, 22), math.MaxUint32} {
				assert.Greater(t, f.encode(math.Float32frombits(bits))&0x7fff, f.inf, "%s of %#x", f.name, bits)
			}
		}
	}
}

func TestABufferOfShortFloatsCanBeCopiedAndCast(t *testing.T) {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	require.NoError(t, err)
	defer eng.Close()
	s, err := eng.NewStream()
	require.NoError(t, err)
	halves, err := memory.Alloc[kernels.Float16](s.Device(), 2)
	require.NoError(t, err)
	require.NoError(t, queue.Upload(s, halves, []kernels.Float16{kernels.ToFloat16(1), kernels.ToFloat16(-2)}))
	words, err := memory.Cast[uint16](halves)
	require.NoError(t, err)
	got := make([]uint16, 2)
	require.NoError(t, queue.Download(s, got, words))
	require.NoError(t, s.Sync(t.Context()))
	assert.Equal(t, []uint16{0x3c00, 0xc000}, got)
}

func BenchmarkFloat16RoundTrip(b *testing.B) {
	values := make([]float32, 1024)
	for i := range values {
		values[i] = float32(i-512) / 7
	}
	for b.Loop() {
		roundAll(values)
	}
}

func roundAll(values []float32) {
	for i, x := range values {
		values[i] = kernels.ToFloat16(x).Float32()
	}
}

// A Float16 has more precision, and a BFloat16 more range.
func ExampleFloat16() {
	fmt.Println(kernels.ToFloat16(1.001), kernels.ToBFloat16(1.001))
	fmt.Println(kernels.ToFloat16(100_000), kernels.ToBFloat16(100_000))

	x := kernels.ToFloat16(1.5)
	fmt.Println(kernels.ToFloat16(x.Float32() * x.Float32()))
	// Output:
	// 1.0009766 1
	// +Inf 99840
	// 2.25
}
