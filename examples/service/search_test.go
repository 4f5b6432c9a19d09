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

// requireNearest compares the matches of each query with those of a sort of the whole catalog.
func requireNearest(t *testing.T, queries []float32, got [][neighbours]match) {
	t.Helper()
	require.Len(t, got, len(queries)/dims)
	catalog := makeCatalog(rows)
	for i, matches := range got {
		all := make([]match, rows)
		for row := range all {
			var sum float64
			for k := range dims {
				d := float64(queries[i*dims+k] - catalog[row*dims+k])
				sum += d * d
			}
			all[row] = match{int32(row), float32(math.Sqrt(sum))}
		}
		slices.SortStableFunc(all, func(a, b match) int { return cmp.Compare(a.Distance, b.Distance) })
		for rank, m := range matches {
			require.Equal(t, all[rank].Index, m.Index, "match %d of query %d", rank, i)
			require.InDelta(t, all[rank].Distance, m.Distance, 1e-5, "match %d of query %d", rank, i)
		}
	}
}

func TestASearchHasNoFinding(t *testing.T) {
	catalog := makeCatalog(rows)
	s, err := newService(t.Context(), kerneltest.Open(t), queue.JobQueueOptions{}, catalog)
	require.NoError(t, err)
	queries := catalog[7*dims : 10*dims]
	matches, err := s.search(t.Context(), queries, nil)
	require.NoError(t, err)
	require.Equal(t, match{Index: 7}, matches[0][0])
	requireNearest(t, queries, matches)
}

func TestACatalogOfTooFewRowsIsRefused(t *testing.T) {
	_, err := newService(t.Context(), kerneltest.Open(t), queue.JobQueueOptions{}, makeCatalog(neighbours-1))
	require.ErrorContains(t, err, "only 4 vectors")
}
