package fast

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
)

// format describes a float of 16 bits.
type format struct {
	name           string
	brain          bool
	fraction, bias int
}

var formats = [2]format{{"Float16", false, 10, 15}, {"BFloat16", true, 7, 127}}

const signBit = 1 << 15

func (f format) infinity() uint16 { return (signBit - 1) >> f.fraction << f.fraction }

// magnitude treats the encoding of infinity as the next power of two, as rounding does.
func (f format) magnitude(code uint16) float64 {
	exponent, fraction := int(code>>f.fraction), int(code)&(1<<f.fraction-1)
	if exponent > 0 {
		fraction += 1 << f.fraction
	}
	return math.Ldexp(float64(fraction), max(exponent, 1)-f.bias-f.fraction)
}

// valueBits returns those of the float32 that has the code's value, with one NaN for all.
func (f format) valueBits(code uint16) uint32 {
	sign := uint32(code&signBit) << 16
	switch code &^= signBit; {
	case code > f.infinity():
		return bitsOf(math32.NaN())
	case code == f.infinity():
		return sign | bitsOf(math32.Inf(1))
	}
	return sign | bitsOf(float32(f.magnitude(code)))
}

func bitsOf(x float32) uint32 {
	if math32.IsNaN(x) {
		x = math32.NaN()
	}
	return math.Float32bits(x)
}

func TestEveryShortFloatWidensExactly(t *testing.T) {
	r := rig.Start(t)
	out := rig.Upload(r, rig.Zeros[[2]float32](1<<16))
	r.OK(prog.Widen(r.Stream, kernels.Groups(8), out.Buffer))
	var want, got [][2]uint32
	for i, values := range out.Contents(r) {
		want = append(want, [2]uint32{formats[0].valueBits(uint16(i)), formats[1].valueBits(uint16(i))})
		got = append(got, [2]uint32{bitsOf(values[0]), bitsOf(values[1])})
	}
	equalElements(t, want, got)
}

func narrow(r *rig.Rig, f format, x []float32) []uint16 {
	out := rig.Upload(r, rig.Zeros[uint16](len(x)))
	r.OK(prog.Narrow(r.Stream, kernels.Groups(8), f.brain, rig.Upload(r, x).Buffer, out.Buffer))
	return out.Contents(r)
}

func TestShortFloatsRoundToNearestEvenAtEveryBoundary(t *testing.T) {
	for _, f := range formats {
		t.Run(f.name, func(t *testing.T) {
			var x []float32
			var want []uint16
			rounds := func(v float32, code uint16) {
				x = append(x, v, -v)
				want = append(want, code, code|signBit)
			}
			for code := range f.infinity() {
				middle := float32((f.magnitude(code) + f.magnitude(code+1)) / 2)
				rounds(float32(f.magnitude(code)), code)
				rounds(math.Nextafter32(middle, 0), code)
				rounds(middle, code+code&1)
				rounds(math.Nextafter32(middle, math32.Inf(1)), code+1)
			}
			rounds(math.SmallestNonzeroFloat32, 0)
			rounds(math.MaxFloat32, f.infinity())
			rounds(math32.Inf(1), f.infinity())
			equalElements(t, want, narrow(rig.Start(t), f, x))
		})
	}
}

func TestANaNStaysOneInAShortFloat(t *testing.T) {
	r := rig.Start(t)
	var x []float32
	for _, b := range []uint32{0x7f800001, 0x7f808000, 0x7fc00000, 0x7fffffff, 0xff800001, 0xffffffff} {
		x = append(x, math.Float32frombits(b))
	}
	for _, f := range formats {
		for i, code := range narrow(r, f, x) {
			assert.Greater(t, code&^signBit, f.infinity(), "%s of NaN %d", f.name, i)
		}
	}
}

// triples returns each pair of the edges with each third value, and then random pairs with them.
func triples[T uint32 | uint64](edges, thirds []T) (all [][3]T) {
	for _, third := range thirds {
		for _, a := range edges {
			for _, b := range edges {
				all = append(all, [3]T{a, b, third})
			}
		}
		all = append(all, draw(200, func(r *rand.Rand) [3]T { return [3]T{T(r.Uint64()), T(r.Uint64()), third} })...)
	}
	return all
}

func TestDotProductsAgreeWithALoopOverTheBytes(t *testing.T) {
	r := rig.Start(t)
	in := triples([]uint32{0, 0x01020304, 0x7f7f7f7f, 0x80808080, 0xffffffff, 0x80ff017f}, []uint32{0, math.MaxInt32, 1 << 31, math.MaxUint32})
	var want [][2]uint32
	for _, c := range in {
		signed, unsigned := int64(c[2]), int64(c[2])
		for shift := 0; shift < 32; shift += 8 {
			signed += int64(int8(c[0]>>shift)) * int64(int8(c[1]>>shift))
			unsigned += int64(uint8(c[0]>>shift)) * int64(uint8(c[1]>>shift))
		}
		want = append(want, [2]uint32{uint32(signed), uint32(unsigned)})
	}
	out := rig.Upload(r, rig.Zeros[[2]uint32](len(in)))
	r.OK(prog.Dot(r.Stream, kernels.Groups(2), rig.Upload(r, in).Buffer, out.Buffer))
	equalElements(t, want, out.Contents(r))
}

// word returns 64 bits of n in two's complement, from that bit up.
func word(n *big.Int, from int) uint64 {
	shifted := new(big.Int).Rsh(n, uint(from))
	return shifted.And(shifted, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}

// number joins words, the lowest first.
func number(words ...uint64) *big.Int {
	n := new(big.Int)
	for _, w := range slices.Backward(words) {
		n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(w))
	}
	return n
}

func carriedByBig[T uint32 | uint64](a, b, carry uint64) carried[T] {
	width := 8 * layout.Size[T]()
	product := new(big.Int).Mul(number(a), number(b))
	sum := new(big.Int).Add(number(a), number(b))
	sum.Add(sum, number(carry))
	difference := new(big.Int).Sub(number(a), number(b))
	difference.Sub(difference, number(carry))
	return carried[T]{
		Product:    [2]T{T(word(product, width)), T(word(product, 0))},
		Sum:        [2]T{T(word(sum, width)), T(word(sum, 0))},
		Difference: [2]T{T(word(difference, width) & 1), T(word(difference, 0))},
	}
}

var wordEdges = []uint64{0, 1, 1<<32 - 1, 1 << 32, 1<<63 - 1, 1 << 63, math.MaxUint64 - 1<<32 + 1, math.MaxUint64 - 1, math.MaxUint64}

func TestWideProductsAndCarriesAgreeWithMathBig(t *testing.T) {
	r := rig.Start(t)
	in := triples(wordEdges, []uint64{0, 1})
	var want64 []carried[uint64]
	var want32 []carried[uint32]
	for _, c := range in {
		want64 = append(want64, carriedByBig[uint64](c[0], c[1], c[2]))
		want32 = append(want32, carriedByBig[uint32](c[0]>>32, c[1]>>32, c[2]))
	}
	got64, got32 := rig.Upload(r, rig.Zeros[carried[uint64]](len(in))), rig.Upload(r, rig.Zeros[carried[uint32]](len(in)))
	r.OK(prog.Carry(r.Stream, kernels.Groups(2), rig.Upload(r, in).Buffer, got64.Buffer, got32.Buffer))
	equalElements(t, want64, got64.Contents(r))
	equalElements(t, want32, got32.Contents(r))
}

func TestInterleavedChainsOfCarriesAgreeWithMathBig(t *testing.T) {
	r := rig.Start(t)
	in := draw(1000, func(r *rand.Rand) (pair [2][4]uint64) {
		for i := range 8 {
			pair[i/4][i%4] = wordEdges[r.IntN(len(wordEdges))]
		}
		return pair
	})
	want := make([][2][5]uint64, len(in))
	for i, pair := range in {
		a, b := number(pair[0][:]...), number(pair[1][:]...)
		for j := range 5 {
			want[i][0][j] = word(new(big.Int).Add(a, b), 64*j)
			want[i][1][j] = word(new(big.Int).Sub(a, b), 64*j)
		}
		want[i][1][4] &= 1
	}
	out := rig.Upload(r, rig.Zeros[[2][5]uint64](len(in)))
	r.OK(prog.Chain(r.Stream, kernels.Groups(2), rig.Upload(r, in).Buffer, out.Buffer))
	equalElements(t, want, out.Contents(r))
}

// dividends returns the edges, the first subnormals, and numbers whose quotients by the large divisors are subnormal.
func dividends[T float32 | float64](tiny, normal, huge T) rig.Slice[T] {
	edges := floatEdges(tiny, normal, huge)
	x := append(draw(200, func(r *rand.Rand) T { return T(math.Ldexp(r.NormFloat64(), -r.IntN(24))) }), edges[:]...)
	for i := range 40 {
		x = append(x, T(i)*tiny, -normal-T(i)*tiny)
	}
	return x
}

func TestDivisionByAPowerOfTwoRoundsSubnormalResults(t *testing.T) {
	t.Run("float32", func(t *testing.T) {
		x := dividends[float32](math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32)
		rig.Agree(t, "DivideFloat32", kernels.Groups(2), x, rig.Zeros[[8]float32](len(x)))
	})
	t.Run("float64", func(t *testing.T) {
		rig.NeedFloat64(t)
		x := dividends[float64](math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64)
		rig.Agree(t, "DivideFloat64", kernels.Groups(2), x, rig.Zeros[[8]float64](len(x)))
	})
}
