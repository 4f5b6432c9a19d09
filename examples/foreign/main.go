// Foreign runs a kernel that another compiler made, through typed bindings, and checks the result.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Intel GPUs run the SPIR-V and NVIDIA GPUs the PTX, both compiled from saxpy.cl.
//go:generate ../../scripts/compile-opencl saxpy.cl
//go:generate go tool hoist gen --type Image saxpy.spv saxpy.ptx

// saxpy is the same kernel for the CPU.
func saxpy(g kernels.Group, a float32, x, y []float32, n int32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			y[i] += a * x[i]
		}
	}
}

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	eng, err := engine.Open(engine.Options{})
	if err != nil {
		return err
	}
	defer eng.Close()
	prog, err := LoadImage(eng, func(src *kernels.Source) { src.Funcs["saxpy"] = saxpy })
	if err != nil {
		return err
	}
	s, err := eng.NewStream()
	if err != nil {
		return err
	}
	fmt.Println("device:", s.Device())

	const n, a = 1_000_000, 2
	xs, ys := make([]float32, n), make([]float32, n)
	for i := range xs {
		xs[i], ys[i] = float32(i), 1
	}
	x, err := memory.Alloc[float32](s.Device(), n)
	if err != nil {
		return err
	}
	y, err := memory.Alloc[float32](s.Device(), n)
	if err != nil {
		return err
	}
	if err := queue.Upload(s, x, xs); err != nil {
		return err
	}
	if err := queue.Upload(s, y, ys); err != nil {
		return err
	}
	if err := prog.Saxpy(s, kernels.Over(n), a, x, y, n); err != nil {
		return err
	}
	if err := queue.Download(s, ys, y); err != nil {
		return err
	}
	if err := s.Sync(ctx); err != nil {
		return err
	}

	for i, got := range ys {
		if want := a*xs[i] + 1; got != want {
			return fmt.Errorf("y[%d] is %v, want %v", i, got, want)
		}
	}
	fmt.Println("verified", n, "elements")
	return nil
}
