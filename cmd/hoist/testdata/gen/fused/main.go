// This program has bindings whose image holds fused entries, through which many
// small jobs share one launch. Users keep such files, so every later release must fuse with them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	eng := must(engine.Open(engine.Options{}))
	defer eng.Close()
	prog, jobs := must(LoadKernels(eng)), must(eng.NewJobQueue(queue.JobQueueOptions{}))
	// The fused entry is built in the background, so the first rounds do without it.
	for done := false; !done; {
		var futures []*queue.Future[[]int32]
		for i := range int32(500) {
			futures = append(futures, must(queue.Submit(ctx, jobs, queue.JobOptions{}, func(j *queue.Job) ([]int32, error) {
				s, got := j.Stream(), make([]int32, 3)
				dst, src := must(queue.Scratch[int32](j, 3)), must(queue.Scratch[int32](j, 3))
				return got, errors.Join(queue.Upload(s, src, []int32{1, 2, i}),
					prog.Affine(s, kernels.Over(3), dst, src, Line{i, 7}, -i), queue.Download(s, got, dst))
			})))
		}
		for i, f := range futures {
			if got, want := fmt.Sprint(must(f.Wait(ctx))), fmt.Sprint([]int{7, i + 7, i*i + 7 - i}); got != want {
				log.Fatalf("job %d gave %s, want %s", i, got, want)
			}
		}
		done = jobs.Stats().Fused > 0 || eng.Devices()[0].Info().Type == devices.CPU
	}
	fmt.Println("verified")
}
