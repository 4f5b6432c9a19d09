package scan

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// block is the number of elements that the CPU sums from zero. It does not depend
// on the number of workers, so neither do the bits of a sum of floats.
const block = 1 << 14

// sumsOnCPU makes one pass with one worker. Several first add up each block.
func sumsOnCPU[T kernels.Number](c *call.Call, dst, src memory.Buffer[T], inclusive bool) {
	parts := c.Parts(src.Len())
	var totals any
	if parts > 1 {
		totals = call.Temp[T](c, call.Ceil(src.Len(), block))
		call.Run(c, "addBlocks", addBlocks[T], parts, totals, src)
	}
	call.Run(c, "scanBlocks", scanBlocks[T], parts, dst, src, totals, inclusive)
}

func blockOf[T any](all []T, i int) []T {
	rest := all[i*block:]
	return rest[:min(block, len(rest))]
}

func addBlocks[T kernels.Number](g kernels.Group, totals, src []T) {
	from, to := call.Share(g, len(totals))
	for i := from; i < to; i++ {
		var sum T
		for _, v := range blockOf(src, i) {
			sum += v
		}
		totals[i] = sum
	}
}

func scanBlocks[T kernels.Number](g kernels.Group, dst, src, totals []T, inclusive bool) {
	from, to := call.Share(g, call.Ceil(len(src), block))
	var before T
	for _, total := range totals[:from] {
		before += total
	}
	for i := from; i < to; i++ {
		before += scanBlock(blockOf(dst, i), blockOf(src, i), before, inclusive)
	}
}

// scanBlock returns the sum of src. It takes four elements at a time, which pays for adding before to each.
func scanBlock[T kernels.Number](dst, src []T, before T, inclusive bool) (sum T) {
	dst = dst[:len(src)]
	i := 0
	for ; i+4 <= len(src); i += 4 {
		from, to := (*[4]T)(src[i:i+4]), (*[4]T)(dst[i:i+4])
		a := sum + from[0]
		b := a + from[1]
		c := b + from[2]
		d := c + from[3]
		if inclusive {
			to[0], to[1], to[2], to[3] = before+a, before+b, before+c, before+d
		} else {
			to[0], to[1], to[2], to[3] = before+sum, before+a, before+b, before+c
		}
		sum = d
	}
	for ; i < len(src); i++ {
		next := sum + src[i]
		if inclusive {
			sum = next
		}
		dst[i] = before + sum
		sum = next
	}
	return sum
}
