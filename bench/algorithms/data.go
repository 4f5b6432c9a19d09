package main

import (
	"math/rand/v2"
	"sync"

	"github.com/hoist-gpu/hoist/kernels"
)

type number interface {
	int8 | uint8 | int32 | uint32 | float32 | float64
}

// random returns n elements from next, which are the same on every run. Long inputs are made in parallel.
func random[T any](t *trial, n int, next func(*rand.Rand) T) []T {
	const piece = 1 << 20
	t.seed++
	data := make([]T, n)
	var pieces sync.WaitGroup
	for from := 0; from < n; from += piece {
		pieces.Go(func() {
			// The padding keeps the generators of different goroutines out of one cache line.
			var source struct {
				rand.PCG
				_ [128]byte
			}
			source.Seed(t.seed, uint64(from))
			r := rand.New(&source.PCG)
			for i := from; i < min(n, from+piece); i++ {
				data[i] = next(r)
			}
		})
	}
	pieces.Wait()
	return data
}

func anyValue[T int8 | uint8 | uint32](r *rand.Rand) T { return T(r.Uint32()) }

func normal[T float32 | float64](r *rand.Rand) T { return T(r.NormFloat64()) }

func normalHalf(r *rand.Rand) kernels.Float16 { return kernels.ToFloat16(normal[float32](r)) }

func coin(r *rand.Rand) bool { return r.Uint32()&1 == 1 }

func below[T int32 | uint32](n int) func(*rand.Rand) T {
	return func(r *rand.Rand) T { return T(r.IntN(n)) }
}

// runsOfKeys returns rising keys, in runs whose lengths are random and 16 on average.
func runsOfKeys(t *trial, n int) []uint32 {
	keys, key := random(t, n, below[uint32](16)), uint32(0)
	for i, draw := range keys {
		if draw == 0 {
			key++
		}
		keys[i] = key
	}
	return keys
}

// counting returns 0, 1, 2 and so on.
func counting(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}
