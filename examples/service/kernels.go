package main

import "github.com/hoist-gpu/hoist/kernels"

// dims is the length of a vector.
const dims = 16

// match is a row of the catalog, and its squared distance from a query.
type match struct {
	Index    int32 `json:"index"`
	Distance int32 `json:"distance"`
}

// nearest finds the first of the closest rows for each query. It is the kernel of nearest.cl, for the CPU.
func nearest(g kernels.Group, matches []match, queries []int8, n int32, catalog []int8, rows int32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			best := match{Distance: 1<<31 - 1}
			for row := range int(rows) {
				var sum int32
				for k := range dims {
					d := int32(queries[i*dims+k]) - int32(catalog[row*dims+k])
					sum += d * d
				}
				if sum < best.Distance {
					best = match{Index: int32(row), Distance: sum}
				}
			}
			matches[i] = best
		}
	}
}
