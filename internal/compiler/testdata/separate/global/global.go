package global

import "github.com/hoist-gpu/hoist/kernels"

//hoist:global
var Total int32

//hoist:kernel separate
func Count(g kernels.Group) { kernels.AtomicAdd(&Total, 1) }
