package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/kernels"
)

// factors holds the host's side of c = a b, where a is m by k and b is k by n. A size gives m, n and k.
type factors[Out number, In any] struct {
	m, n, k int
	a, b    []In
	c       []Out
}

func newFactors[Out number, In any](t *trial, size size, next func(*rand.Rand) In) factors[Out, In] {
	m, n, k := size[0], size[1], size[2]
	return factors[Out, In]{m, n, k, random(t, m*k, next), random(t, k*n, next), make([]Out, m*n)}
}

// onDevice returns c, a and b, and sets t.verify to check a sample of c's rows and columns. b may be column-major.
func (f factors[Out, In]) onDevice(t *trial, byColumns bool, value func(In) float64, tolerance float64) (c algo.Matrix[Out], a, b algo.Matrix[In]) {
	c, a, b = outputMatrix[Out](t, f.m, f.n), inputMatrix(t, f.a, f.k), inputMatrix(t, f.b, f.n)
	down, across := f.n, 1
	if byColumns {
		b.ColumnMajor, down, across = true, 1, f.k
	}
	t.verify = func() {
		got, columns := contents(t, c.Data), sample(f.n, 40)
		for _, i := range sample(f.m, 1600/len(columns)) {
			for _, j := range columns {
				var want float64
				for p, v := range rowOf(f.a, i, f.k) {
					want += value(v) * value(f.b[p*down+j*across])
				}
				near(t, fmt.Sprintf("row %d from column %d on: c", i, j), got[i*f.n+j:][:1], []float64{want}, tolerance)
			}
		}
	}
	return c, a, b
}

func exactly[T number](v T) float64 { return float64(v) }

func halfExactly(h kernels.Float16) float64 { return float64(h.Float32()) }

func dot[Out, In number](a, b []In) (sum Out) {
	b = b[:len(a)]
	for i, v := range a {
		sum += Out(v) * Out(b[i])
	}
	return sum
}

func appendWidened(dst []float32, src []kernels.Float16) []float32 {
	for _, h := range src {
		dst = append(dst, h.Float32())
	}
	return dst
}
