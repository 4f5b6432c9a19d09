package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/segments"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// SumByKey finds each run of neighbouring keys that cmp.Compare takes as equal. It writes
// the run's first key to dstKeys, and the [Sum] of its values to dstValues, in order. It sets
// the one element of count to the number of runs. To get one result for each key, sort first.
//
// keys and values have the same length. dstKeys and dstValues are at least that
// long, and their elements from count on are left alone. No result may overlap
// another argument.
func SumByKey[K, T kernels.Number](s *queue.Stream, dstKeys memory.Buffer[K], dstValues memory.Buffer[T], count memory.Buffer[int32], keys memory.Buffer[K], values memory.Buffer[T]) error {
	return reduceByKey(call.Begin(s, "SumByKey"), dstKeys, fold.Values(fold.Sum, dstValues), count, keys, values)
}

// MinByKey is like [SumByKey], but writes the [Min] of each run's values.
func MinByKey[K, T kernels.Number](s *queue.Stream, dstKeys memory.Buffer[K], dstValues memory.Buffer[T], count memory.Buffer[int32], keys memory.Buffer[K], values memory.Buffer[T]) error {
	return reduceByKey(call.Begin(s, "MinByKey"), dstKeys, fold.Values(fold.Min, dstValues), count, keys, values)
}

// MaxByKey is like [SumByKey], but writes the [Max] of each run's values.
func MaxByKey[K, T kernels.Number](s *queue.Stream, dstKeys memory.Buffer[K], dstValues memory.Buffer[T], count memory.Buffer[int32], keys memory.Buffer[K], values memory.Buffer[T]) error {
	return reduceByKey(call.Begin(s, "MaxByKey"), dstKeys, fold.Values(fold.Max, dstValues), count, keys, values)
}

func reduceByKey[K, T kernels.Number](c *call.Call, dstKeys memory.Buffer[K], dst fold.Results[T], count memory.Buffer[int32], keys memory.Buffer[K], values memory.Buffer[T]) error {
	call.Writes(c, "dstKeys", dstKeys)
	call.Writes(c, "dstValues", dst.Values)
	call.Writes(c, "count", count)
	call.Reads(c, "keys", keys)
	call.Reads(c, "values", values)
	c.Length("values", values.Len(), keys.Len(), "as many as keys")
	c.Length("dstKeys", dstKeys.Len(), max(dstKeys.Len(), keys.Len()), "at least as many as keys")
	c.Length("dstValues", dst.Len(), max(dst.Len(), keys.Len()), "at least as many as keys")
	c.Length("count", count.Len(), 1, "it is one number")
	c.Countable("keys", keys.Len())
	segments.ByKey(c, dstKeys, dst, count, keys, values)
	return c.End()
}
