package main

import (
	"context"
	"fmt"
	"io"

	"github.com/hoist-gpu/hoist/cluster"
)

const (
	itemSize = 10_000
	maxItems = 1 << 32 / itemSize
)

func nthItem(i int) item { return item{From: uint32(i) * itemSize, Count: itemSize} }

// produce maps n items over the workers, and checks their results against plain Go.
func produce(ctx context.Context, s *service, n int, out io.Writer) error {
	items := func(yield func(item) bool) {
		for i := range n {
			if !yield(nthItem(i)) {
				return
			}
		}
	}
	var done, primes int
	for got, err := range cluster.Map(ctx, s, items, cluster.MapOptions{}) {
		if err != nil {
			return fmt.Errorf("stopped with %d of %d results: %w", done, n, err)
		}
		if want := sieve(nthItem(done)); got == nil || got.Primes != want {
			return fmt.Errorf("item %d: got %+v, want %d primes", done, got, want)
		}
		primes += got.Primes
		done++
	}
	fmt.Fprintf(out, "verified %d items: %d primes below %d\n", n, primes, int64(n)*itemSize)
	return nil
}

// sieve shares no code with the kernel.
func sieve(it item) (primes int) {
	from, to := uint64(it.From), uint64(it.From)+uint64(it.Count)
	composite := make([]bool, it.Count)
	for d := uint64(2); d*d < to; d++ {
		for v := max(d, (from+d-1)/d) * d; v < to; v += d {
			composite[v-from] = true
		}
	}
	for v := max(from, 2); v < to; v++ {
		if !composite[v-from] {
			primes++
		}
	}
	return primes
}
