package hostrange

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClaimSucceedsUnlessItOverlapsOneOfTheSameSpace(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var claims Claims[Range]
	model := map[string][]Range{}
	for range 5000 {
		who := []string{"cuda", "host"}[rng.IntN(2)]
		if held := model[who]; len(held) > 0 && rng.IntN(4) == 0 {
			i := rng.IntN(len(held))
			claims.Free(who, held[i])
			model[who] = slices.Delete(held, i, i+1)
			continue
		}
		start := uintptr(rng.IntN(200))
		r := Range{start, start + 1 + uintptr(rng.IntN(20))}
		overlaps := func(held Range) bool { return max(r.Start, held.Start) < min(r.End, held.End) }
		holder, free := claims.Claim(who, r, r)
		require.Equal(t, !slices.ContainsFunc(model[who], overlaps), free, "%v among %v", r, model[who])
		require.True(t, overlaps(holder))
		if free {
			model[who] = append(model[who], r)
		}
	}
}

func TestRoundingOutTakesEveryUnitThatARangeTouches(t *testing.T) {
	assert.Equal(t, Range{16, 32}, Range{16, 32}.RoundedOut(16))
	assert.Equal(t, Range{0, 48}, Range{15, 33}.RoundedOut(16))
	assert.Equal(t, Range{15, 33}, Range{15, 33}.RoundedOut(1))
}
