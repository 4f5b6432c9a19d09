package subgroup_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Each row of four numbers is turned into percentages of its sum, by a sub-group.
func Example() {
	shares := func(g kernels.Group, x []int32) {
		sum := kernels.PerItem[int32](g)
		for it := range g.Items() {
			*sum.Of(it) = x[it.Global()]
		}
		subgroup.Sum(subgroup.OfSize(g, 4), sum)
		for it := range g.Items() {
			x[it.Global()] = 100 * x[it.Global()] / *sum.Of(it)
		}
	}

	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	prog, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{"shares": shares}})
	check(err)
	k, err := prog.Kernel("shares")
	check(err)
	s, err := eng.NewStream()
	check(err)

	values := []int32{1, 2, 3, 4, 5, 5, 5, 5}
	x, err := memory.Alloc[int32](s.Device(), len(values))
	check(err)
	check(queue.Upload(s, x, values))
	check(s.Launch(k, kernels.Groups(1).Group(len(values)), x))
	check(queue.Download(s, values, x))
	check(s.Sync(context.Background()))
	fmt.Println(values[:4], values[4:])
	// Output: [10 20 30 40] [25 25 25 25]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
