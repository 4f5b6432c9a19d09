// Package divide has a kernel whose code depends on how exact division is.
package divide

import "github.com/hoist-gpu/hoist/kernels"

//hoist:kernel
func Divide(g kernels.Group, x, y []float32) {
	for it := range g.Items() {
		x[it.Global()] /= y[it.Global()]
	}
}
