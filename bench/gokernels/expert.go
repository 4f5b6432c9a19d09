package main

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/kernels"
)

// sum adds all of x to total[0].
//
//hoist:kernel group=512
func sum(g kernels.Group, total, x []float32) {
	part := kernels.PerItem[float32](g)
	for i, it := range g.Indices(len(x) / 4) {
		v := [4]float32(x[4*i:])
		*part.Of(it) += (v[0] + v[1]) + (v[2] + v[3])
	}
	rest := x[len(x)/4*4:]
	for i, it := range g.Indices(len(rest)) {
		*part.Of(it) += rest[i]
	}
	kernels.AtomicAdd(&total[0], kernels.Sum(g, part))
}

const bins = 1024

// binSums adds each value to the sum that its key names.
//
//hoist:kernel group=256
func binSums(g kernels.Group, sums []float32, keys []uint32, values []float32) {
	var own [bins]float32
	for i := range g.Indices(len(keys)) {
		kernels.AtomicAdd(&own[keys[i]], values[i])
	}
	for it := range g.Items() {
		for bin := it.Local(); bin < bins; bin += g.Size() {
			kernels.AtomicAdd(&sums[bin], own[bin])
		}
	}
}

// Element is a number below a modulus, least significant word first.
type Element [4]uint64

// Field is the arithmetic modulo an odd number below 2²⁵⁵.
type Field struct {
	Modulus Element
	// Inverse is -1/Modulus, modulo 2⁶⁴.
	Inverse uint64
}

// mulAdd returns a*b + c + d.
func mulAdd(a, b, c, d uint64) (high, low uint64) {
	high, low = bits.Mul64(a, b)
	low, carry := bits.Add64(low, c, 0)
	high, _ = bits.Add64(high, 0, carry)
	low, carry = bits.Add64(low, d, 0)
	high, _ = bits.Add64(high, 0, carry)
	return high, low
}

// multiply returns x*y/2²⁵⁶, by Montgomery's method.
func (f *Field) multiply(x, y Element) (t Element) {
	for i := range 4 {
		var above, carry uint64
		for j := range 4 {
			above, t[j] = mulAdd(x[j], y[i], t[j], above)
		}
		m := t[0] * f.Inverse
		carry, _ = mulAdd(m, f.Modulus[0], t[0], 0)
		for j := 1; j < 4; j++ {
			carry, t[j-1] = mulAdd(m, f.Modulus[j], t[j], carry)
		}
		t[3] = above + carry
	}
	var reduced Element
	var borrow uint64
	for j := range 4 {
		reduced[j], borrow = bits.Sub64(t[j], f.Modulus[j], borrow)
	}
	if borrow == 0 {
		return reduced
	}
	return t
}

// montgomery multiplies each x by its y, that many times.
//
//hoist:kernel group=256
func montgomery(g kernels.Group, x, y []Element, f Field, times int) {
	for i := range g.Indices(len(x)) {
		product, factor := x[i], y[i]
		for range times {
			product = f.multiply(product, factor)
		}
		x[i] = product
	}
}
