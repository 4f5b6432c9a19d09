package search

import (
	"sort"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// batch is the number of searches that take each step together, so that their waits for memory overlap.
const batch = 32

func searchPart[T kernels.Number](g kernels.Group, positions []int32, sorted, keys []T, upper bool) {
	from, to := call.Share(g, len(keys))
	// The steps count each NaN in sorted as less than the key, which is wrong only for a key that is NaN.
	ofNaN := 0
	if upper && call.IsFloat[T]() {
		ofNaN = sort.Search(len(sorted), func(i int) bool { return sorted[i] == sorted[i] })
	}
	for ; from < to; from += min(batch, to-from) {
		some := keys[from:][:min(batch, to-from)]
		var found [batch]uint32
		for n := uint32(len(sorted)) + 1; n > 1; n -= n / 2 {
			step(found[:len(some)], sorted[n/2-1:], some, n/2, upper)
		}
		for i, key := range some {
			positions[from+i] = int32(found[i])
			if key != key {
				positions[from+i] = int32(ofNaN)
			}
		}
	}
}

// step advances by half each search whose probe comes before its key's place.
func step[T kernels.Number](found []uint32, probes, keys []T, half uint32, upper bool) {
	keys = keys[:len(found)]
	if upper {
		for i, first := range found {
			found[i] = first + half&^mask(probes[first] > keys[i])
		}
		return
	}
	for i, first := range found {
		found[i] = first + half&^mask(probes[first] >= keys[i])
	}
}

// mask is generic because step is compiled in the user's package, where Go would not inline a plain function.
func mask[B ~bool](b B) uint32 {
	var bit uint32
	if b {
		bit = 1
	}
	return -bit
}
