package bench_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/hoist-gpu/hoist/bench"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func increment(g kernels.Group, data []uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(data) {
			data[i]++
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// This measures a kernel of your own. For a GPU, add its images to the source.
func Example() {
	eng := must(engine.Open(engine.Options{Devices: "host"}))
	defer eng.Close()
	program := must(eng.LoadSource(kernels.Source{Funcs: map[string]any{"increment": increment}}))
	s := must(eng.NewStream())
	data := must(memory.Alloc[uint32](s.Device(), 1024))

	ctx := context.Background()
	if err := errors.Join(queue.Fill(s, data, 0), s.Sync(ctx)); err != nil {
		log.Fatal(err)
	}
	var want uint32
	report := must(bench.Run(ctx, eng, bench.Options{
		Cases:      "^(launch|round-trip|graph)",
		SampleTime: time.Millisecond,
		Workload: &bench.Workload{
			Kernel: must(program.Kernel("increment")),
			Grid:   kernels.Over(data.Len()),
			Args:   []any{data},
			Verify: func(ctx context.Context, launches int) error {
				got := make([]uint32, data.Len())
				if err := errors.Join(queue.Download(s, got, data), s.Sync(ctx)); err != nil {
					return err
				}
				if want += uint32(launches); got[0] != want {
					return fmt.Errorf("counted %d launches of %d", got[0], want)
				}
				return nil
			},
		},
	}))

	// report.WriteTable(os.Stdout) would print the times, which differ from run to run.
	fmt.Println("verified:", report.Verified)
	for _, result := range report.Results {
		fmt.Println(result.Name, "has", len(result.Samples), "samples")
	}
	// Output:
	// verified: true
	// launch has 15 samples
	// round-trip has 15 samples
	// graph/100 has 15 samples
}
