package pool

import (
	"math"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

const size = 4096

func TestHandlesAndViewsDoNotKeepFreedMemory(t *testing.T) {
	for name, c := range map[string]struct {
		config device.PoolConfig
		free   func(*rig, Ref)
	}{
		"not cached":        {device.PoolConfig{Limit: -1}, func(_ *rig, ref Ref) { ref.Close() }},
		"trimmed":           {free: func(r *rig, ref Ref) { ref.Close(); r.pool.Trim() }},
		"evicted":           {device.PoolConfig{Limit: 2 * size}, func(r *rig, ref Ref) { ref.Close(); r.alloc(2*size, nil).Close() }},
		"cached at the end": {free: func(r *rig, ref Ref) { ref.Close(); r.close() }},
		"open at the end":   {free: func(r *rig, _ Ref) { r.close() }},
		"held at the end":   {free: func(r *rig, ref Ref) { _, _ = ref.Hold(); r.close() }},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, c.config)
			ref := r.alloc(size, nil)
			view, memory := ref.Slice(8, 8), memoryOf(ref)
			require.False(t, collected(memory))
			c.free(r, ref)
			assert.True(t, collected(memory))
			assert.ErrorIs(t, view.Err(), devices.ErrClosed)
			runtime.KeepAlive(ref)
		})
	}
}

func TestAClosedBuffersMemoryStaysUntilItsCommandsAndHoldsEnd(t *testing.T) {
	r := start(t, device.PoolConfig{Limit: -1})
	ref, s := r.alloc(size, nil), r.stream()
	memory := memoryOf(ref)
	held, err := ref.Hold()
	require.NoError(t, err)
	require.NoError(t, ref.Close())
	require.False(t, collected(memory))
	s.use(held)
	held.Drop()
	require.False(t, collected(memory))
	s.finish()
	assert.True(t, collected(memory))
	runtime.KeepAlive(held)
}

func TestWrappedMemoryIsLetGoWithItsBufferOrItsDevice(t *testing.T) {
	r := start(t, device.PoolConfig{})
	released := 0
	wrap := func() Ref {
		return Wrap(r.dev, driver.Span{Ptr: driver.GoPtr(make([]byte, size)), Size: size}, false, func() { released++ })
	}
	closed, open := wrap(), wrap()
	closedMemory, openMemory := memoryOf(closed), memoryOf(open)
	require.NoError(t, closed.Close())
	assert.True(t, collected(closedMemory))
	assert.False(t, collected(openMemory))
	r.close()
	assert.True(t, collected(openMemory))
	require.NoError(t, open.Close())
	assert.Equal(t, 1, released)
	runtime.KeepAlive(closed)
}

func TestExposingABufferAsItIsFreedGivesItsMemoryOrAnError(t *testing.T) {
	r := start(t, device.PoolConfig{Limit: -1})
	for range 2000 {
		ref := r.alloc(size, nil)
		var closer sync.WaitGroup
		closer.Go(func() { ref.Close() })
		address := ref.Span().Addr
		span, err := ref.Expose()
		closer.Wait()
		if err == nil {
			require.Equal(t, address, uintptr(span.Host))
		}
	}
}

func TestAnOpenBufferDoesNotKeepAClosedStream(t *testing.T) {
	r := start(t, device.PoolConfig{})
	s := r.stream()
	earlier := r.alloc(size, s)
	s.use(earlier)
	require.NoError(t, earlier.Close())
	ref := r.alloc(size, s)
	require.True(t, earlier.Overlaps(ref), "the block is inherited")
	s.use(ref)
	s.finish()
	r.dev.Unregister(&s.Timeline)
	assert.True(t, collected(weak.Make(s)))
	assert.Empty(t, r.stream().use(ref).After)
}

func TestAClassGoesWithItsLastBlock(t *testing.T) {
	r := start(t, device.PoolConfig{})
	kept := r.alloc(size, nil)
	for n := minBlock; n < 1<<20; n += n / 4 {
		require.NoError(t, r.alloc(n, nil).Close())
	}
	classes := r.pool.kinds[driver.DeviceMemory].classes
	require.Greater(t, len(classes), 20)
	r.pool.Trim()
	assert.Len(t, classes, 1)
	assert.Equal(t, 1, r.pool.blocks.Len())
	require.NoError(t, kept.Close())
	assert.Same(t, kept.owner.block, r.alloc(size, nil).owner.block)
}

func TestTheLeastRecentlyUsedBlockIsEvictedFirst(t *testing.T) {
	r := start(t, device.PoolConfig{Limit: 2 * size})
	refs := []Ref{r.alloc(size, nil), r.alloc(size, nil), r.alloc(size, nil)}
	for _, ref := range refs {
		require.NoError(t, ref.Close())
	}
	assert.Equal(t, gone, refs[0].owner.block.state)
	assert.Equal(t, Stats{Free: 2 * size, Misses: 3}, r.stats())
	assert.Same(t, refs[2].owner.block, r.alloc(size, nil).owner.block)
}

func TestAPendingBlockIsHurriedOnceHoweverOftenMemoryRunsOut(t *testing.T) {
	r := start(t, device.PoolConfig{})
	require.Nil(t, r.pool.whenSettled())
	s := r.stream()
	const blocks = 100
	for range blocks {
		ref := r.alloc(size, nil)
		s.use(ref)
		require.NoError(t, ref.Close())
	}
	require.Zero(t, s.urgent)
	settled := r.pool.whenSettled()
	for range 10 {
		require.Equal(t, settled, r.pool.whenSettled())
	}
	assert.Equal(t, blocks, s.urgent)
	s.finish()
	<-settled
	assert.Equal(t, Stats{Free: blocks * size, Misses: blocks}, r.stats())
}

func TestTheLargestSizesAndLimitsDoNotOverflow(t *testing.T) {
	for _, n := range []int{math.MaxInt - page - 1, math.MaxInt - page, math.MaxInt - page + 2, math.MaxInt} {
		assert.GreaterOrEqual(t, classSize(n), n)
	}
	r := start(t, device.PoolConfig{Limit: math.MaxInt64, MaxBlock: math.MaxInt64})
	require.NoError(t, r.alloc(size, nil).Close())
	assert.EqualValues(t, size, r.stats().Free)
	r.dev.Props.MaxAlloc = math.MaxInt64
	_, err := alloc(r.dev, driver.DeviceMemory, math.MaxInt, nil)
	assert.ErrorIs(t, err, devices.ErrOutOfMemory)
}
