package list_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/list"
)

func TestARingKeepsItsOrderWhileItGrowsAndWraps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var ring list.Ring[int]
	pushed, popped := 0, 0
	for range 200 {
		for range rng.IntN(10_000) {
			ring.Push(pushed)
			pushed++
		}
		for range min(ring.Len(), rng.IntN(12_000)) {
			if *ring.Front() != popped || ring.Pop() != popped {
				t.Fatalf("value %d is out of order", popped)
			}
			popped++
		}
		require.Equal(t, pushed-popped, ring.Len())
	}
}
