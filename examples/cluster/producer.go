package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	itemSize = 10_000
	maxItems = 1 << 32 / itemSize
)

// batch is a set of items by key. Each key starts with the batch's ID.
type batch struct {
	id    string
	items map[string]item
}

// produce submits n items, waits for their results, and checks them against plain Go.
func produce(ctx context.Context, b *broker, n int, out io.Writer) error {
	submitted, err := submit(ctx, b, n)
	if err != nil {
		return err
	}
	primes, err := submitted.collect(ctx, b)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "verified %d items: %d primes below %d\n", n, primes, int64(n)*itemSize)
	return nil
}

func submit(ctx context.Context, b *broker, n int) (*batch, error) {
	submitted := &batch{id: rand.Text(), items: map[string]item{}}
	for i := range n {
		key, it := fmt.Sprintf("%s.%d", submitted.id, i), item{From: uint32(i) * itemSize, Count: itemSize}
		data, err := json.Marshal(it)
		if err != nil {
			return nil, err
		}
		if _, err := b.js.Publish(ctx, subjectPrefix+key, data); err != nil {
			return nil, err
		}
		submitted.items[key] = it
	}
	return submitted, nil
}

// collect waits until every item has its right result, and returns their sum.
func (s *batch) collect(ctx context.Context, b *broker) (primes int, err error) {
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	watcher, err := b.results.Watch(ctx, s.id+".*")
	if err != nil {
		return 0, err
	}
	seen := map[string]bool{}
	for entry := range watcher.Updates() {
		// A nil entry follows the results that were there at the start.
		if entry == nil || seen[entry.Key()] {
			continue
		}
		it, ok := s.items[entry.Key()]
		if !ok {
			continue
		}
		var got result
		if err := json.Unmarshal(entry.Value(), &got); err != nil {
			return 0, fmt.Errorf("item %s: %w", entry.Key(), err)
		}
		if want := (result{Primes: sieve(it)}); got != want {
			return 0, fmt.Errorf("item %s: got %+v, want %d primes", entry.Key(), got, want.Primes)
		}
		primes += got.Primes
		if seen[entry.Key()] = true; len(seen) == len(s.items) {
			return primes, nil
		}
	}
	return 0, errors.Join(fmt.Errorf("stopped with %d of %d results", len(seen), len(s.items)), ctx.Err())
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
