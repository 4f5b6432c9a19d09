// This program does not compile until it has its bindings, whose names it gets in the way of.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	pairs "example.com/user/queue"
	"example.com/user/v"
	"github.com/hoist-gpu/hoist/engine"
	k "github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

//go:generate go tool hoist gen --type second

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	eng := must(engine.Open(engine.Options{}))
	defer eng.Close()
	first, other, s := must(LoadKernels(eng)), must(loadSecond(eng)), must(eng.NewStream())
	defer first.Close()
	data := must(memory.Alloc[pairs.Pair[int32]](s.Device(), 1))
	gotCells, gotHandles := make([]v.Cell, 2), make([]dev, 1)
	must(0, errors.Join(first.Close2(s, k.Groups(1), 1, 2, 3, 4, 5, data), other.kernels(s, k.Groups(1), data, 7),
		queue.Download(s, gotCells, must(other.cells(s.Device()))), queue.Download(s, gotHandles, must(other.handles2(s.Device()))),
		s.Sync(context.Background())))
	fmt.Println(gotCells, gotHandles)
}
