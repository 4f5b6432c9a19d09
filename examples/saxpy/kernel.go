package main

import "github.com/hoist-gpu/hoist/kernels"

//go:generate go tool hoist gen

// Saxpy is called once for each work-group. The CPU runs it as it is, and GPUs
// run what go generate compiled from it.
//
//hoist:kernel
func Saxpy(g kernels.Group, a float32, x, y []float32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(y) {
			y[i] += a * x[i]
		}
	}
}
