package reliability

import "github.com/hoist-gpu/hoist/kernels"

//go:generate go tool hoist gen

// Bias is what [Shift] adds.
//
//hoist:global
var Bias uint32

// Mix makes the result of several launches depend on their order.
//
//hoist:kernel
func Mix(g kernels.Group, data []uint32, value uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(data) {
			data[i] = data[i]*31 + value
		}
	}
}

// Add fails a check if src is the shorter.
//
//hoist:kernel
func Add(g kernels.Group, dst, src []uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(dst) {
			dst[i] += src[i]
		}
	}
}

// Poke fails a check, and writes nothing, if index is out of range.
//
//hoist:kernel
func Poke(g kernels.Group, data []uint32, index int32, value uint32) {
	for it := range g.Items() {
		if it.Global() == 0 {
			data[index] = value
		}
	}
}

// Shift reads a global.
//
//hoist:kernel
func Shift(g kernels.Group, data []uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(data) {
			data[i] += Bias
		}
	}
}
