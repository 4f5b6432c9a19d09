package queue_test

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

// Each caller asks for the row of a catalog that is nearest to its point, and one job serves many of them.
func ExampleNewBatcher() {
	ctx := context.Background()
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	q, err := eng.NewJobQueue(queue.JobQueueOptions{})
	check(err)
	catalog, err := queue.NewResident(q, []float32{0, 0, 10, 0, 0, 10})
	check(err)

	nearest, err := queue.NewBatcher(q, queue.BatcherOptions{}, func(j *queue.Job, points [][]float32) (queue.Results[[]int32], error) {
		n := len(points)
		rows, err := catalog.On(j)
		check(err)
		queries, err := queue.Scratch[float32](j, 2*n)
		check(err)
		scores, err := queue.Scratch[float32](j, n)
		check(err)
		positions, err := queue.Scratch[int32](j, n)
		check(err)
		check(queue.Upload(j.Stream(), queries, slices.Concat(points...)))
		check(algo.Nearest(j.Stream(), algo.NewMatrix(scores, n, 1), algo.NewMatrix(positions, n, 1),
			algo.NewMatrix(queries, n, 2), algo.NewMatrix(rows, rows.Len()/2, 2), algo.L2))
		return queue.DownloadRows(j.Stream(), positions, n)
	})
	check(err)

	found := make([][]int32, 3)
	var callers sync.WaitGroup
	for i, point := range [][]float32{{1, 9}, {1, 1}, {8, 2}} {
		callers.Go(func() {
			reply, err := nearest.Submit(ctx, point)
			check(err)
			found[i], err = reply.Wait(ctx)
			check(err)
		})
	}
	callers.Wait()
	fmt.Println(found)
	// Output: [[2] [0] [1]]
}
