// This program launches foreign kernels through their bindings, and prints the allocations of each launch.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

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

// twins stand in for the images on the CPU.
func twins(src *kernels.Source) {
	src.Funcs = map[string]any{
		"scalars": func(_ kernels.Group, c int8, s int16, i int32, l int64, _ float32, _ float64, out []float64) {
			out[0] = float64(int64(int32(c)*int32(s)+i*3) + l)
		},
		"vectors": func(_ kernels.Group, four [4]float32, three [4]int32, out [][4]float32) {
			for i, x := range four {
				out[0][i] = x * float32(three[2])
			}
		},
		"structs": func(_ kernels.Group, p SignaturesStructsArg1, t [5]byte, out []float64) {
			out[0] = float64(p.F0) + p.F1 + float64(p.F2[1]) + float64(t[1])
		},
		"reduce": func(kernels.Group, []float32, kernels.LocalSlice[float32], []float32) {},
	}
}

func main() {
	eng := must(engine.Open(engine.Options{}))
	defer eng.Close()
	s := must(eng.NewStream())
	typed, loose, empty := must(LoadSignatures(eng, twins)), must(LoadLoose(eng, twins)), false
	grid := func(x, y int) kernels.Grid {
		if empty {
			return kernels.Groups(0, 0).Group(x, y)
		}
		return kernels.Groups(1, 1).Group(x, y)
	}
	if s.Device().Info().Backend == "levelzero" {
		// The bindings of PTX pass their arguments on to whichever image runs.
		loose = must(LoadLoose(eng, func(src *kernels.Source) { *src = _SignaturesSource() }))
	}
	doubles, vectors := must(memory.Alloc[float64](s.Device(), 3)), must(memory.Alloc[[4]float32](s.Device(), 1))
	floats := must(memory.Alloc[float32](s.Device(), 64))
	padded, large := SignaturesStructsArg1{F0: 1, F1: 0.5, F2: [2]int16{10, 20}}, int64(floats.Len())*100
	for _, launch := range []func() error{
		func() error { return typed.Scalars(s, grid(1, 1), 2, 3, 4, large, 1, 1, doubles) },
		func() error { return loose.Scalars(s, grid(1, 1), 2, 3, 5, large, 1, 1, doubles) },
		func() error { return typed.Structs(s, grid(1, 1), padded, [5]byte{1: 100}, doubles) },
		func() error { return loose.Structs(s, grid(1, 1), padded, [5]byte{1: 200}, doubles) },
		func() error { return typed.Vectors(s, grid(1, 1), [4]float32{1, 2, 3, 4}, [4]int32{2: 2}, vectors) },
		func() error {
			return typed.Reduce(s, grid(64, 2), floats, kernels.Local[float32](64), floats)
		},
	} {
		must(0, launch())
		// The CPU allocates to call a function, so there an empty grid stops short of that.
		empty = s.Device().Info().Backend == "host"
		allocations := testing.AllocsPerRun(200, func() { must(0, launch()) })
		empty = false
		got := make([]float64, 3)
		must(0, errors.Join(queue.Download(s, got, doubles), s.Sync(context.Background())))
		fmt.Println(allocations, got[0])
	}
	if s.Device().Info().Backend == "levelzero" {
		counter, primes, prog := make([]int32, 1), make([]int16, 4), must(LoadGlobals(eng))
		must(0, errors.Join(prog.Count(s, grid(1, 1), must(memory.Alloc[int32](s.Device(), 1))), queue.Download(s, counter, must(prog.Counter(s.Device()))),
			queue.Download(s, primes, must(prog.Primes(s.Device()))), s.Sync(context.Background())))
		fmt.Println(counter, primes)
	}
}
