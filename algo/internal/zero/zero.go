// Package zero clears a call's results.
package zero

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

const items = 256

// Out enqueues setting every element of a result to zero. On a GPU that is a launch and not
// a fill, since the result may be pinned. The host fills such memory, and a graph refuses that.
func Out[T any](c *call.Call, result memory.Buffer[T]) {
	bytes := call.Cast[byte](c, result)
	switch {
	case c.CPU:
		call.Fill(c, bytes, 0)
	case bytes.Len() > 0:
		call.Launch(c, LoadKernels, "clearBytes", kernels.Groups(min(call.Ceil(bytes.Len(), 16*items), 8*c.Units)), bytes)
	}
}

//hoist:kernel separate group=256
func clearBytes(g kernels.Group, bytes []byte) {
	for i := range g.Indices(len(bytes) / 16) {
		*(*[16]byte)(bytes[16*i:]) = [16]byte{}
	}
	rest := bytes[len(bytes)/16*16:]
	for i := range g.Indices(len(rest)) {
		rest[i] = 0
	}
}
