package pool

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/device"
)

func TestOnlyTheStreamThatUsesAPendingBlockMayTakeIt(t *testing.T) {
	r := start(t, device.PoolConfig{})
	first, second := r.stream(), r.stream()
	earlier := r.alloc(size, nil)
	block := earlier.owner.block
	last := first.use(earlier).Point
	second.use(earlier)
	require.NoError(t, earlier.Close())
	require.NotSame(t, block, r.alloc(size, first).owner.block)
	second.finish()
	require.NotSame(t, block, r.alloc(size, second).owner.block)

	ref := r.alloc(size, first)
	require.Same(t, block, ref.owner.block)
	assert.Empty(t, first.use(ref).After)
	assert.Equal(t, []device.Point{last}, second.use(ref).After)
	first.finish()
	assert.Equal(t, &Access{Device: r.dev, Point: device.Point{Timeline: &second.Timeline, Seq: 3}}, second.use(ref))
}

func TestABlockOfManyStreamsIsPendingUntilTheLastHasFinished(t *testing.T) {
	r := start(t, device.PoolConfig{})
	random := rand.New(rand.NewPCG(1, 2))
	streams := make([]*stream, 200)
	for i := range streams {
		streams[i] = r.stream()
	}
	ref := r.alloc(size, nil)
	busy := map[*stream]bool{}
	for range 5000 {
		s := streams[random.IntN(len(streams))]
		if random.IntN(3) == 0 {
			s.use(ref)
			busy[s] = true
		} else {
			s.finish()
			delete(busy, s)
		}
		for s := range busy {
			u := &ref.owner.block.uses
			i, ok := u.find(s.Weak())
			require.True(t, ok && u.list[i].point() == s.Tail())
		}
	}
	require.NoError(t, ref.Close())
	require.Greater(t, len(busy), fewUses)
	for s := range busy {
		require.EqualValues(t, size, r.stats().Pending)
		s.finish()
	}
	assert.EqualValues(t, size, r.stats().Free)
	assert.Zero(t, ref.owner.block.uses, "a cached block keeps a long list")
}

func TestUsesOfFinishedStreamsDoNotAccumulate(t *testing.T) {
	r := start(t, device.PoolConfig{})
	ref := r.alloc(size, nil)
	const busy = 20
	for range busy {
		r.stream().use(ref)
	}
	for range 10_000 {
		s := r.stream()
		s.use(ref)
		s.finish()
	}
	u := &ref.owner.block.uses
	assert.LessOrEqual(t, cap(u.list), 4*busy)
	assert.Len(t, u.index, len(u.list))
}

// trapped returns the uses of n busy streams, of which all but the last few
// panic when they are looked at, and the streams.
func trapped(r *rig, n, safe int) (*uses, []*stream) {
	ref := r.alloc(size, nil)
	streams := make([]*stream, n)
	for i := range streams {
		streams[i] = r.stream()
		streams[i].use(ref)
	}
	u := &ref.owner.block.uses
	trap := *u
	trap.list = make([]use, n, cap(u.list))
	copy(trap.list[n-safe:], u.list[n-safe:])
	return &trap, streams
}

func TestOneOfManyStreamsDoesNotLookAtTheOthers(t *testing.T) {
	r := start(t, device.PoolConfig{})
	const n = 1000
	u, streams := trapped(r, n, 3)
	require.Less(t, n, cap(u.list))
	assert.NotPanics(t, func() {
		u.record(device.Point{Timeline: &streams[n/2].Timeline, Seq: 2})
		assert.Len(t, u.list, n, "the stream was not found through the index")
		u.record(device.Point{Timeline: &r.stream().Timeline, Seq: 1})
		_, only := u.onlyBy(&streams[n-1].Timeline)
		assert.False(t, only)
	})
}

func TestWakingABlockLooksAtEachFinishedUseOnce(t *testing.T) {
	r := start(t, device.PoolConfig{})
	const n = 1000
	u, streams := trapped(r, n, 3)
	streams[n-1].finish()
	streams[n-2].finish()
	command, busy := u.anyUnfinished()
	assert.True(t, busy)
	assert.Equal(t, streams[n-3].Tail(), command)
	assert.Len(t, u.list, n-2)
}

func TestUsingAndReusingABufferAllocatesNothing(t *testing.T) {
	r := start(t, device.PoolConfig{})
	streams := []*stream{r.stream(), r.stream(), r.stream()}
	a := &Access{Device: r.dev}
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		ref := r.alloc(size, nil)
		for _, s := range streams {
			s.Accept(s.Accepted.Load() + 1)
			a.Point = s.Tail()
			_, _ = ref.Use(a)
		}
		for _, s := range streams {
			s.finish()
		}
		ref.Close()
	}))
}
