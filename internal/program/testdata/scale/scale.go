// Package scale has a checked kernel whose image has more parameters than its Go function.
package scale

import "github.com/hoist-gpu/hoist/kernels"

//hoist:kernel
func Scale(g kernels.Group, by [3]int64, src, dst []int64) {
	for it := range g.Items() {
		dst[it.Global()] = by[2] * src[it.Global()]
	}
}
