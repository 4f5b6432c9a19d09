package bench

import (
	_ "embed"

	"github.com/hoist-gpu/hoist/kernels"
)

//go:generate ../scripts/compile-opencl kernels.cl

var (
	//go:embed kernels.spv
	spirv []byte
	//go:embed kernels.ptx
	ptx []byte
)

var source = kernels.Source{
	Images: [][]byte{spirv, ptx},
	Funcs:  map[string]any{"tick": tick, "tick4": tick4, "offset": offset, "saxpy": saxpy, "linger": linger, "churn": churn},
}

// warp is the grid of a kernel that does next to nothing.
var warp = kernels.Groups(1).Group(32)

func tick(g kernels.Group, count []uint32, step, item uint32) {
	for it := range g.Items() {
		if it.Global() == int(item) {
			count[0] += step
		}
	}
}

func tick4(g kernels.Group, count []uint32, a, b, c uint32) { tick(g, count, a+b+c, 0) }

func offset(g kernels.Group, data []uint32, by, n uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			data[i] += by
		}
	}
}

func saxpy(g kernels.Group, a float32, x, y []float32, n uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			y[i] += a * x[i]
		}
	}
}

func linger(_ kernels.Group, state []uint32, steps uint32) {
	x := state[0]
	for range steps {
		x = (x^x>>15)*2654435761 + 1
	}
	state[0] = x
}

func churn(g kernels.Group, count []uint32, rounds, mark uint32) {
	for it := range g.Items() {
		if churned(it.Global(), rounds) == mark {
			count[0]++
		}
	}
}

// churned returns the number that an item of churn ends on.
func churned(item int, rounds uint32) uint32 {
	x := uint32(item) + 1
	for range rounds {
		x ^= x << 13
		x ^= x >> 17
		x ^= x << 5
	}
	return x
}
