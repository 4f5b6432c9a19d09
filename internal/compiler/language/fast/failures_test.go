package fast

import (
	_ "embed"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/rig"
)

//go:embed failures.go
var failuresSource string

var failingShapes = map[string]shape{"64": {64, 1, 1}}

// failureMarks has the lines that a failure must name.
var failureMarks = map[int][]string{
	beforeSum: {"before"}, beforeShuffle: {"before"},
	inReduce: {"operand", "reduce"}, inScan: {"operand", "scan"}, inSubgroupReduce: {"operand", "subgroup"},
}

func TestACheckInOrBeforeACollectiveNamesItsLineAndEndsTheGroup(t *testing.T) {
	eachVariant(t, "Fail", failingShapes, func(t *testing.T, kernel string, s shape) {
		r := rig.Start(t)
		n := s.len()
		for where, marks := range failureMarks {
			for _, rank := range []int{0, n / 2, n - 1} {
				// An item that is alone is combined with nothing.
				alone := where == inReduce && n == 1 || where == inSubgroupReduce && rank == n-1 && n%32 == 1
				if alone {
					continue
				}
				x := slices.Repeat([]int32{2}, 3*n)
				x[n+rank] = 0
				finished := rig.Upload(r, rig.Zeros[int32](3))
				r.OK(r.Stream.Launch(rig.Must(prog.Kernel(kernel))(t), s.grid(3), where, rig.Upload(r, x).Buffer, finished.Buffer))
				err := r.Sync()
				require.ErrorContains(t, err, "integer divide by zero", "place %d, rank %d", where, rank)
				for _, mark := range marks {
					rig.FailedAt(t, err, "failures.go", failuresSource, mark)
				}
				assert.Zero(t, finished.Contents(r)[1], "the group went on from place %d, rank %d", where, rank)
			}
		}
	})
}

func TestACollectiveCallsItsFunctionOnlyWithItemsValues(t *testing.T) {
	eachVariant(t, "Fail", failingShapes, func(t *testing.T, kernel string, s shape) {
		for where := range failureMarks {
			rig.Agree(t, kernel, s.grid(2), where, slices.Repeat(rig.Slice[int32]{2}, 2*s.len()), rig.Zeros[int32](2))
		}
	})
}
