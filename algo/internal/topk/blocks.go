package topk

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
	"github.com/hoist-gpu/hoist/memory"
)

// The best k elements of a row lie in the k blocks whose own best are best. So if the kernel that
// wrote the row has noted those, one short launch can select from it, in place of two long ones.

const (
	// Block is the number of elements in a block.
	Block = 32
	// mostOfBlocks bounds k, and mostBlocks the blocks of a row.
	mostOfBlocks = 16
	mostBlocks   = 6144
	// The blocks are dealt to sets, and the kth best of the sets' best is a threshold.
	blockSets = 32
	// Only the blocks of k sets can reach it.
	mostCandidates = mostOfBlocks * mostBlocks / blockSets
)

// SuitsBlocks reports whether [SelectByBlocks] takes rows of that length, and is the quicker.
func SuitsBlocks(c *call.Call, cols, k int) bool {
	return !c.CPU && k <= mostOfBlocks && cols > Tile && cols <= mostBlocks*Block
}

// SelectByBlocks is [Selector.Select] for floats. bests has the best element of each block of src, row after row.
func SelectByBlocks[T kernels.Number](c *call.Call, values call.Matrix[T], positions call.Matrix[int32], src call.Matrix[T], bests memory.Buffer[T], least bool) {
	p := pass{Cols: src.Cols, K: values.Cols, SrcStride: src.Stride, ValueStride: values.Stride, PositionStride: positions.Stride}
	call.Launch(c, LoadKernels, "bestOfBlocks"+call.BitsName[T](), kernels.Groups(src.Rows),
		call.AsBits(c, values.Data), positions.Data, call.AsBits(c, src.Data), call.AsBits(c, bests), p, orderOf[T](least))
}

// contest is entries that a group's items put forward, and the best of them in order.
type contest[U call.Bits] struct {
	keys    [mostCandidates]U
	indices [mostCandidates]uint32
	count   uint32
	best    [mostOfBlocks]entry[U]
}

func (c *contest[U]) enter(e entry[U]) {
	at := min(kernels.AtomicAdd(&c.count, 1), mostCandidates-1)
	c.keys[at], c.indices[at] = e.key, e.index
}

// decide ranks each entry by counting those ahead of it, which is quickest for a few. It then empties the contest.
func (c *contest[U]) decide(g kernels.Group) {
	count := min(c.count, mostCandidates)
	for it := range g.Items() {
		//hoist:unroll 1
		for i := uint32(it.Local()); i < count; i += items {
			own, rank := entry[U]{c.keys[i], c.indices[i]}, uint32(0)
			//hoist:unroll 4
			for j := range count {
				if (entry[U]{c.keys[j], c.indices[j]}).ahead(own) {
					rank++
				}
			}
			if rank < mostOfBlocks {
				c.best[rank] = own
			}
		}
	}
	c.count = 0
}

// bestOfBlocks gives each row a group. It needs at least as many blocks as items.
//
//hoist:kernel separate group=256 types=uint32,uint64
func bestOfBlocks[U call.Bits](g kernels.Group, values []U, positions []int32, src, allBests kernels.ReadOnly[U], p pass, o order.Order) {
	blocks := int(uint(p.Cols+Block-1) / Block)
	row, bests := src[g.ID()*p.SrcStride:][:p.Cols], allBests[g.ID()*blocks:][:blocks]
	entryOf := func(bits U, index int) entry[U] {
		return entry[U]{order.FloatKey(o, bits) - U(o.Flip), uint32(index)}
	}
	// Loads with no branch between them are on their way at once. Beyond the end, the item's first block stands in.
	eachBlock := func(it kernels.Item, f func(e entry[U], repeated bool)) {
		const atOnce = 8
		//hoist:unroll 1
		for from := it.Local(); from < len(bests); from += atOnce * items {
			var loaded [atOnce]U
			for i := range loaded {
				at := from + i*items
				if at >= len(bests) {
					at = from
				}
				loaded[i] = bests[at]
			}
			for i, bits := range loaded {
				f(entryOf(bits, from+i*items), from+i*items >= len(bests))
			}
		}
	}
	last := uint32(p.K-1) % mostOfBlocks
	var c contest[U]

	own := kernels.PerItem[entry[U]](g)
	for it := range g.Items() {
		*own.Of(it) = entry[U]{0, noIndex}
		// A repeated block has a later index than the first, and so never wins.
		eachBlock(it, func(e entry[U], _ bool) { *own.Of(it) = foremost(*own.Of(it), e) })
	}
	ofSet := kernels.PerItem[entry[U]](g)
	for it := range g.Items() {
		*ofSet.Of(it) = *own.Of(it)
	}
	subgroup.Reduce(subgroup.OfSize(g, items/blockSets), ofSet, foremost)
	for it := range g.Items() {
		if it.Local()%(items/blockSets) == 0 {
			c.enter(*ofSet.Of(it))
		}
	}
	c.decide(g)

	threshold := c.best[last]
	for it := range g.Items() {
		if !threshold.ahead(*own.Of(it)) {
			eachBlock(it, func(e entry[U], repeated bool) {
				if !repeated && !threshold.ahead(e) {
					c.enter(e)
				}
			})
		}
	}
	c.decide(g)

	least := c.best[last].key
	for it := range g.Items() {
		for i := range mostOfBlocks * Block / items {
			at := uint32(i*items + it.Local())
			if index := int(c.best[at/Block].index)*Block + int(at%Block); at/Block <= last && index < len(row) {
				if e := entryOf(row[index], index); e.key >= least {
					c.enter(e)
				}
			}
		}
	}
	c.decide(g)

	for it := range g.Items() {
		if i := uint32(it.Local()); i <= last {
			index := c.best[i].index
			values[g.ID()*p.ValueStride+int(i)] = row[index]
			positions[g.ID()*p.PositionStride+int(i)] = int32(index)
		}
	}
}
