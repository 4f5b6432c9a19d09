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

type vector = [dims]float32

// match is a row of the catalog, and its Euclidean distance from a query.
type match struct {
	Index    int32   `json:"index"`
	Distance float32 `json:"distance"`
}

// matches are those of one query, nearest first.
type matches = [neighbours]match

// search fails at once if the service has too many requests.
func (s *service) search(ctx context.Context, query vector) (matches, error) {
	reply, err := s.searches.TrySubmit(ctx, query)
	if err != nil {
		return matches{}, err
	}
	return reply.Wait(ctx)
}

// searchBatch enqueues one search for all the queries, and does not wait for it.
func (s *service) searchBatch(j *queue.Job, queries []vector) (queue.Results[matches], error) {
	n := len(queries)
	catalog, err1 := s.catalog.On(j)
	in, err2 := queue.Scratch[vector](j, n)
	scores, err3 := queue.Scratch[float32](j, n*neighbours)
	positions, err4 := queue.Scratch[int32](j, n*neighbours)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	if err := queue.Upload(j.Stream(), in, queries); err != nil {
		return nil, err
	}
	flatQueries, err1 := memory.Cast[float32](in)
	flatCatalog, err2 := memory.Cast[float32](catalog)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	if err := nearest(j.Stream(), scores, positions, flatQueries, flatCatalog); err != nil {
		return nil, err
	}
	distances, indices := make([]float32, n*neighbours), make([]int32, n*neighbours)
	if err := cmp.Or(queue.Download(j.Stream(), distances, scores), queue.Download(j.Stream(), indices, positions)); err != nil {
		return nil, err
	}
	// The batcher calls this for each query, once the downloads have arrived.
	return func(i int) (found matches, _ error) {
		for rank := range found {
			found[rank] = match{indices[i*neighbours+rank], distances[i*neighbours+rank]}
		}
		return found, nil
	}, nil
}

func nearest(s *queue.Stream, scores memory.Buffer[float32], positions memory.Buffer[int32], queries, catalog memory.Buffer[float32]) error {
	n := queries.Len() / dims
	return algo.Nearest(s, algo.NewMatrix(scores, n, neighbours), algo.NewMatrix(positions, n, neighbours),
		algo.NewMatrix(queries, n, dims), algo.NewMatrix(catalog, catalog.Len()/dims, dims), algo.L2)
}

// searchMemory returns the bytes that a batch of n queries takes in the largest catalog, on whichever device needs the most.
func searchMemory(devs []devices.Device, n int) (int64, error) {
	scores, positions := algo.Placeholder[float32](n*neighbours), algo.Placeholder[int32](n*neighbours)
	queries, catalog := algo.Placeholder[float32](n*dims), algo.Placeholder[float32](maxRows*dims)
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
