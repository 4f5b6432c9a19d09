package parameters

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
)

// Add reads two buffers, which may be the same.
//
//hoist:kernel
func Add(g kernels.Group, x, y kernels.ReadOnly[int32], out []int32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(out) {
			out[i] = element(x, i) + atomic.LoadInt32(&y[i])
		}
	}
}

func element(s []int32, i int) int32 { return s[i] }

// Totals can be a kernel's buffer too.
//
//hoist:global
var Totals [2]int32

// Accumulate writes a global, which x may be.
//
//hoist:kernel group=1
func Accumulate(g kernels.Group, x kernels.ReadOnly[int32]) {
	for range g.Items() {
		for range 2 {
			Totals[0] += x[0] + 1
		}
	}
}
