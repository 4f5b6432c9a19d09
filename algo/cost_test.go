package algo_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// On the test driver with ZETEST_DISCARD=1, this is the host's time for a call of two launches.
func BenchmarkNearest(b *testing.B) {
	const n, cols, k = 100_000, 384, 10
	s := rig.Must(queue.NewStream(rig.Target))(b)
	defer s.Close()
	matrix := func(rows, cols int) algo.Matrix[float32] {
		return algo.NewMatrix(rig.Must(memory.Alloc[float32](rig.Target, rows*cols))(b), rows, cols)
	}
	scores, query, vectors := matrix(1, k), matrix(1, cols), matrix(n, cols)
	positions := algo.NewMatrix(rig.Must(memory.Alloc[int32](rig.Target, k))(b), 1, k)
	b.ReportAllocs()
	for b.Loop() {
		if err := algo.Nearest(s, scores, positions, query, vectors, algo.Dot); err != nil {
			b.Fatal(err)
		}
	}
	require.NoError(b, s.Sync(b.Context()))
}
