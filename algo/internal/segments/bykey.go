package segments

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/compact"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/algo/internal/zero"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// ByKey enqueues writing the first key of each run of equal keys, the Sum, Min or Max
// of its values, and the number of runs. dstKeys and dst are at least as long as keys.
func ByKey[K, T kernels.Number](c *call.Call, dstKeys memory.Buffer[K], dst fold.Results[T], count memory.Buffer[int32], keys memory.Buffer[K], values memory.Buffer[T]) {
	switch {
	case !c.OK():
	case keys.Len() == 0:
		zero.Out(c, count)
	case c.CPU:
		byKeyOnCPU(c, dstKeys, dst, count, keys, values)
	default:
		dst.Values = call.View(c, dst.Values, 0, keys.Len())
		w, offsets := plan(c, dst, values), call.Temp[int32](c, keys.Len()+1)
		compact.Runs(c, dstKeys, offsets, count, keys)
		w.launch(c, offsets, count)
	}
}

// byKeyOnCPU makes a share of each fold.Block keys, and needs no offsets. Several workers first count their runs.
func byKeyOnCPU[K, T kernels.Number](c *call.Call, dstKeys memory.Buffer[K], dst fold.Results[T], count memory.Buffer[int32], keys memory.Buffer[K], values memory.Buffer[T]) {
	shares := call.Ceil(keys.Len(), fold.Block)
	carried, parts := newCarries[T](c, dst.Kind, shares), min(shares, c.Units)
	var runs any
	if parts > 1 {
		runs = call.Temp[int32](c, parts)
		call.Run(c, "countRuns", countRuns[K], parts, runs, keys)
	}
	call.Run(c, "reduceRuns", reduceRuns[K, T], parts,
		dstKeys, dst.Values, count, fold.Optional(carried.Values), fold.Optional(carried.owners), runs, keys, values, dst.Kind)
	carried.joinOnCPU(c, dst, values)
}

// keysOf returns the bounds of a share.
func keysOf(share, keys int) (from, to int) {
	from = share * fold.Block
	return from, from + min(fold.Block, keys-from)
}

// countRuns counts those that start in each worker's shares.
func countRuns[K kernels.Number](g kernels.Group, runs []int32, keys []K) {
	var n int32
	first, last := call.Share(g, call.Ceil(len(keys), fold.Block))
	if first == 0 {
		n = 1
	}
	for share := first; share < last; share++ {
		from, to := keysOf(share, len(keys))
		previous := keys[max(0, from-1)]
		for _, key := range keys[from:to] {
			if order.Differ(key, previous) {
				n++
			}
			previous = key
		}
	}
	runs[g.ID()] = n
}

func reduceRuns[K, T kernels.Number](g kernels.Group, dstKeys []K, dst []T, count []int32, carried []T, owners, runs []int32, keys []K, values []T, kind fold.Kind) {
	n, identity := int(fold.Total(runs[:g.ID()])), fold.Identity[T](kind)
	first, last := call.Share(g, call.Ceil(len(keys), fold.Block))
	for share := first; share < last; share++ {
		from, to := keysOf(share, len(keys))
		start := from
		if share > 0 {
			start += leading(keys[from:to], keys[from-1])
		}
		if len(owners) > 0 {
			owners[share] = -1
		}
		if start > from {
			owners[share], carried[share] = int32(n-1), fold.Value(kind, identity, values[from:start])
		}
		if start < to {
			n += writeRuns(dstKeys[n:], dst[n:], keys[start:to], values[start:to], kind, identity)
		}
	}
	if g.ID() == g.Count()-1 {
		count[0] = int32(n)
	}
}

// leading returns how many of the first keys equal the given one.
func leading[K kernels.Number](keys []K, key K) int {
	for i, k := range keys {
		if order.Differ(k, key) {
			return i
		}
	}
	return len(keys)
}

// writeRuns returns the number of runs in keys.
func writeRuns[K, T kernels.Number](dstKeys []K, dst []T, keys []K, values []T, kind fold.Kind, identity T) (n int) {
	values = values[:len(keys)]
	for i := 0; i < len(keys); n++ {
		key, result := keys[i], values[i]
		i++
		// Choosing the kind for each element would take half as long again.
		switch kind {
		case fold.Sum:
			// A sum starts from zero, so it is never -0.
			result += identity
			for ; i < len(keys) && !order.Differ(keys[i], key); i++ {
				result += values[i]
			}
		case fold.Min:
			for ; i < len(keys) && !order.Differ(keys[i], key); i++ {
				result = min(result, values[i])
			}
		default:
			for ; i < len(keys) && !order.Differ(keys[i], key); i++ {
				result = max(result, values[i])
			}
		}
		dstKeys[n], dst[n] = key, result
	}
	return n
}
