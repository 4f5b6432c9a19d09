package fast

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

func store[T any](g kernels.Group, x []T, v kernels.ItemVar[T]) {
	for it := range g.Items() {
		x[place(g, it)] = *v.Of(it)
	}
}

// BroadcastAgain must not overwrite one round's value while an item still has to read it.
//
//hoist:kernel group=96 unchecked
func BroadcastAgain(g kernels.Group, rounds int, x []int32) {
	v := load(g, x)
	for round := range rounds {
		chosen := kernels.Broadcast(g, v, 95-17*round)
		for it := range g.Items() {
			*v.Of(it) += chosen
		}
	}
	store(g, x, v)
}

// ShareAcrossShuffles needs barriers for its group memory, which the shuffles between its loops do not give.
//
//hoist:kernel group=64 unchecked
func ShareAcrossShuffles(g kernels.Group, x []int32) {
	var shared [64]int32
	v, pairs := load(g, x), subgroup.OfSize(g, 2)
	for it := range g.Items() {
		shared[it.Local()] = *v.Of(it)
	}
	subgroup.Sum(pairs, v)
	for it := range g.Items() {
		*v.Of(it) += shared[63-it.Local()]
	}
	subgroup.Max(pairs, v)
	for it := range g.Items() {
		shared[it.Local()] = *v.Of(it)
	}
	for it := range g.Items() {
		x[it.Global()] = shared[(it.Local()+40)%64]
	}
}

// ExchangeInPlace gives Shuffle and Match one variable for both of their arguments.
//
//hoist:kernel group=33 unchecked
func ExchangeInPlace(g kernels.Group, lanes []int, keys []uint32) {
	from := load(g, lanes)
	subgroup.Shuffle(subgroup.Of(g), from, from)
	store(g, lanes, from)
	masks := load(g, keys)
	subgroup.Match(subgroup.OfSize(g, 8), masks, masks)
	store(g, keys, masks)
}

// ExchangeFromMemory indexes its variable by the data, and then gives it to collectives.
//
//hoist:kernel group=7 unchecked
func ExchangeFromMemory(g kernels.Group, x []int32, out [][2]int32) {
	v := kernels.PerItem[[2]int32](g)
	for it := range g.Items() {
		own := x[it.Global()]
		v.Of(it)[own&1] = own
	}
	subgroup.Broadcast(subgroup.OfSize(g, 2), v, 1)
	kernels.ExclusiveScanFunc(g, v, [2]int32{}, func(a, b [2]int32) [2]int32 { return [2]int32{a[0] + b[0], a[1] ^ b[1]} })
	store(g, out, v)
}
