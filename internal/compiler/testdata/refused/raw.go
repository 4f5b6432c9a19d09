package refused

import "github.com/hoist-gpu/hoist/internal/compiler/raw"

//hoist:kernel
func WideForTheGroup(g G, dst, src uint64) {
	raw.CopyWide(dst, src) // want `raw` must be inside an item loop
}

//hoist:kernel
func SliceAtAnAddress(g G, address uint64) {
	_ = raw.At[[]int32](address) // want `raw` can hold only numbers and bools
}
