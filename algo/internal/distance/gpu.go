package distance

import (
	"math"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// A height is the number of queries that a GPU's group takes. It is 1 for scoreOne, and otherwise that of a tile.
const (
	lowTile    = 8
	middleTile = 16
	tallTile   = 32
)

// plan is the heights with which a GPU scores.
type plan struct {
	height int
	// lastHeight, unless it is zero, is for a second launch, which takes the queries that do not fill a tile of the first.
	lastHeight int
}

func planFor[F float](p shape, units int) plan {
	// A group of scoreOne ends soonest, which is all that counts if the device can run them all at once.
	if p.Queries == 1 || p.Queries*p.blocks() <= 4*units {
		return plan{height: 1}
	}
	// Taller tiles take less time for each score, if they are filled, and enough to occupy the device.
	// Those of float64 would take too many registers.
	height := lowTile
	for call.Size[F]() == 4 && height < min(tallTile, p.Queries) && p.groups(height, tileWidth) > 2*units {
		height *= 2
	}
	// A second launch pays only if it too keeps the device busy for a while.
	last := p.Queries % tallTile
	switch {
	case height < tallTile || last == 0 || last > middleTile || p.Vectors < 4*units*tileWidth:
		return plan{height: height}
	case last > lowTile:
		return plan{height: height, lastHeight: middleTile}
	}
	return plan{height: height, lastHeight: lowTile}
}

// groups returns the number of groups that make all scores, if each takes so many queries and vectors.
func (p shape) groups(height, width int) int {
	return call.Ceil(p.Queries, height) * call.Ceil(p.Vectors, width)
}

// loneQueries makes lone queries read the vectors forwards and backwards in turn. A service searches the same
// ones again and again, and each search then starts with what the last has left in the cache. No result depends on it.
var loneQueries atomic.Uint32

func scoreOnGPU[F float](c *call.Call, how plan, dst, queries, vectors memory.Buffer[F], p shape, metric Metric, bests any) {
	if how.height == 1 {
		backwards := loneQueries.Add(1)%2 == 0
		call.Launch(c, LoadKernels, "scoreOne"+call.AddendName[F](), gridOf(c, p, 1, Block), dst, queries, vectors, p, metric, bests, backwards)
		return
	}
	launch := func(height, from, to int) {
		upTo, taken := p, p
		upTo.Queries, taken.Queries = to, to-from
		call.Launch(c, LoadKernels, tileKernel[F](height), gridOf(c, taken, height, tileWidth), dst, queries, vectors, upTo, metric, bests, from)
	}
	if how.lastHeight == 0 {
		launch(how.height, 0, p.Queries)
		return
	}
	filled := p.Queries - p.Queries%how.height
	launch(how.height, 0, filled)
	launch(how.lastHeight, filled, p.Queries)
}

func gridOf(c *call.Call, p shape, height, width int) kernels.Grid {
	groups := p.groups(height, width)
	if uint64(groups) > math.MaxInt32 {
		c.Refuse("%d queries by %d vectors are too many for one call", p.Queries, p.Vectors)
	}
	return kernels.Groups(groups)
}

func tileKernel[F float](height int) string {
	switch {
	case call.Size[F]() == 8:
		return "scoreLowFloat64"
	case height == lowTile:
		return "scoreLowFloat32"
	case height == middleTile:
		return "scoreMiddleFloat32"
	}
	return "scoreTallFloat32"
}
