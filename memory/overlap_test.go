package memory_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/memory"
)

func TestBuffersOverlapOnlyIfTheyShareAByte(t *testing.T) {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	require.NoError(t, err)
	defer eng.Close()
	must := func(b memory.Buffer[int32], err error) memory.Buffer[int32] {
		require.NoError(t, err)
		return b
	}
	whole, other := must(memory.Alloc[int32](eng.Devices()[0], 8)), must(memory.Alloc[int32](eng.Devices()[0], 8))
	bytes, err := memory.Cast[byte](must(whole.View(3, 5)))
	require.NoError(t, err)

	assert.True(t, memory.Overlap(whole, whole))
	assert.True(t, memory.Overlap(bytes, must(whole.View(4, 8))))
	assert.False(t, memory.Overlap(bytes, must(whole.View(5, 8))), "a neighbour")
	assert.False(t, memory.Overlap(must(whole.View(4, 4)), whole), "an empty view")
	assert.False(t, memory.Overlap(whole, other))
	assert.False(t, memory.Overlap(memory.Buffer[int32]{}, whole))
	require.NoError(t, whole.Close())
	assert.False(t, memory.Overlap(whole, must(memory.Alloc[int32](eng.Devices()[0], 8))), "a closed buffer, whose memory is reused")
}
