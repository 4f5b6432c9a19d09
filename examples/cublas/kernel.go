package main

import "github.com/hoist-gpu/hoist/kernels"

//go:generate go tool hoist gen

// Normalize turns pixels into the half floats that cuBLAS multiplies.
//
//hoist:kernel
func Normalize(g kernels.Group, dst []kernels.Float16, pixels []uint8) {
	for i := range g.Indices(len(dst)) {
		dst[i] = kernels.ToFloat16(brightness(pixels[i]))
	}
}

// brightness is from -1 up to 1.
func brightness(pixel uint8) float32 { return float32(int(pixel)-128) / 128 }
