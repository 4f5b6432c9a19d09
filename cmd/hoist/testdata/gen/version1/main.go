// This program has bindings as the first release wrote them. Users keep such
// files, so they must work with every later one. Never generate them again.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	eng := must(engine.Open(engine.Options{}))
	defer eng.Close()
	prog, s := must(LoadKernels(eng)), must(eng.NewStream())
	data := must(memory.Alloc[int64](s.Device(), 8))
	mirror := func(groups int) error {
		return prog.Mirror(s, kernels.Groups(groups).Group(4), -3, Step{Shift: 1, Add: 1 << 40, Factor: -5}, data, kernels.Local[int64](4), 2.5, true)
	}
	got, totals := make([]int64, 8), make([]uint32, 2)
	must(0, errors.Join(prog.Number(s, kernels.Over(8), data), mirror(2),
		queue.Download(s, got, data), queue.Download(s, totals, must(prog.Totals(s.Device()))), s.Sync(context.Background())))
	for i := range got {
		got[i] -= 1 << 40
	}
	fmt.Println(got, totals)

	if p, ok := errors.AsType[*devices.PanicError](errors.Join(mirror(3), s.Sync(context.Background()))); ok {
		fmt.Println(strings.Contains(p.Error(), "index out of range"), strings.Contains(p.Stack, "kernels.go:22"))
	}
}
