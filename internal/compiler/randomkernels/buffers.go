package randomkernels

import (
	"encoding/binary"
	"math"
)

// Buffer is an argument in the device's memory. One that is in [Kernel.Args] twice is the same memory.
type Buffer struct {
	// Element names the type of its elements, as the kernel spells it.
	Element string
	// Data is what its allocation starts with.
	Data []byte
	// Margin is the number of bytes at each end of Data that the kernel is not given, and so must never change.
	Margin int
	// LoneTrial, unless it is 0, is the only trial that uses it. One item alone does, so Go defines all of it even after a failure.
	LoneTrial int
}

// newBuffer returns n elements, whose numbers have the bits that next returns. Half of all buffers start at an odd alignment.
func (g *generator) newBuffer(elem *typ, n int, next func(number *typ) uint64) *Buffer {
	number := g.part(variable{typ: elem}, (*typ).isScalar, -1).typ
	width := number.bits / 8
	b := &Buffer{Element: elem.name, Margin: width * pick(g.Rand, 0, 0, 0, 1, 2, 3)}
	b.Data = make([]byte, b.Margin)
	for range n * elem.size() / width {
		b.Data = append(b.Data, binary.LittleEndian.AppendUint64(nil, next(number))[:width]...)
	}
	b.Data = append(b.Data, make([]byte, b.Margin)...)
	return b
}

// buffer adds a parameter that has n random elements, all of whose numbers are of one type.
func (g *generator) buffer(elem *typ, n int) string {
	return g.parameter("b", "[]"+elem.name, g.newBuffer(elem, n, g.randomBits))
}

// source is buffer for one that the kernel only reads.
func (g *generator) source(elem *typ, n int) string {
	return g.parameter("b", g.readSlice(elem), g.newBuffer(elem, n, g.randomBits))
}

// zeroBuffer is buffer for elements that start as zero.
func (g *generator) zeroBuffer(elem *typ, n int) string {
	return g.parameter("b", "[]"+elem.name, g.newBuffer(elem, n, func(*typ) uint64 { return 0 }))
}

// listBuffer adds a parameter that has those ints.
func (g *generator) listBuffer(list []int64) string {
	at := -1
	return g.parameter("b", g.readSlice(tInt), g.newBuffer(tInt, len(list), func(*typ) uint64 {
		at++
		return uint64(list[at])
	}))
}

// randomBits seldom repeats itself, so that an element from the wrong place shows.
func (g *generator) randomBits(number *typ) uint64 {
	switch number {
	case tFloat32:
		return uint64(math.Float32bits(float32(g.NormFloat64())))
	case tFloat64:
		return math.Float64bits(g.NormFloat64())
	}
	return g.Uint64()
}
