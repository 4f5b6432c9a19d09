// Package collectives has uses of per-item variables, collectives, required
// sizes and hints that the compiler must refuse.
package collectives

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

type G = kernels.Group

//hoist:kernel
func PerItemInItems(g G) {
	for range g.Items() {
		_ = kernels.PerItem[int](g) // want `kernels.PerItem` cannot be inside an item loop
	}
}

//hoist:kernel
func SumInItems(g G, x []int32) {
	v := kernels.PerItem[int32](g)
	for it := range g.Items() {
		x[it.Global()] = kernels.Sum(g, v) // want `kernels.Sum` kernels.Sum is for the whole group
	}
}

//hoist:kernel
func VoteInIndices(g G, x []bool) {
	v := kernels.PerItem[bool](g)
	for i := range g.Indices(len(x)) {
		x[i] = kernels.Any(g, v) // want `kernels.Any` kernels.Any is for the whole group
	}
}

//hoist:kernel
func SubgroupInItems(g G) {
	v := kernels.PerItem[int32](g)
	for range g.Items() {
		subgroup.Max(subgroup.Of(g), v) // want `subgroup.Max` subgroup.Max is for the whole group
	}
}

//hoist:kernel
func CollectiveInReduce(g G, x []int32) {
	v := kernels.PerItem[int32](g)
	x[0] = kernels.Reduce(g, v, func(a, b int32) int32 {
		return a + kernels.Sum(g, v) // want `kernels.Sum` is for the whole group
	})
}

//hoist:kernel
func IndicesInItems(g G) {
	for range g.Items() {
		for range g.Indices(4) { // want `for` inside another
		}
	}
}

//hoist:kernel
func ItemsInIndices(g G) {
	for range g.Indices(4) {
		for range g.Items() { // want `for` inside another
		}
	}
}

//hoist:kernel
func BreakIndices(g G, n int) {
	for range g.Indices(n) {
		break // want `break` cannot end the loop
	}
}

//hoist:kernel
func ReturnFromIndices(g G, n int) {
	for range g.Indices(n) {
		return // want `return` cannot return for the others
	}
}

//hoist:kernel
func SharedSumInIndices(g G, x []int32) {
	for i := range g.Indices(len(x)) {
		x[0] += x[i] // want `x[0]` read and write one location
	}
}

//hoist:kernel
func KeptPointer(g G, x []int32) {
	v := kernels.PerItem[int32](g)
	var kept *int32
	for it := range g.Items() {
		kept = v.Of(it) // want `kept` can hold only numbers and bools
	}
	x[0] = *kept
}

//hoist:kernel
func PointerInAnItemVar(g G, x []int32) {
	v, kept := kernels.PerItem[int32](g), kernels.PerItem[*int32](g)
	for it := range g.Items() {
		*kept.Of(it) = v.Of(it) // want `*kept` lasts only for the item's turn
	}
	for it := range g.Items() {
		x[it.Global()] = **kept.Of(it)
	}
}

//hoist:kernel
func ZeroItemVar(g G, x []int32) {
	var v kernels.ItemVar[int32]
	x[0] = kernels.Sum(g, v) // want `kernels.Sum` make it with kernels.PerItem
}

//hoist:kernel
func ZeroSplit(g G) {
	subgroup.Sum(subgroup.Split{}, kernels.PerItem[int32](g)) // want `subgroup.Sum` make it with subgroup.Of
}

//hoist:kernel
func BroadcastSlice(g G) {
	kernels.Broadcast(g, kernels.PerItem[[]int32](g), 0) // want `kernels.Broadcast` only numbers and bools
}

type named struct {
	name  string
	score int32
}

//hoist:kernel
func ReduceString(g G) {
	v := kernels.PerItem[named](g)
	subgroup.Reduce(subgroup.Of(g), v, func(a, b named) named { return a }) // want `subgroup.Reduce` only numbers and bools
}

//hoist:kernel
func IndicesEndedByAFunction(g kernels.Group, x []int32) {
	g.Indices(len(x))(func(i int, _ kernels.Item) bool { return x[i] > 0 }) // want `g.Indices` always return true
}

//hoist:kernel
func VariablesMadeInALoop(g kernels.Group) {
	var all [3]kernels.ItemVar[int32]
	for i := range all {
		all[i] = kernels.PerItem[int32](g) // want `all` call PerItem before the loop
	}
}
