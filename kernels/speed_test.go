package kernels_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/internal/test/oncpu"
	"github.com/hoist-gpu/hoist/kernels"
)

func saxpyPlain(_ kernels.Group, x, y []float32) {
	for i := range y {
		y[i] += 2 * x[i]
	}
}

func saxpyItems(g kernels.Group, x, y []float32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(y) {
			y[i] += 2 * x[i]
		}
	}
}

func saxpyIndices(g kernels.Group, x, y []float32) {
	for i := range g.Indices(len(y)) {
		y[i] += 2 * x[i]
	}
}

func saxpyPerItem(g kernels.Group, x, y []float32) {
	v := kernels.PerItem[float32](g)
	for i, it := range g.Indices(len(y)) {
		*v.Of(it) += 2 * x[i]
	}
}

func sumPlain(_ kernels.Group, x, y []float32) {
	var sum float32
	for _, v := range x {
		sum += v
	}
	y[0] = sum
}

func sumPerItem(g kernels.Group, x, y []float32) {
	v := kernels.PerItem[float32](g)
	for i, it := range g.Indices(len(x)) {
		*v.Of(it) += x[i]
	}
	y[0] = kernels.Sum(g, v)
}

func scanPerItem(g kernels.Group, x, y []float32) {
	v := kernels.PerItem[float32](g)
	for i, it := range g.Indices(len(x)) {
		*v.Of(it) = x[i]
	}
	y[0] = kernels.ExclusiveScan(g, v)
}

// One group runs each body many times, so the figures are those of one core, with no launch in them.
func BenchmarkItemLoops(b *testing.B) {
	const n = 16384
	x, y := make([]float32, n), make([]float32, n)
	for _, c := range []struct {
		name  string
		group int
		body  func(g kernels.Group, x, y []float32)
	}{
		{"saxpy/plain", n, saxpyPlain},
		{"saxpy/Items", n, saxpyItems},
		{"saxpy/Indices", n, saxpyIndices},
		{"saxpy/Indices-256", 256, saxpyIndices},
		{"saxpy/Of-256", 256, saxpyPerItem},
		{"sum/plain", n, sumPlain},
		{"sum/Of", n, sumPerItem},
		{"sum/Of-256", 256, sumPerItem},
		{"scan/Of", n, scanPerItem},
	} {
		b.Run(c.name, func(b *testing.B) {
			require.NoError(b, oncpu.Run(b, kernels.Groups(1).Group(c.group), func(g kernels.Group) {
				state := program.Group(g).State()
				b.ResetTimer()
				for i := range b.N {
					// Each round poses as the worker's next group, so that it reuses the memory of the last.
					state.ID[2] = i & 1
					c.body(g, x, y)
				}
				b.StopTimer()
			}))
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/element")
		})
	}
}
