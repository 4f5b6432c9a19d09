package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// A grid of two dimensions, with an item for each cell of a table.
func ExampleOver() {
	table := func(g kernels.Group, cells []int32, width, height int) {
		for it := range g.Items() {
			// Only whole groups run, so some items may lie outside.
			if x, y, _ := it.Global3(); x < width && y < height {
				cells[y*width+x] = int32((x + 1) * (y + 1))
			}
		}
	}

	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	prog, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{"table": table}})
	check(err)
	k, err := prog.Kernel("table")
	check(err)
	s, err := eng.NewStream()
	check(err)

	const width, height = 3, 2
	cells, err := memory.Alloc[int32](s.Device(), width*height)
	check(err)
	check(s.Launch(k, kernels.Over(width, height), cells, width, height))
	out := make([]int32, cells.Len())
	check(queue.Download(s, out, cells))
	check(s.Sync(context.Background()))
	fmt.Println(out[:width], out[width:])
	// Output: [1 2 3] [2 4 6]
}

// A group's items exchange values through local memory.
func ExampleLocal() {
	reverse := func(g kernels.Group, x []int32, tile kernels.LocalSlice[int32]) {
		for it := range g.Items() {
			tile[it.Local()] = x[it.Global()]
		}
		// The end of a loop is the barrier: the whole tile has been written.
		for it := range g.Items() {
			x[it.Global()] = tile[g.Size()-1-it.Local()]
		}
	}

	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	prog, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{"reverse": reverse}})
	check(err)
	k, err := prog.Kernel("reverse")
	check(err)
	s, err := eng.NewStream()
	check(err)

	values := []int32{1, 2, 3, 4, 5, 6, 7, 8}
	x, err := memory.Alloc[int32](s.Device(), len(values))
	check(err)
	check(queue.Upload(s, x, values))
	check(s.Launch(k, kernels.Groups(2).Group(4), x, kernels.Local[int32](4)))
	check(queue.Download(s, values, x))
	check(s.Sync(context.Background()))
	fmt.Println(values)
	// Output: [4 3 2 1 8 7 6 5]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
