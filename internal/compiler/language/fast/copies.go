package fast

import "github.com/hoist-gpu/hoist/kernels"

// copyItems is the size of the groups in this file.
const copyItems = 8

// relay copies whole values from src to dst, by way of group memory and a LocalSlice, and reverses their order.
func relay[T any](g kernels.Group, dst, src, local []T) {
	var shared [copyItems]T
	for it := range g.Items() {
		shared[it.Local()] = src[it.Local()]
	}
	for it := range g.Items() {
		local[it.Local()] = shared[copyItems-1-it.Local()]
	}
	for it := range g.Items() {
		dst[it.Local()] = local[it.Local()]
	}
}

// vertex has fields of three sizes in 16 bytes.
type vertex struct {
	Pos    [2]float32
	Colour [4]uint8
	U, V   int16
}

// ray has 24 bytes, so only every other one of an array starts at a multiple of 16.
type ray struct {
	ID  int64
	Dir [3]float32
	Hit int32
}

//hoist:kernel group=8 unchecked
func RelayVertices(g kernels.Group, dst, src []vertex, local kernels.LocalSlice[vertex]) {
	relay(g, dst, src, local)
}

//hoist:kernel group=8 unchecked
func RelayRays(g kernels.Group, dst, src []ray, local kernels.LocalSlice[ray]) {
	relay(g, dst, src, local)
}

//hoist:kernel group=8
func RelayQuads(g kernels.Group, dst, src [][4]float32, local kernels.LocalSlice[[4]float32]) {
	relay(g, dst, src, local)
}

// shift copies runs of 16 bytes from src to dst, by way of group memory and a LocalSlice, where they start
// at an offset. It swaps the first two elements of each, so that their places within a wide access matter.
func shift[E any, Run [2]E | [4]E | [8]E | [16]E](g kernels.Group, offset int, dst, src, shared, local []E, at func([]E) *Run) {
	var run Run
	width := len(run)
	for it := range g.Items() {
		i := width * it.Local()
		*at(shared[offset+i:]) = *at(src[i:])
	}
	for it := range g.Items() {
		i := offset + width*it.Local()
		v := *at(shared[i:])
		v[0], v[1] = v[1], v[0]
		*at(local[i:]) = v
	}
	for it := range g.Items() {
		i := width * it.Local()
		*at(dst[i:]) = *at(local[offset+i:])
	}
}

//hoist:kernel group=8 unchecked
func ShiftBytes(g kernels.Group, offset int, dst, src []byte, local kernels.LocalSlice[byte]) {
	var shared [16 * (copyItems + 1)]byte
	shift(g, offset, dst, src, shared[:], local, func(s []byte) *[16]byte { return (*[16]byte)(s) })
}

//hoist:kernel group=8 unchecked
func ShiftFloat16(g kernels.Group, offset int, dst, src []kernels.Float16, local kernels.LocalSlice[kernels.Float16]) {
	var shared [8 * (copyItems + 1)]kernels.Float16
	shift(g, offset, dst, src, shared[:], local, func(s []kernels.Float16) *[8]kernels.Float16 { return (*[8]kernels.Float16)(s) })
}

//hoist:kernel group=8
func ShiftFloat32(g kernels.Group, offset int, dst, src []float32, local kernels.LocalSlice[float32]) {
	var shared [4 * (copyItems + 1)]float32
	shift(g, offset, dst, src, shared[:], local, func(s []float32) *[4]float32 { return (*[4]float32)(s) })
}

//hoist:kernel group=8 unchecked
func ShiftFloat64(g kernels.Group, offset int, dst, src []float64, local kernels.LocalSlice[float64]) {
	var shared [2 * (copyItems + 1)]float64
	shift(g, offset, dst, src, shared[:], local, func(s []float64) *[2]float64 { return (*[2]float64)(s) })
}

// Slide has each item copy four elements onto the last three of them, and the one after.
//
//hoist:kernel group=8 unchecked
func Slide(g kernels.Group, x []int32) {
	for it := range g.Items() {
		own := x[5*it.Local():]
		*(*[4]int32)(own[1:]) = [4]int32(own)
	}
}
