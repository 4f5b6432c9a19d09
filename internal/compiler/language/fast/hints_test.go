package fast

import (
	"math/rand/v2"
	"testing"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestUnrolledLoopsTakeTheSameSteps(t *testing.T) {
	var cases rig.Slice[[3]int]
	for n := -1; n <= 13; n++ {
		for skip := -1; skip <= 12; skip++ {
			for stop := -1; stop <= 12; stop++ {
				cases = append(cases, [3]int{n, skip, stop})
			}
		}
	}
	rig.Agree(t, "Unroll", kernels.Groups(4), cases, draw(13, (*rand.Rand).Int32), rig.Zeros[[6]uint32](len(cases)))
}

func TestAnUnrolledLoopKeepsItsBarriers(t *testing.T) {
	for rounds := 1; rounds <= 6; rounds++ {
		rig.Agree(t, "Rotate", kernels.Groups(1), rounds, draw(64, (*rand.Rand).Int32))
	}
}
