package globals_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/globals"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// Write a program's variable, let a kernel change it, and read it back.
func ExampleLookup() {
	var counter int32
	source := kernels.Source{
		Vars: map[string]any{"counter": &counter},
		Funcs: map[string]any{"count": func(g kernels.Group) {
			for range g.Items() {
				atomic.AddInt32(&counter, 1)
			}
		}},
	}

	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	prog, err := eng.LoadSource(source)
	check(err)
	count, err := prog.Kernel("count")
	check(err)
	s, err := eng.NewStream()
	check(err)

	variable, err := globals.Lookup[int32](prog, "counter")
	check(err)
	onDevice, err := variable.On(s.Device())
	check(err)

	value := []int32{100}
	check(queue.Upload(s, onDevice, value))
	check(s.Launch(count, kernels.Groups(2).Group(8)))
	check(queue.Download(s, value, onDevice))
	check(s.Sync(context.Background()))
	fmt.Println(value[0])
	// Output: 116
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
