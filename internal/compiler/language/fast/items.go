package fast

import "github.com/hoist-gpu/hoist/kernels"

// place returns the item's index among all those of a row of groups.
func place(g kernels.Group, it kernels.Item) int { return g.ID()*g.Len() + it.Rank() }

type position struct{ Rank, Len, X, Y, Z int }

func locate(g kernels.Group, out []position) {
	for it := range g.Items() {
		x, y, z := it.Local3()
		out[place(g, it)] = position{it.Rank(), g.Len(), x, y, z}
	}
}

//hoist:kernel unchecked
func Locate(g kernels.Group, out []position) { locate(g, out) }

func locateInRow(g kernels.Group, out []position) {
	g.RequireSize(96)
	locate(g, out)
}

//hoist:kernel unchecked
func LocateInRow(g kernels.Group, out []position) { locateInRow(g, out) }

// LocateInBlock states its size only after the code that depends on it.
//
//hoist:kernel unchecked
func LocateInBlock(g kernels.Group, out []position) {
	locate(g, out)
	g.RequireSize3(5, 7, 3)
}

type visit struct{ Count, Item, Turn int32 }

// Visit notes who comes to each index, and in which of its turns. It skips those that end in 9.
//
//hoist:kernel
func Visit(g kernels.Group, n int, visits []visit) {
	turns := kernels.PerItem[int32](g)
	for i, it := range g.Indices(n) {
		*turns.Of(it)++
		if i%10 == 9 {
			continue
		}
		kernels.AtomicAdd(&visits[i].Count, 1)
		kernels.AtomicMax(&visits[i].Item, int32(it.Global()))
		kernels.AtomicMax(&visits[i].Turn, *turns.Of(it))
	}
}

// Mirror needs the barrier at the end of each loop over Indices. It runs in one group.
//
//hoist:kernel unchecked
func Mirror(g kernels.Group, x []int32, tile kernels.LocalSlice[int32]) {
	for i := range g.Indices(len(x)) {
		tile[i] = x[i]
	}
	for i := range g.Indices(len(x)) {
		x[i] = tile[len(x)-1-i]
	}
}

type weighted struct {
	Flag   uint8
	Weight int32
}

// Scatter has loads that the compiler makes ahead of the check on a key. The last needs no check of its own.
//
//hoist:kernel
func Scatter(g kernels.Group, sums []int32, keys []uint8, values []weighted, extra []int32) {
	extra = extra[:len(keys)]
	for i := range g.Indices(len(keys)) {
		kernels.AtomicAdd(&sums[keys[i]], values[i].Weight+extra[i])
	}
}
