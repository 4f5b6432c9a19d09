package distance

import (
	"math"

	"github.com/hoist-gpu/hoist/kernels/math32"
)

// A GPU's kernels share this arithmetic, so that they give the same bits.

// finish turns the sum over a pair's columns into its score. Only Cosine uses the sums of their squares.
func finish[T float](metric Metric, sum, querySquares, vectorSquares T) T {
	switch metric {
	case Dot:
		return sum
	case L2:
		return sqrt(sum)
	}
	return cosine(sum, sqrt(querySquares), sqrt(vectorSquares))
}

// cosine is 0 if either length is.
func cosine[T float](dot, queryLength, vectorLength T) T {
	if queryLength == 0 || vectorLength == 0 {
		return 0
	}
	return max(-1, min(1, dot/(queryLength*vectorLength)))
}

// nearer returns the nearer of two scores, which is NaN only if both are.
func nearer[T float](metric Metric, a, b T) T {
	if a != a || metric == L2 && b < a || metric != L2 && b > a {
		return b
	}
	return a
}

func addThree[T float](a, b [3]T) [3]T { return [3]T{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

func sqrt[T float](v T) T {
	if single, ok := any(v).(float32); ok {
		return T(math32.Sqrt(single))
	}
	return T(math.Sqrt(float64(v)))
}

// fma leaves a GPU's compiler no choice of rounding, in which two kernels might differ.
// It asserts types, since a conversion of a float costs an instruction that rounds.
func fma[T float](a, b, c T) T {
	if _, ok := any(a).(float32); ok {
		return any(math32.FMA(any(a).(float32), any(b).(float32), any(c).(float32))).(T)
	}
	return any(math.FMA(any(a).(float64), any(b).(float64), any(c).(float64))).(T)
}
