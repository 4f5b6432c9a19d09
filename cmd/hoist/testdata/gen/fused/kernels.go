package main

import "github.com/hoist-gpu/hoist/kernels"

// Affine has a number, a struct, and slices that it reads and writes.
//
//hoist:kernel
func Affine(g kernels.Group, dst, src []int32, line Line, bias int32) {
	for i := range g.Indices(len(dst)) {
		dst[i] = line.Slope*src[i] + line.Offset + bias
	}
}

// Line is a kernel's argument.
type Line struct{ Slope, Offset int32 }
