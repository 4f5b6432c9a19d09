package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/hoist-gpu/hoist/algo"
)

// corpus holds the host's side of a search. A size starts with the queries, the vectors and their length.
type corpus struct {
	queries, vectors []float32
	length           int
	metric           algo.Metric
}

func newCorpus(t *trial, size size, metric algo.Metric) corpus {
	length := size[2]
	return corpus{random(t, size[0]*length, normal[float32]), random(t, size[1]*length, normal[float32]), length, metric}
}

// score sets dst to the metric of one query and each vector.
func (c corpus) score(dst []float32, query int) {
	q := rowOf(c.queries, query, c.length)
	querySquares := dot[float32](q, q)
	for j := range dst {
		switch v := rowOf(c.vectors, j, c.length); c.metric {
		case algo.Dot:
			dst[j] = dot[float32](q, v)
		case algo.Cosine:
			dst[j] = cosine(q, v, querySquares)
		case algo.L2:
			dst[j] = distance(q, v)
		}
	}
}

func cosine(a, b []float32, squaresOfA float32) float32 {
	var sum, squares float32
	for i, v := range b[:len(a)] {
		sum += a[i] * v
		squares += v * v
	}
	return sum / float32(math.Sqrt(float64(squaresOfA*squares)))
}

func distance(a, b []float32) float32 {
	var sum float32
	for i, v := range b[:len(a)] {
		sum += (a[i] - v) * (a[i] - v)
	}
	return float32(math.Sqrt(float64(sum)))
}

func (c corpus) tolerance() float64 {
	if c.metric == algo.Cosine {
		return 1e-5
	}
	return rounding(c.length)
}

// negateDistances makes greater scores the nearer ones for every metric.
func (c corpus) negateDistances(scores []float32) {
	if c.metric == algo.L2 {
		for i, v := range scores {
			scores[i] = -v
		}
	}
}

var distancesByL2 = work{"distances by L2", size{3, 50, 24}, func(t *trial, size size) {
	rows, cols := size[0], size[1]
	c, want := newCorpus(t, size, algo.L2), make([]float32, rows*cols)
	dst, queries, vectors := outputMatrix[float32](t, rows, cols), inputMatrix(t, c.queries, c.length), inputMatrix(t, c.vectors, c.length)
	t.run = func() error { return algo.Distances(t.s, dst, queries, vectors, c.metric) }
	t.verifyByLoop(func() {
		for i := range rows {
			c.score(rowOf(want, i, cols), i)
		}
	}, func() { near(t, "dst", contents(t, dst.Data), want, c.tolerance()) })
}}

var (
	searchByDot    = search("search by Dot", algo.Dot)
	searchByCosine = search("search by Cosine", algo.Cosine)
	searchByL2     = search("search by L2", algo.L2)
)

// search takes the k of "top k" as the last length of a size.
func search(title string, metric algo.Metric) work {
	return work{title, size{3, 50, 24, 10}, func(t *trial, size size) {
		rows, k := size[0], size[3]
		c := newCorpus(t, size, metric)
		scores, positions := outputMatrix[float32](t, rows, k), outputMatrix[int32](t, rows, k)
		queries, vectors := inputMatrix(t, c.queries, c.length), inputMatrix(t, c.vectors, c.length)
		t.run = func() error { return algo.Nearest(t.s, scores, positions, queries, vectors, metric) }
		all, best, where := make([]float32, vectors.Rows), make([]float32, k), make([]int32, k)
		find := func(query int) {
			c.score(all, query)
			c.negateDistances(all)
			keepLargest(best, where, all)
		}
		t.inGo[goLoop] = func() {
			for i := range rows {
				find(i)
			}
		}
		// Rounding may exchange two vectors of nearly one score, so a position is judged by its vector's score.
		t.verify = func() {
			for _, i := range sample(rows, 6) {
				find(i)
				got := contentsOfRow(t, scores, i)
				c.negateDistances(got)
				near(t, fmt.Sprintf("scores[%d]", i), got, best, c.tolerance())
				near(t, fmt.Sprintf("the score at positions[%d]", i), scoresAt(t, all, contentsOfRow(t, positions, i)), best, c.tolerance())
			}
		}
	}}
}

func scoresAt(t *trial, all []float32, positions []int32) (scores []float32) {
	for i, position := range positions {
		if position < 0 || int(position) >= len(all) || slices.Contains(positions[:i], position) {
			t.wrong("the position %d is repeated or out of range", position)
			return nil
		}
		scores = append(scores, all[position])
	}
	return scores
}
