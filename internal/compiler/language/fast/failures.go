package fast

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

// These say where a kernel of this file uses its data.
const (
	beforeSum = iota
	beforeShuffle
	inReduce
	inScan
	inSubgroupReduce
)

// leastNonZero fails for an operand of zero. So it also shows a call for an item that does not exist.
func leastNonZero(a, b int32) int32 {
	return min(a, b) + 1/(a*b)/2 // operand
}

// fail fails a check if an element of x is zero. A group that gets to the end says so in finished.
func fail(g kernels.Group, where int, x, finished []int32) {
	v := load(g, x)
	if where == beforeSum || where == beforeShuffle {
		for it := range g.Items() {
			*v.Of(it) = 100 / *v.Of(it) // before
		}
	}
	switch where {
	case beforeSum:
		kernels.Sum(g, v)
	case beforeShuffle:
		subgroup.Broadcast(subgroup.Of(g), v, 0)
	case inReduce:
		kernels.Reduce(g, v, leastNonZero) // reduce
	case inScan:
		kernels.ExclusiveScanFunc(g, v, 9, leastNonZero) // scan
	case inSubgroupReduce:
		subgroup.Reduce(subgroup.Of(g), v, leastNonZero) // subgroup
	}
	finished[g.ID()] = 1
}

//hoist:kernel
func Fail(g kernels.Group, where int, x, finished []int32) { fail(g, where, x, finished) }

//hoist:kernel group=64
func Fail64(g kernels.Group, where int, x, finished []int32) { fail(g, where, x, finished) }
