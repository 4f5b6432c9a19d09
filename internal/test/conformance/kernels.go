package conformance

import "github.com/hoist-gpu/hoist/kernels"

//go:generate go tool hoist gen

// MixIn does what the foreign kernel mix_in does, and can be fused. It fails a check if n is too large.
//
//hoist:kernel
func MixIn(g kernels.Group, data []uint32, value uint32, n int32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			data[i] = data[i]*31 + value
		}
	}
}

// Stamp adds an element of src, and the shape of the grid, to one element of dst for each group.
// It fails a check if a group runs that the grid does not have.
//
//hoist:kernel
func Stamp(g kernels.Group, dst, src []uint32) {
	x, y, z := g.ID3()
	nx, ny, nz := g.Count3()
	for it := range g.Items() {
		if i := (z*ny+y)*nx + x; it.Local() == 0 {
			dst[i] += src[i] + uint32(nx<<16|ny<<8|nz)
		}
	}
}
