package distance

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// scoreShare scores a share of the vectors, in runs that stay in the cache for all queries.
// Every sum is made from left to right, whatever the shares.
func scoreShare[T float](g kernels.Group, dst, queries, vectors []T, p shape, metric Metric) {
	const longestRun, cachedElements = 256, 1 << 15
	run := min(longestRun, max(4, cachedElements/(p.Cols+1)&^3))
	var squares [longestRun]T
	from, to := call.Share(g, p.Vectors)
	for first := from; first < to; first += run {
		n, some := min(run, to-first), vectors[first*p.VectorStride:]
		if metric == Cosine {
			inFours(squares[:n], vectors[:p.Cols], some, p.VectorStride, sumSquares)
		}
		for i := range p.Queries {
			query, scores := queries[i*p.QueryStride:][:p.Cols], dst[i*p.DstStride+first:][:n]
			var querySquares T
			if metric == Cosine {
				querySquares, _, _, _ = sumProducts(query, query, 0)
			}
			if metric == L2 {
				inFours(scores, query, some, p.VectorStride, sumDifferences)
			} else {
				inFours(scores, query, some, p.VectorStride, sumProducts)
			}
			if metric != Dot {
				for j, sum := range scores {
					scores[j] = finish(metric, sum, querySquares, squares[j])
				}
			}
		}
	}
}

// inFours sums four vectors at a time, whose additions do not wait for one another.
// One that is left over is taken four times.
func inFours[T float](sums, query, vectors []T, stride int, four func(query, vectors []T, stride int) (T, T, T, T)) {
	i := 0
	for ; i+4 <= len(sums); i += 4 {
		sums[i], sums[i+1], sums[i+2], sums[i+3] = four(query, vectors[i*stride:], stride)
	}
	for ; i < len(sums); i++ {
		sums[i], _, _, _ = four(query, vectors[i*stride:], 0)
	}
}

func fourRows[T float](vectors []T, stride, n int) (a, b, c, d []T) {
	return vectors[:n], vectors[stride:][:n], vectors[2*stride:][:n], vectors[3*stride:][:n]
}

func sumProducts[T float](query, vectors []T, stride int) (s0, s1, s2, s3 T) {
	v0, v1, v2, v3 := fourRows(vectors, stride, len(query))
	for i, q := range query {
		s0 += q * v0[i]
		s1 += q * v1[i]
		s2 += q * v2[i]
		s3 += q * v3[i]
	}
	return s0, s1, s2, s3
}

func sumDifferences[T float](query, vectors []T, stride int) (s0, s1, s2, s3 T) {
	v0, v1, v2, v3 := fourRows(vectors, stride, len(query))
	for i, q := range query {
		d0, d1, d2, d3 := v0[i]-q, v1[i]-q, v2[i]-q, v3[i]-q
		s0 += d0 * d0
		s1 += d1 * d1
		s2 += d2 * d2
		s3 += d3 * d3
	}
	return s0, s1, s2, s3
}

// sumSquares uses only the length of query.
func sumSquares[T float](query, vectors []T, stride int) (s0, s1, s2, s3 T) {
	v0, v1, v2, v3 := fourRows(vectors, stride, len(query))
	for i := range query {
		s0 += v0[i] * v0[i]
		s1 += v1[i] * v1[i]
		s2 += v2[i] * v2[i]
		s3 += v3[i] * v3[i]
	}
	return s0, s1, s2, s3
}
