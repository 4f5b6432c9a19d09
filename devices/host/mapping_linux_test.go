package host

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/driver"
)

func TestMappedBuffersAreAlignedApartAndGivenBack(t *testing.T) {
	var m mapper
	var live [][]byte
	random := rand.New(rand.NewPCG(1, 2))
	freeOne := func() {
		i := random.IntN(len(live))
		b := live[i]
		require.Equal(t, len(b), bytes.Count(b, b[:1]), "another buffer overlaps it")
		require.NoError(t, m.free(driver.GoPtr(b)))
		live = slices.Delete(live, i, i+1)
	}
	for i := range 2000 {
		size := 1 + random.IntN(2*maxSharing>>random.IntN(10))
		p, err := m.alloc(size)
		require.NoError(t, err)
		require.Zero(t, p.Addr%alignment)
		copy(p.Bytes(size), bytes.Repeat([]byte{byte(i)}, size))
		live = append(live, p.Bytes(size))
		if i%3 != 1 {
			freeOne()
		}
	}
	for len(live) > 0 {
		freeOne()
	}
	assert.Zero(t, m.total)
	assert.Empty(t, m.byBuffer)
}
