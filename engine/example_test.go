package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Open an engine, load a kernel, and run it on a stream.
func Example() {
	// With no devices named, an engine opens every GPU, and then the CPU.
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()

	// For GPUs, hoist gen adds images that it compiles from the same function.
	prog, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{
		"double": func(g kernels.Group, x []float32) {
			for it := range g.Items() {
				if i := it.Global(); i < len(x) {
					x[i] *= 2
				}
			}
		},
	}})
	check(err)
	double, err := prog.Kernel("double")
	check(err)

	values := []float32{1, 2, 3}
	s, err := eng.NewStream()
	check(err)
	x, err := memory.Alloc[float32](s.Device(), len(values))
	check(err)
	check(queue.Upload(s, x, values))
	check(s.Launch(double, kernels.Over(x.Len()), x))
	check(queue.Download(s, values, x))
	check(s.Sync(context.Background()))
	fmt.Println(values)
	// Output: [2 4 6]
}

// A device that is asked for and is absent is an error. No other takes its place.
func ExampleOpen_absentDevice() {
	_, err := engine.Open(engine.Options{Devices: "host:1"})
	fmt.Println(errors.Is(err, devices.ErrNoDevice))
	// Output: true
}

// Each device takes the image that it can run.
func ExampleEngine_Load() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()

	spirv, err := os.ReadFile("../examples/foreign/saxpy.spv")
	check(err)
	ptx, err := os.ReadFile("../examples/foreign/saxpy.ptx")
	check(err)
	prog, err := eng.Load(spirv, ptx)
	check(err)
	fmt.Println(prog.KernelNames())
	// Output: [saxpy]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
