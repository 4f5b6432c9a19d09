package pool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
)

func (r *rig) slab(size int) *Slab {
	r.Helper()
	s, err := NewSlab(r.dev, size)
	require.NoError(r, err)
	return &s
}

func (r *rig) cut(s *Slab, sh *Share, size int) Ref {
	r.Helper()
	ref, ok := s.Cut(sh, size)
	require.True(r, ok)
	return ref
}

func TestCutsAreAlignedAndApartUntilTheSlabIsFull(t *testing.T) {
	r := start(t, device.PoolConfig{})
	s := r.slab(4 * minBlock)
	var one, other Share
	first, empty, second := r.cut(s, &one, 1), r.cut(s, &one, 0), r.cut(s, &other, minBlock+1)
	assert.Equal(t, []int{1, 0, minBlock + 1}, []int{first.Size(), empty.Size(), second.Size()})
	assert.EqualValues(t, 2*minBlock, second.Span().Addr-first.Span().Addr)
	_, ok := s.Cut(&other, 1)
	assert.False(t, ok, "it is full")
	_, ok = r.slab(minBlock).Cut(&one, 1)
	assert.False(t, ok, "the share is of another slab")
	assert.ErrorIs(t, first.Close(), devices.ErrBadArgument)
}

func TestASlabIsReusedOnlyAfterItsLastShareHoldAndCommand(t *testing.T) {
	r := start(t, device.PoolConfig{})
	s, commands := r.slab(size), r.stream()
	var one, other Share
	first, second := r.cut(s, &one, 8), r.cut(s, &other, 8)
	commands.use(first)
	held, err := second.Hold()
	require.NoError(t, err)
	s.Close()
	one.End()
	assert.ErrorIs(t, first.Err(), devices.ErrClosed)
	_, err = first.Use(&Access{Device: r.dev, Point: commands.Tail()})
	assert.ErrorIs(t, err, devices.ErrClosed)
	require.NoError(t, second.Err())
	other.End()
	require.NoError(t, held.Err())
	assert.EqualValues(t, size, r.stats().Live)
	held.Drop()
	assert.EqualValues(t, size, r.stats().Pending)
	commands.finish()
	assert.EqualValues(t, size, r.stats().Free)

	require.True(t, r.alloc(size, nil).Overlaps(second))
	assert.ErrorIs(t, second.Err(), devices.ErrClosed, "the block's next buffer does not revive it")
}

func TestGivingOutACutsAddressLeavesTheBlockToItsNextBuffer(t *testing.T) {
	r := start(t, device.PoolConfig{})
	s := r.slab(size)
	var share Share
	ref := r.cut(s, &share, 8)
	s.Close()
	_, err := ref.Expose()
	require.NoError(t, err)
	share.End()
	next := r.alloc(size, nil)
	assert.NotSame(t, ref.owner, next.owner)
	assert.False(t, r.stream().use(next).Reachable)
}

func TestABlockIsPrivateOnlyToItsOneStreamFromItsFirstCommandOn(t *testing.T) {
	r := start(t, device.PoolConfig{})
	for name, spoil := range map[string]func(Ref){
		"another stream": func(ref Ref) { r.stream().use(ref) },
		"its address":    func(ref Ref) { _, _ = ref.Expose() },
		"a hold":         func(ref Ref) { _, _ = ref.Hold() },
	} {
		s, ref := r.stream(), r.alloc(size, nil)
		before := s.Tail()
		s.use(ref)
		assert.True(t, ref.IsPrivateAfter(before))
		assert.False(t, ref.IsPrivateAfter(s.Tail()))
		spoil(ref)
		assert.False(t, ref.IsPrivateAfter(before), name)
	}
}
