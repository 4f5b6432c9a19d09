package main

import (
	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/kernels"
)

var convertToHalves = work{"convert float32 to Float16", size{1000}, func(t *trial, size size) {
	data, want := random(t, size[0], normal[float32]), make([]kernels.Float16, size[0])
	dst, src := output[kernels.Float16](t, len(data)), input(t, data)
	t.run = func() error { return algo.Convert(t.s, dst, src) }
	t.verifyByLoop(func() {
		for i, v := range data {
			want[i] = kernels.ToFloat16(v)
		}
	}, func() { startsWith(t, "dst", dst, want...) })
}}

var convertBytes = work{"convert uint8 to float32", size{1000}, func(t *trial, size size) {
	data, want := random(t, size[0], anyValue[uint8]), make([]float32, size[0])
	dst, src := output[float32](t, len(data)), input(t, data)
	t.run = func() error { return algo.Convert(t.s, dst, src) }
	t.verifyByLoop(func() {
		for i, v := range data {
			want[i] = float32(v)
		}
	}, func() { startsWith(t, "dst", dst, want...) })
}}
