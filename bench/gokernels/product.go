package main

import "github.com/hoist-gpu/hoist/kernels"

// A group computes a square of the product, from strips of both factors that are depth deep.
const square, depth = 128, 8

type quad = [4]float32

// strips has the left one transposed. Its padding spreads the rows over the banks.
type strips struct {
	left  [depth][square/4 + 1]quad
	right [depth][square / 4]quad
}

func (s *strips) put(t int, left, right quad) {
	for i, v := range left {
		s.left[t%2*4+i][t/8][t/2%4] = v
	}
	s.right[t/32][t%32] = right
}

// corner returns the first of item t's quads. It has two of them along each axis.
func corner(t int) (x, y int) { return t/32%2*16 + t%8, t/64*8 + t/8%4 }

func (s *strips) addTo(sums *[8][2]quad, t int) {
	x, y := corner(t)
	for k := range depth {
		left := [2]quad{s.left[k][y], s.left[k][y+4]}
		right := [2]quad{s.right[k][x], s.right[k][x+8]}
		for i := range 8 {
			for j := range 8 {
				sums[i][j/4][j%4] += left[i/4][i%4] * right[j/4][j%4]
			}
		}
	}
}

// product sets c to a times b. All are n by n, which is a multiple of square.
//
//hoist:kernel group=256 registers=128
func product(g kernels.Group, c, a, b []float32, n int) {
	column, row, _ := g.ID3()
	fetch := func(t, k int) (left, right quad) {
		return quad(a[(row*square+t/2)*n+k+t%2*4:]), quad(b[(k+t/32)*n+column*square+t%32*4:])
	}
	var both [2]strips
	sums := kernels.PerItem[[8][2]quad](g)
	for it := range g.Items() {
		left, right := fetch(it.Local(), 0)
		both[0].put(it.Local(), left, right)
	}
	// The next strips are on their way while these are used.
	for k, now := 0, 0; k < n; k, now = k+depth, 1-now {
		for it := range g.Items() {
			left, right := fetch(it.Local(), min(k+depth, n-depth))
			both[now].addTo(sums.Of(it), it.Local())
			both[1-now].put(it.Local(), left, right)
		}
	}
	for it := range g.Items() {
		x, y := corner(it.Local())
		for i, halves := range sums.Of(it) {
			start := (row*square+(y+i/4*4)*4+i%4)*n + column*square + x*4
			*(*quad)(c[start:]) = halves[0]
			*(*quad)(c[start+32:]) = halves[1]
		}
	}
}
