package support

import "github.com/hoist-gpu/hoist/kernels"

// Each exported function here is the GPU's form of one in package kernels. A
// collective works on each run of lanes with shuffles, and then on the runs' results in turn.

func runsOf(g kernels.Group) int { return (g.Len() + lanes - 1) / lanes }

func reduce[T any](g kernels.Group, v kernels.ItemVar[T], f func(a, b T) T, commutes bool) T {
	partial := kernels.PerItem[T](g)
	for it := range g.Items() {
		*partial.Of(it) = *v.Of(it)
	}
	tree(g, lanes, partial, f, commutes)
	runs := scratch[T](runsOf(g))
	for it := range g.Items() {
		if it.Rank()%lanes == 0 {
			runs[it.Rank()/lanes] = *partial.Of(it)
		}
	}
	total := runs[0]
	for i := 1; i < len(runs); i++ {
		callable(f)
		total = f(total, runs[i])
	}
	return total
}

// scanRuns applies ladder to each run. It returns the combination of first and
// the runs before each item's own, and that of first and all.
func scanRuns[T any](g kernels.Group, v kernels.ItemVar[T], first T, f func(a, b T) T) (before kernels.ItemVar[T], total T) {
	callable(f)
	ladder(g, lanes, v, f)
	runs := scratch[T](runsOf(g))
	for it := range g.Items() {
		if p := placeOf(g, it, lanes); p.lane == p.width-1 {
			runs[it.Rank()/lanes] = *v.Of(it)
		}
	}
	own := kernels.PerItem[T](g)
	for i := 0; i < len(runs); i++ {
		for it := range g.Items() {
			if it.Rank()/lanes == i {
				*own.Of(it) = first
			}
		}
		first = f(first, runs[i])
	}
	return own, first
}

func GroupSum[T kernels.Number](g kernels.Group, v kernels.ItemVar[T]) T {
	return reduce(g, v, add[T], true)
}

func GroupMin[T kernels.Number](g kernels.Group, v kernels.ItemVar[T]) T {
	return reduce(g, v, least[T], true)
}

func GroupMax[T kernels.Number](g kernels.Group, v kernels.ItemVar[T]) T {
	return reduce(g, v, greatest[T], true)
}

func GroupReduce[T any](g kernels.Group, v kernels.ItemVar[T], f func(a, b T) T) T {
	return reduce(g, v, f, false)
}

func GroupExclusiveScan[T kernels.Number](g kernels.Group, v kernels.ItemVar[T]) T {
	return GroupExclusiveScanFunc(g, v, 0, add[T])
}

func GroupInclusiveScan[T kernels.Number](g kernels.Group, v kernels.ItemVar[T]) T {
	before, total := scanRuns(g, v, 0, add[T])
	for it := range g.Items() {
		*v.Of(it) += *before.Of(it)
	}
	return total
}

func GroupExclusiveScanFunc[T any](g kernels.Group, v kernels.ItemVar[T], first T, f func(a, b T) T) T {
	before, total := scanRuns(g, v, first, f)
	for it := range g.Items() {
		stepBack(placeOf(g, it, lanes), v.Of(it), *before.Of(it), f)
	}
	return total
}

func GroupBroadcast[T any](g kernels.Group, v kernels.ItemVar[T], rank int) T {
	if uint(rank) >= uint(g.Len()) {
		panic("kernels.Broadcast: the group has no item of that rank")
	}
	chosen := scratch[T](1)
	for it := range g.Items() {
		if it.Rank() == rank {
			chosen[0] = *v.Of(it)
		}
	}
	return chosen[0]
}

func Indices(g kernels.Group, n int) func(yield func(int, kernels.Item) bool) {
	return func(yield func(int, kernels.Item) bool) {
		for it := range g.Items() {
			for i := it.Global(); i < n; i += g.Count() * g.Size() {
				goOn(yield(i, it))
			}
		}
	}
}

func WaitWhile[T kernels.Word](p *T, v T) T {
	// The record of a failure is in the host's memory, which is slow to read.
	const firstLook, triesForEachLook = 64, 1024
	for tries := uint32(1); ; tries++ {
		if now := kernels.LoadAcquire(p); now != v {
			return now
		}
		if tries%triesForEachLook == firstLook && launchHasFailed() {
			panic("kernels.WaitWhile: another group has failed")
		}
	}
}
