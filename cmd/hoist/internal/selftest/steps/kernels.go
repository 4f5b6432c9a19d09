package steps

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
)

// The command that writes the bindings links them too. So before you change a
// kernel's signature, install the command, and then run that copy here.
//
//go:generate go tool hoist gen --type program

// mix scrambles x. The order of two calls with different keys shows in the result.
func mix(x, key uint32, rounds int) uint32 {
	for range rounds {
		x = (x^x>>15)*0x2c1b3c6d + key
	}
	return x
}

// Mix scrambles each element in place. It takes longer with more rounds.
//
//hoist:kernel
func Mix(g kernels.Group, x []uint32, key uint32, rounds int) {
	for it := range g.Items() {
		if i := it.Global(); i < len(x) {
			x[i] = mix(x[i], key, rounds)
		}
	}
}

// Plane gives each element of a matrix a value that follows from its place.
//
//hoist:kernel
func Plane(g kernels.Group, out []float32, width, height int, slope float32) {
	for it := range g.Items() {
		if x, y, _ := it.Global3(); x < width && y < height {
			out[y*width+x] = slope*float32(y) + float32(x)
		}
	}
}

// groupItems is the size of the groups of Reverse.
const groupItems = 128

// Reverse reverses each group's part of x, and adds the sum of that part to total.
//
//hoist:kernel group=128
func Reverse(g kernels.Group, x, total []uint32, tile kernels.LocalSlice[uint32]) {
	var sums [groupItems]uint32
	for it := range g.Items() {
		tile[it.Local()] = x[it.Global()]
		sums[it.Local()] = x[it.Global()]
	}
	for it := range g.Items() {
		x[it.Global()] = tile[groupItems-1-it.Local()]
	}
	for half := groupItems / 2; half > 0; half /= 2 {
		for it := range g.Items() {
			if i := it.Local(); i < half {
				sums[i] += sums[i+half]
			}
		}
	}
	atomic.AddUint32(&total[0], sums[0])
}

// Store sets one element, and fails its check if there is no such element.
//
//hoist:kernel
func Store(g kernels.Group, x []uint32, index int, value uint32) {
	for it := range g.Items() {
		if it.Global() == 0 {
			x[index] = value
		}
	}
}
