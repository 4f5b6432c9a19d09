package matvec

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// chunk is the elements of one wide load, as words. An array of narrower numbers
// would be taken apart as it is loaded, which makes each load wait for the last.
type chunk = [4]uint32

const chunkBytes = 16

// asChunks returns the whole chunks of b as a kernel's argument, or nil if b does not start at a word.
func asChunks[In factor](c *call.Call, b memory.Buffer[In]) any {
	chunks, err := memory.Cast[chunk](call.View(c, b, 0, b.Len()-b.Len()%widthOf[In]()))
	if err != nil {
		return nil
	}
	return chunks
}

// widthOf returns the number of elements in a chunk.
func widthOf[In factor]() int {
	var zero In
	switch any(zero).(type) {
	case float64:
		return 2
	case float32:
		return 4
	case kernels.Float16:
		return 8
	}
	return 16
}

func widen[Out sum, In factor](v In) Out {
	switch v := any(v).(type) {
	case kernels.Float16:
		return Out(v.Float32())
	case int8:
		return Out(v)
	}
	return any(v).(Out)
}

func element[Out sum, In factor](words chunk, i int) Out {
	var zero In
	switch any(zero).(type) {
	case float64:
		return Out(math.Float64frombits(uint64(words[2*i]) | uint64(words[2*i+1])<<32))
	case float32:
		return Out(math.Float32frombits(words[i]))
	case kernels.Float16:
		return Out(kernels.Float16FromBits(uint16(words[i/2] >> (i % 2 * 16))).Float32())
	}
	return Out(int8(words[i/4] >> (i % 4 * 8)))
}

// addProducts returns total plus the dot product of two chunks.
func addProducts[Out sum, In factor](total Out, a, b chunk) Out {
	var zero In
	if _, ok := any(zero).(int8); ok {
		for i := range a {
			total = Out(kernels.DotInt8x4(a[i], b[i], int32(total)))
		}
		return total
	}
	for i := range widthOf[In]() {
		total += element[Out, In](a, i) * element[Out, In](b, i)
	}
	return total
}
