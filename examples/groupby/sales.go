package main

import (
	"cmp"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// sales is a table on the device, with a buffer for each column.
type sales struct {
	product memory.Buffer[int32]
	amount  memory.Buffer[float32]
}

// generateSales stands in for loading real data. A few products are popular, and most are rare.
func generateSales(s *queue.Stream, rows, products int) (sales, error) {
	product, err1 := queue.Alloc[int32](s, rows)
	amount, err2 := queue.Alloc[float32](s, rows)
	draws, err3 := queue.Alloc[float32](s, rows)
	bounds, err4 := queue.Alloc[float32](s, products-1)
	// Closing does not wait, and the commands that use a buffer still run.
	defer draws.Close()
	defer bounds.Close()
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return sales{}, err
	}
	const productSeed, amountSeed = 1, 2
	// A draw picks the product whose share it falls in. Every call here is made, and the first error is kept.
	return sales{product, amount}, cmp.Or(
		queue.Upload(s, bounds, shareBounds(products)),
		algo.Uniform(s, draws, productSeed, 0),
		algo.LowerBound(s, product, bounds, draws),
		algo.Uniform(s, amount, amountSeed, 0),
	)
}

// shareBounds returns the points that cut the numbers from 0 to 1 into n shares, which shrink as 1, 1/2, 1/3 and so on.
func shareBounds(n int) []float32 {
	ends, total := make([]float64, n), 0.0
	for i := range ends {
		total += 1 / float64(i+1)
		ends[i] = total
	}
	bounds := make([]float32, n-1)
	for i := range bounds {
		bounds[i] = float32(ends[i] / total)
	}
	return bounds
}
