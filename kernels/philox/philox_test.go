package philox

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const seed = 0x0123456789abcdef

// These are the known answers that Philox's authors publish with their library, Random123.
func TestBlockGivesThePublishedAnswers(t *testing.T) {
	const ones = math.MaxUint32
	require.Equal(t, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}, Block([2]uint32{}, [4]uint32{}))
	require.Equal(t, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}, Block([2]uint32{ones, ones}, [4]uint32{ones, ones, ones, ones}))
	require.Equal(t, [4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
		Block([2]uint32{0xa4093822, 0x299f31d0}, [4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}))
}

func TestUniformIntegersAreTheWordsOfABlock(t *testing.T) {
	const block = 5<<32 + 9
	w := Block([2]uint32{0x89abcdef, 0x01234567}, [4]uint32{9, 5})
	require.Equal(t, w, Uniform4[uint32](seed, block))
	require.Equal(t, int8(w[1]), Uniform[int8](seed, 4*block+1))
	require.Equal(t, uint64(w[3])<<32|uint64(w[2]), Uniform[uint64](seed, 2*block+1))
}

func agreeOneByOne[T Number](t *testing.T, one func(seed, index uint64) T, four func(seed, quad uint64) [4]T) {
	t.Helper()
	for _, quad := range []uint64{0, 1, 1 << 31, 1<<62 - 1, 1 << 62, math.MaxUint64} {
		for i, draw := range four(seed, quad) {
			require.Equal(t, draw, one(seed, 4*quad+uint64(i)))
		}
	}
}

func TestFourDrawsAreThoseMadeOneByOne(t *testing.T) {
	agreeOneByOne(t, Uniform[int16], Uniform4[int16])
	agreeOneByOne(t, Uniform[int64], Uniform4[int64])
	agreeOneByOne(t, Uniform[float32], Uniform4[float32])
	agreeOneByOne(t, Uniform[float64], Uniform4[float64])
	agreeOneByOne(t, Normal[float32], Normal4[float32])
	agreeOneByOne(t, Normal[float64], Normal4[float64])
}

func draws[T any](n int, draw func(seed, index uint64) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = draw(seed, uint64(i))
	}
	return all
}

func digest[T any](t *testing.T, draw func(seed, index uint64) T) string {
	hash := sha256.New()
	require.NoError(t, binary.Write(hash, binary.LittleEndian, draws(100_000, draw)))
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// Users store seeds in place of data, so no change may alter these.
func TestDrawsNeverChange(t *testing.T) {
	require.Equal(t, []string{"c5bf757dff473731", "c1f9d2d413fb00ed", "1115135d01be9749", "cae3a4808afbdf69"},
		[]string{digest(t, Uniform[float32]), digest(t, Uniform[float64]), digest(t, Normal[float32]), digest(t, Normal[float64])})
}

// follows makes Kolmogorov and Smirnov's test, and looks for correlation between near draws.
func follows[T float](draw func(seed, index uint64) T, cdf func(float64) float64) func(*testing.T) {
	return func(t *testing.T) {
		const n = 200_000
		shares := draws(n, func(seed, index uint64) float64 { return cdf(float64(draw(seed, index))) })
		for lag := 1; lag <= 4; lag++ {
			var sum float64
			for i, share := range shares[lag:] {
				sum += 12 * (share - 0.5) * (shares[i] - 0.5)
			}
			require.Less(t, math.Abs(sum)/math.Sqrt(n), 4.0, "at a distance of %d", lag)
		}
		slices.Sort(shares)
		var worst float64
		for i, share := range shares {
			worst = max(worst, math.Abs(share-(float64(i)+0.5)/n))
		}
		require.Less(t, worst*math.Sqrt(n), 1.95)
	}
}

func TestDrawsFollowTheirDistributions(t *testing.T) {
	uniform := func(x float64) float64 { return x }
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	t.Run("uniform float32", follows(Uniform[float32], uniform))
	t.Run("uniform float64", follows(Uniform[float64], uniform))
	t.Run("normal float32", follows(Normal[float32], normal))
	t.Run("normal float64", follows(Normal[float64], normal))
}

func TestUniformFloatsStayBelowOne(t *testing.T) {
	require.Equal(t, [2]float32{0, 1 - 0x1p-24}, [2]float32{fromWord[float32](0), fromWord[float32](math.MaxUint32)})
	require.Equal(t, [2]float64{0, 1 - 0x1p-53}, [2]float64{fromLongWord[float64](0), fromLongWord[float64](math.MaxUint64)})
}

func TestBoxMullerIsAccurateAndWithinItsBounds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	fractions := []uint64{0, 1, 1 << 61, 1 << 62, 1 << 63, 3 << 62, math.MaxUint64}
	for i := range 300 {
		fractions = append(fractions, rng.Uint64()>>(i%64), ^(rng.Uint64() >> (i % 64)))
	}
	for _, radius := range fractions {
		log := math.Log(float64(radius|1) * 0x1p-64)
		if radius >= 1<<63 {
			log = math.Log1p(-float64(-(radius | 1)) * 0x1p-64)
		}
		r := math.Sqrt(-2 * log)
		for _, angle := range fractions {
			sin, cos := math.Sincos(float64(int64(angle)) * (2 * math.Pi * 0x1p-64))
			x, y := boxMuller[float64](radius, angle)
			x32, y32 := boxMuller[float32](radius, angle)
			if !(math.Hypot(x-r*cos, y-r*sin) < 1.5e-15*r && math.Hypot(float64(x32)-x, float64(y32)-y) < 4e-7*r && x*y != 0) {
				t.Fatalf("%#x and %#x give %v and %v, or %v and %v, and should give %v and %v", radius, angle, x, y, x32, y32, r*cos, r*sin)
			}
		}
	}
	require.Less(t, minusTwoLog[float32](widen(0)), float32(6.8*6.8))
	require.Less(t, minusTwoLog[float64](1), 9.5*9.5)
}
