// Package algo has ready algorithms that run on any device: reductions, scans,
// sorting, selection, top-k, matrix products, vector search and random numbers.
// There is nothing to generate, load or close.
//
// Each function checks its arguments, enqueues commands on a stream, and returns.
// It works in jobs, graphs and batches. Results come first among the arguments,
// and stay on the device, as do counts. Positions and counts are int32, so a call
// that has any refuses more than 2³¹-1 elements.
//
// A wrong length, shape or overlap gives [devices.ErrBadArgument], which names
// the argument, and nothing is enqueued. A fault that only the data shows, such
// as an index that is out of range, arrives at Sync as a [devices.PanicError].
//
// A kernel is built for a device when it is first needed there. Temporaries come
// from the pool, as [queue.Alloc] takes them, and [Memory] says how many bytes.
package algo

import "github.com/hoist-gpu/hoist/kernels"

// Element is any number that the algorithms can move. Those that compare or add take a [kernels.Number].
type Element interface {
	kernels.Number | kernels.Float16 | kernels.BFloat16
}

// Float is a float of 32 or 64 bits.
type Float interface{ ~float32 | ~float64 }
