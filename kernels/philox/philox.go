// Package philox has counter-based random numbers, for kernels and for the host.
// It uses Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel Random
// Numbers: As Easy as 1, 2, 3" (2011). It is not for cryptography.
//
// There is no state. A seed has a sequence of 2⁶⁴ draws for each distribution and
// type, and any draw is computed from its index. So items need no generators of
// their own, and results do not depend on the grid:
//
//	for i := range g.Indices(len(x)) {
//		x[i] += philox.Normal[float32](seed, uint64(i))
//	}
//
// A draw has the same bits on every device and in every release. The exception is
// a normal float32 in a kernel that has the option fastmath.
//
// A seed's normal draws are independent of its uniform ones. Its draws of one
// distribution in different types are made from the same words, and are not.
package philox

import "github.com/hoist-gpu/hoist/kernels"

// Block returns the four random words that Philox4x32-10 gives for a key and a counter.
//
// The other functions take the seed as the key, low word first. The first two words of their
// counters number the blocks, the third is 0 for uniform and 1 for normal draws, and the last is 0.
func Block(key [2]uint32, counter [4]uint32) [4]uint32 {
	a, b, c, d := rounds(key[0], key[1], counter[0], counter[1], counter[2], counter[3])
	return [4]uint32{a, b, c, d}
}

// rounds takes and returns no arrays, which Go would keep in memory.
func rounds(k0, k1, a, b, c, d uint32) (_, _, _, _ uint32) {
	for range 5 {
		a, b, c, d = round(k0, k1, a, b, c, d)
		k0, k1 = nextKey(k0, k1)
		a, b, c, d = round(k0, k1, a, b, c, d)
		k0, k1 = nextKey(k0, k1)
	}
	return a, b, c, d
}

func round(k0, k1, a, b, c, d uint32) (_, _, _, _ uint32) {
	p, q := uint64(a)*0xd2511f53, uint64(c)*0xcd9e8d57
	return uint32(q>>32) ^ (b ^ k0), uint32(q), uint32(p>>32) ^ (d ^ k1), uint32(p)
}

func nextKey(k0, k1 uint32) (_, _ uint32) { return k0 + 0x9e3779b9, k1 + 0xbb67ae85 }

// These are the third word of a counter.
const (
	uniformWords = iota
	normalWords
)

// words returns a block of one of a seed's sequences.
func words(seed, block uint64, sequence uint32) (a, b, c, d uint32) {
	return rounds(uint32(seed), uint32(seed>>32), uint32(block), uint32(block>>32), sequence, 0)
}

// longWords is words for draws that take two each.
func longWords(seed, block uint64, sequence uint32) (_, _ uint64) {
	a, b, c, d := words(seed, block, sequence)
	return uint64(b)<<32 | uint64(a), uint64(d)<<32 | uint64(c)
}

// Number is the types that have uniform draws.
type Number interface {
	kernels.Integer | float32 | float64
}

// isFloat and isLong are constants in a kernel, so one that draws no float64 needs none.
func isFloat[T Number]() bool {
	_, single := any(T(0)).(float32)
	_, double := any(T(0)).(float64)
	return single || double
}

// isLong reports whether a T has 64 bits.
func isLong[T Number]() bool {
	_, single := any(T(0)).(float32)
	_, double := any(T(0)).(float64)
	bit := int64(1 << 32)
	return double || !single && T(bit) != 0
}

// Uniform returns a seed's uniform draw of the given index. An integer has any value of its type.
// A float is in [0, 1), and is a multiple of 2⁻²⁴ if it is a float32, or else of 2⁻⁵³.
//
// A draw takes one word of a block, or two if T has 64 bits. [Uniform4] wastes none.
func Uniform[T Number](seed, index uint64) T {
	if isLong[T]() {
		a, b := longWords(seed, index/2, uniformWords)
		return fromLongWord[T](pick(index, a, b))
	}
	a, b, c, d := words(seed, index/4, uniformWords)
	return fromWord[T](pick(index/2, pick(index, a, b), pick(index, c, d)))
}

// Uniform4 returns the four draws of [Uniform] that start at the index 4*quad.
func Uniform4[T Number](seed, quad uint64) [4]T {
	index := 4 * quad
	if isLong[T]() {
		a, b := longWords(seed, index/2, uniformWords)
		c, d := longWords(seed, index/2+1, uniformWords)
		return [4]T{fromLongWord[T](a), fromLongWord[T](b), fromLongWord[T](c), fromLongWord[T](d)}
	}
	a, b, c, d := words(seed, index/4, uniformWords)
	return [4]T{fromWord[T](a), fromWord[T](b), fromWord[T](c), fromWord[T](d)}
}

func pick[T any](index uint64, even, odd T) T {
	if index%2 != 0 {
		return odd
	}
	return even
}

func fromWord[T Number](word uint32) T {
	if isFloat[T]() {
		return T(float32(word>>8) * 0x1p-24)
	}
	return T(word)
}

func fromLongWord[T Number](word uint64) T {
	if isFloat[T]() {
		return T(float64(int64(word>>11)) * 0x1p-53)
	}
	return T(word)
}
