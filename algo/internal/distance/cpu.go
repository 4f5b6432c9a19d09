package distance

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// scoreShare scores a share of the vectors, in runs that stay in the cache for all queries.
// Every sum is made from left to right, whatever the shares.
func scoreShare[T float](g kernels.Group, dst, queries, vectors []T, p shape, metric Metric) {
	const shortestRun, longestRun, cachedElements = 32, 256, 1 << 16
	run := min(longestRun, max(shortestRun, cachedElements/(p.Cols+1)&^3))
	var lengths [longestRun]T
	from, to := call.Share(g, p.Vectors)
	for first := from; first < to; first += run {
		n, some := min(run, to-first), vectors[first*p.VectorStride:]
		for i := range p.Queries {
			query, scores := queries[i*p.QueryStride:][:p.Cols], dst[i*p.DstStride+first:][:n]
			switch {
			case metric == L2:
				distances(scores, query, some, p.VectorStride)
			case metric == Cosine && i == 0:
				dotsAndLengths(scores, lengths[:], query, some, p.VectorStride)
			default:
				dots(scores, query, some, p.VectorStride)
			}
			if metric == Cosine {
				toCosines(scores, lengths[:], root(dot(query, query)))
			}
		}
	}
}

func root[T float](v T) T { return T(math.Sqrt(float64(v))) }

func dot[T float](a, b []T) (sum T) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// dots takes four vectors at a time, whose additions do not wait for one another.
// They are from the four quarters, since the processor fetches ahead best in long runs.
func dots[T float](scores, query, vectors []T, stride int) {
	n := len(scores) / 4
	if len(query) < 8 {
		// The processor overlaps such short sums by itself.
		n = 0
	}
	for j := range n {
		scores[j], scores[j+n], scores[j+2*n], scores[j+3*n] = fourDots(query, vectors[j*stride:], n*stride)
	}
	for j := 4 * n; j < len(scores); j++ {
		scores[j] = dot(query, vectors[j*stride:])
	}
}

func fourDots[T float](query, vectors []T, stride int) (s0, s1, s2, s3 T) {
	n := len(query)
	v0, v1, v2, v3 := vectors[:n], vectors[stride:][:n], vectors[2*stride:][:n], vectors[3*stride:][:n]
	for i, q := range query {
		s0 += q * v0[i]
		s1 += q * v1[i]
		s2 += q * v2[i]
		s3 += q * v3[i]
	}
	return s0, s1, s2, s3
}

// dotsAndLengths takes a vector from each half at a time. The middle one of an odd number is taken twice.
func dotsAndLengths[T float](scores, lengths, query, vectors []T, stride int) {
	for j := range (len(scores) + 1) / 2 {
		k := j + len(scores)/2
		v0, v1 := vectors[j*stride:][:len(query)], vectors[k*stride:][:len(query)]
		var s0, s1, squares0, squares1 T
		for i, q := range query {
			s0 += q * v0[i]
			s1 += q * v1[i]
			squares0 += v0[i] * v0[i]
			squares1 += v1[i] * v1[i]
		}
		scores[j], scores[k] = s0, s1
		lengths[j], lengths[k] = root(squares0), root(squares1)
	}
}

// toCosines compares where a GPU takes min and max, which are slow for floats on the CPU.
// Inlined, it would have too few registers.
//
//go:noinline
func toCosines[T float](scores, lengths []T, queryLength T) {
	for j, length := range lengths[:len(scores)] {
		switch cosine := scores[j] / (queryLength * length); {
		case cosine*cosine <= 1:
			scores[j] = cosine
		case queryLength == 0 || length == 0:
			scores[j] = 0
		case cosine > 1:
			scores[j] = 1
		case cosine < -1:
			scores[j] = -1
		default:
			scores[j] = cosine
		}
	}
}

// distances takes two vectors at a time, as dotsAndLengths does.
func distances[T float](scores, query, vectors []T, stride int) {
	for j := range (len(scores) + 1) / 2 {
		k := j + len(scores)/2
		v0, v1 := vectors[j*stride:][:len(query)], vectors[k*stride:][:len(query)]
		var s0, s1 T
		for i, q := range query {
			d0, d1 := v0[i]-q, v1[i]-q
			s0 += d0 * d0
			s1 += d1 * d1
		}
		scores[j], scores[k] = root(s0), root(s1)
	}
}
