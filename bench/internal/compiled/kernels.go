// Package compiled has the benchmarks' kernels that are written in Go. The others are foreign.
package compiled

import "github.com/hoist-gpu/hoist/kernels"

//go:generate go tool hoist gen

// Offset does what the foreign kernel offset does. As there, n bounds the work, so its index is checked.
//
//hoist:kernel
func Offset(g kernels.Group, data []uint32, by, n uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			data[i] += by
		}
	}
}
