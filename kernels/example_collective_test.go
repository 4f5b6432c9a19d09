package kernels_test

import (
	"context"
	"fmt"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// A group sums each row. Its items first sum some of the columns each.
func ExamplePerItem() {
	rowSums := func(g kernels.Group, x, sums []int32) {
		cols := len(x) / len(sums)
		row := x[g.ID()*cols:][:cols]
		part := kernels.PerItem[int32](g)
		for it := range g.Items() {
			for i := it.Local(); i < cols; i += g.Size() {
				*part.Of(it) += row[i]
			}
		}
		sums[g.ID()] = kernels.Sum(g, part)
	}

	x, sums := []int32{1, 2, 3, 4, 5, 10, 20, 30, 40, 50}, make([]int32, 2)
	run(rowSums, kernels.Groups(len(sums)).Group(4), x, sums)
	fmt.Println(sums)
	// Output: [15 150]
}

// Four items share seven elements, with no test of the index.
func ExampleGroup_Indices() {
	sign := func(g kernels.Group, owners []int32) {
		for i, it := range g.Indices(len(owners)) {
			owners[i] = int32(it.Global())
		}
	}

	owners := make([]int32, 7)
	run(sign, kernels.Groups(2).Group(2), owners)
	fmt.Println(owners)
	// Output: [0 1 2 3 0 1 2]
}

// A scan in one pass. Each group scans a tile, and waits for the total of the tiles before it.
func ExampleWaitWhile() {
	scan := func(g kernels.Group, x, tickets, totals, ready []int32) {
		// A ticket, unlike g.ID, shows that the groups with lower ones have started.
		tile := int(kernels.AtomicAdd(&tickets[0], 1))
		own := x[tile*g.Size():][:g.Size()]
		v := kernels.PerItem[int32](g)
		for it := range g.Items() {
			*v.Of(it) = own[it.Local()]
		}
		total := kernels.InclusiveScan(g, v)

		var before int32
		if tile > 0 {
			kernels.WaitWhile(g, &ready[tile-1], 0)
			before = totals[tile-1]
		}
		totals[tile] = before + total
		kernels.StoreRelease(&ready[tile], 1)

		for it := range g.Items() {
			own[it.Local()] = before + *v.Of(it)
		}
	}

	const tiles = 3
	x := []int32{1, 2, 3, 4, 5, 6, 7, 8, 9}
	run(scan, kernels.Groups(tiles).Group(3), x, make([]int32, 1), make([]int32, tiles), make([]int32, tiles))
	fmt.Println(x)
	// Output: [1 3 6 10 15 21 28 36 45]
}

// run launches a kernel on the CPU with a buffer for each slice, and copies the results back.
func run(kernel any, grid kernels.Grid, data ...[]int32) {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	prog, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{"kernel": kernel}})
	check(err)
	k, err := prog.Kernel("kernel")
	check(err)
	s, err := eng.NewStream()
	check(err)

	var args []any
	for _, values := range data {
		buffer, err := memory.Alloc[int32](s.Device(), len(values))
		check(err)
		check(queue.Upload(s, buffer, values))
		args = append(args, buffer)
	}
	check(s.Launch(k, grid, args...))
	for i, values := range data {
		check(queue.Download(s, values, args[i].(memory.Buffer[int32])))
	}
	check(s.Sync(context.Background()))
}
