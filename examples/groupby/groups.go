package main

import (
	"cmp"
	"context"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// groups is a table on the device, with a row for each product that was sold.
type groups struct {
	product, count memory.Buffer[int32]
	sum            memory.Buffer[float32]
}

// group is one of its rows, on the host.
type group struct {
	product, count int32
	sum            float32
}

// groupByProduct sorts table in place, which makes the sales of a product neighbours, and then adds up each run.
func groupByProduct(ctx context.Context, s *queue.Stream, table sales) (groups, error) {
	// There may be as many groups as rows.
	rows := table.product.Len()
	product, err1 := queue.Alloc[int32](s, rows)
	count, err2 := queue.Alloc[int32](s, rows)
	sum, err3 := queue.Alloc[float32](s, rows)
	ones, err4 := queue.Alloc[int32](s, rows)
	found, err5 := queue.Alloc[int32](s, 1)
	defer ones.Close()
	defer found.Close()
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return groups{}, err
	}
	// Only the number of groups comes back to the host, which needs it to cut the columns to length.
	n := make([]int32, 1)
	if err := cmp.Or(
		algo.SortPairs(s, table.product, table.amount),
		algo.SumByKey(s, product, sum, found, table.product, table.amount),
		queue.Fill(s, ones, 1),
		algo.SumByKey(s, product, count, found, table.product, ones),
		queue.Download(s, n, found),
		s.Sync(ctx),
	); err != nil {
		return groups{}, err
	}
	product, err1 = product.View(0, int(n[0]))
	count, err2 = count.View(0, int(n[0]))
	sum, err3 = sum.View(0, int(n[0]))
	return groups{product, count, sum}, cmp.Or(err1, err2, err3)
}

// largest sorts the groups by their sums, and returns at most top of them, the largest first.
func largest(ctx context.Context, s *queue.Stream, all groups, top int) ([]group, error) {
	n := all.sum.Len()
	top = min(top, n)
	order, err := queue.Alloc[int32](s, n)
	if err != nil {
		return nil, err
	}
	defer order.Close()
	// The order rises, so the largest are at its end.
	last, err := order.View(n-top, n)
	if err != nil {
		return nil, err
	}
	products, counts, sums := make([]int32, top), make([]int32, top), make([]float32, top)
	if err := cmp.Or(
		algo.ArgSort(s, order, all.sum),
		pick(s, products, all.product, last),
		pick(s, counts, all.count, last),
		pick(s, sums, all.sum, last),
		s.Sync(ctx),
	); err != nil {
		return nil, err
	}
	best := make([]group, top)
	for i := range best {
		best[top-1-i] = group{products[i], counts[i], sums[i]}
	}
	return best, nil
}

// pick enqueues a download of some of a column's rows.
func pick[T algo.Element](s *queue.Stream, dst []T, column memory.Buffer[T], rows memory.Buffer[int32]) error {
	picked, err := queue.Alloc[T](s, rows.Len())
	if err != nil {
		return err
	}
	defer picked.Close()
	if err := algo.Gather(s, picked, column, rows); err != nil {
		return err
	}
	return queue.Download(s, dst, picked)
}
