package main

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/queue"
)

// useDevice keeps to the device in HOIST_DEVICE, or else the CPU.
func useDevice(t *testing.T) {
	t.Helper()
	device := cmp.Or(os.Getenv("HOIST_DEVICE"), "host")
	if device != "host" && strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") {
		t.Skip("Intel's driver executes nothing without a GPU")
	}
	t.Setenv("HOIST_DEVICE", device)
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
}

func requireGroupsOfAMap(t *testing.T, eng *engine.Engine, rows, products int) {
	s, err := eng.NewStream()
	require.NoError(t, err)
	table, err := generateSales(s, rows, products)
	require.NoError(t, err)
	sold, amounts := make([]int32, rows), make([]float32, rows)
	require.NoError(t, cmp.Or(queue.Download(s, sold, table.product), queue.Download(s, amounts, table.amount), s.Sync(t.Context())))
	require.Less(t, int(slices.Max(sold)), products)
	counts, sums := map[int32]int32{}, map[int32]float64{}
	for i, product := range sold {
		counts[product]++
		sums[product] += float64(amounts[i])
	}
	require.Greater(t, len(counts), products/2, "most products are sold")

	all, err := groupByProduct(t.Context(), s, table)
	require.NoError(t, err)
	got, err := largest(t.Context(), s, all, products+1)
	require.NoError(t, err)
	require.Len(t, got, len(counts))
	require.True(t, slices.IsSortedFunc(got, func(a, b group) int { return cmp.Compare(b.sum, a.sum) }))
	for _, g := range got {
		require.Equal(t, counts[g.product], g.count, "product %d", g.product)
		require.InDelta(t, sums[g.product], g.sum, 1e-4*sums[g.product], "product %d", g.product)
		delete(counts, g.product)
	}
	require.Empty(t, counts)

	best, err := largest(t.Context(), s, all, 3)
	require.NoError(t, err)
	require.Equal(t, got[:3], best)
}

func TestTheGroupsAreThoseOfAMap(t *testing.T) {
	useDevice(t)
	eng, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, eng.Close()) })
	rows := 20_000
	if backend := eng.Devices()[0].Info().Backend; backend == "host" || backend == "cuda" {
		rows = 2_000_000
	}
	requireGroupsOfAMap(t, eng, rows, rows/20)
}

func TestKerneltestFindsNothing(t *testing.T) { requireGroupsOfAMap(t, kerneltest.Open(t), 1000, 100) }

func TestItPrintsNoMoreGroupsThanThereAre(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "host")
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 500, 1, 10))
	require.Regexp(t, `^500 sales of 1 products, on .*\n product +sales +sum\n +0 +500 +2\d\d\.\d\n$`, out.String())
}

func TestANumberBelowOneIsRefused(t *testing.T) {
	require.ErrorContains(t, run(t.Context(), io.Discard, 10, 0, 10), "at least 1")
}
