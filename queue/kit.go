package queue

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// kit is what the jobs of one bundle use in turn, so that each need not go to a pool for it.
type kit struct {
	keeper stream.Keeper
	slab   pool.Slab
	// left counts the bundle's jobs from the current one on.
	left int
	// noSlabs is set once there has been no memory for one.
	noSlabs bool
}

const (
	// maxCut is the largest scratch that is cut from a slab.
	maxCut = 64 << 10
	// maxSlab bounds what one job that lasts long keeps from being reused.
	maxSlab = 1 << 20
)

// cut returns scratch from a slab, and reports false if it is to come from the pool.
func (k *kit) cut(d *device.Device, share *pool.Share, size int) (pool.Ref, bool) {
	// The CPU's memory is collected, and a checking device follows whole blocks.
	if size > maxCut || d.Traits.GoMemory || pool.Of(d).IsWatched() || d.Err() != nil {
		return pool.Ref{}, false
	}
	r, ok := k.slab.Cut(share, size)
	if ok || k.left == 1 || k.noSlabs || !share.IsEmpty() {
		return r, ok
	}
	k.slab.Close()
	// The later jobs are likely to want as much. Powers of two keep the sizes of slabs few.
	wanted := min(maxSlab, k.left*pool.CutSize(size))
	var err error
	k.slab, err = pool.NewSlab(d, 1<<bits.Len(uint(wanted-1)))
	k.noSlabs = err != nil
	return k.slab.Cut(share, size)
}

// release ends a bundle's use of k.
func (k *kit) release() {
	k.keeper.Release()
	k.slab.Close()
	k.noSlabs = false
}
