package main

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/queue"
)

// requireNearest compares the matches of a query with those of a sort of the whole catalog.
func requireNearest(t *testing.T, catalog []vector, query vector, got matches) {
	t.Helper()
	all := make([]match, len(catalog))
	for row := range all {
		var sum float64
		for k := range dims {
			d := float64(query[k] - catalog[row][k])
			sum += d * d
		}
		all[row] = match{int32(row), float32(math.Sqrt(sum))}
	}
	slices.SortStableFunc(all, func(a, b match) int { return cmp.Compare(a.Distance, b.Distance) })
	for rank, m := range got {
		require.Equal(t, all[rank].Index, m.Index, "match %d", rank)
		require.InDelta(t, all[rank].Distance, m.Distance, 1e-5, "match %d", rank)
	}
}

func TestASearchHasNoFinding(t *testing.T) {
	catalog := makeCatalog(rows)
	s, err := newService(t.Context(), kerneltest.Open(t), queue.JobQueueOptions{}, 0, catalog)
	require.NoError(t, err)
	queries := catalog[7:10]
	batch, err := queue.Submit(t.Context(), s.jobs, queue.JobOptions{}, func(j *queue.Job) (queue.Results[matches], error) {
		return s.searchBatch(j, queries)
	})
	require.NoError(t, err)
	results, err := batch.Wait(t.Context())
	require.NoError(t, err)
	for i, query := range queries {
		found, err := results(i)
		require.NoError(t, err)
		require.Equal(t, match{Index: int32(7 + i)}, found[0])
		requireNearest(t, catalog, query, found)
	}
}

func TestACatalogOfTooFewRowsIsRefused(t *testing.T) {
	_, err := newService(t.Context(), kerneltest.Open(t), queue.JobQueueOptions{}, 0, makeCatalog(neighbours-1))
	require.ErrorContains(t, err, "only 4 vectors")
}
