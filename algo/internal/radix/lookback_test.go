package radix

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/kernels"
)

// On a device that runs few groups at once, the tile before is nearly always final.
func TestLookingBackAddsCountsUpToTheNearestFinalTile(t *testing.T) {
	const tiles, digit, start = 20, 7, 1000
	rng := rand.New(rand.NewPCG(3, 14))
	for range 200 {
		p, place := pass{announced: make([]uint32, (tiles+1)*digitValues)}, uint32(start)
		for tile := range tiles {
			count := rng.Uint32N(3) * 4000
			place += count
			p.announced[tile*digitValues+digit] = 1 + count
			if tile == 0 || rng.IntN(8) == 0 {
				p.announced[tile*digitValues+digit] = final | place
			}
		}
		require.Equal(t, place, lookBack(kernels.Group{}, p, tiles, digit, 5))
		require.Equal(t, final|(place+5), p.announced[tiles*digitValues+digit])
	}
}
