package spirv

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDominanceAgreesWithRemovingTheBlock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		n := 2 + random.Uint32N(12)
		var blocks []uint32
		var edges []edge
		for block := range n {
			blocks = append(blocks, block)
			for range random.IntN(4) {
				edges = append(edges, edge{block, 1 + random.Uint32N(n-1)})
			}
		}
		g := newGraph(blocks, edges)
		for removed := range n {
			reached := map[uint32]bool{0: removed != 0}
			for range n {
				for _, e := range edges {
					reached[e.to] = reached[e.to] || reached[e.from] && e.to != removed
				}
			}
			for block := range n {
				require.Equal(t, !reached[block], g.dominates(removed, block), "%d over %d in %v", removed, block, edges)
			}
		}
	}
}
