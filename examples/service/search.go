package main

import (
	"cmp"
	"context"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	// dims is the length of a vector.
	dims = 16
	// neighbours is the number of matches for each query.
	neighbours = 5
)

// match is a row of the catalog, and its Euclidean distance from a query.
type match struct {
	Index    int32   `json:"index"`
	Distance float32 `json:"distance"`
}

// search returns the nearest rows for each query, nearest first. It fails at once
// if the queue is full. If dev is nil, the queue chooses the device.
func (s *service) search(ctx context.Context, queries []float32, dev devices.Device) ([][neighbours]match, error) {
	n := len(queries) / dims
	distances, indices := make([]float32, n*neighbours), make([]int32, n*neighbours)
	opts := queue.JobOptions{Name: "nearest", Memory: s.jobMemory[n], Device: dev, Repeatable: true}
	future, err := queue.TrySubmit(ctx, s.jobs, opts, func(j *queue.Job) (struct{}, error) {
		return struct{}{}, s.enqueueSearch(j, distances, indices, queries)
	})
	if err != nil {
		return nil, err
	}
	if _, err := future.Wait(ctx); err != nil {
		return nil, err
	}
	matches := make([][neighbours]match, n)
	for i, index := range indices {
		matches[i/neighbours][i%neighbours] = match{index, distances[i]}
	}
	return matches, nil
}

// enqueueSearch does not wait. The two results are filled once the job has ended.
func (s *service) enqueueSearch(j *queue.Job, distances []float32, indices []int32, queries []float32) error {
	catalog, err1 := s.catalog.On(j)
	in, err2 := queue.Scratch[float32](j, len(queries))
	scores, err3 := queue.Scratch[float32](j, len(distances))
	positions, err4 := queue.Scratch[int32](j, len(indices))
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return err
	}
	if err := queue.Upload(j.Stream(), in, queries); err != nil {
		return err
	}
	if err := nearest(j.Stream(), scores, positions, in, catalog); err != nil {
		return err
	}
	if err := queue.Download(j.Stream(), distances, scores); err != nil {
		return err
	}
	return queue.Download(j.Stream(), indices, positions)
}

func nearest(s *queue.Stream, scores memory.Buffer[float32], positions memory.Buffer[int32], queries, catalog memory.Buffer[float32]) error {
	n := queries.Len() / dims
	return algo.Nearest(s, algo.NewMatrix(scores, n, neighbours), algo.NewMatrix(positions, n, neighbours),
		algo.NewMatrix(queries, n, dims), algo.NewMatrix(catalog, catalog.Len()/dims, dims), algo.L2)
}

// searchMemory returns the bytes that a job of n queries takes, on whichever device needs the most.
func searchMemory(devs []devices.Device, n, catalogLen int) (int64, error) {
	scores, positions := algo.Placeholder[float32](n*neighbours), algo.Placeholder[int32](n*neighbours)
	queries, catalog := algo.Placeholder[float32](n*dims), algo.Placeholder[float32](catalogLen)
	var temporaries int64
	for _, dev := range devs {
		bytes, err := algo.Memory(dev, func(s *queue.Stream) error { return nearest(s, scores, positions, queries, catalog) })
		if err != nil {
			return 0, err
		}
		temporaries = max(temporaries, bytes)
	}
	const elementSize = 4
	return temporaries + elementSize*int64(scores.Len()+positions.Len()+queries.Len()), nil
}
