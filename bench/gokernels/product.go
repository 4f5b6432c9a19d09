package main

import "github.com/hoist-gpu/hoist/kernels"

// A group computes a square of the product, from strips of both factors that are depth deep.
const square, depth = 128, 8

type (
	quad   = [4]float32
	block  = [8][2]quad // An item's 8 by 8 elements.
	pieces struct{ left, right quad }
)

// strips has the left one transposed. Its padding spreads the rows over the banks.
type strips struct {
	left  [depth][square/4 + 1]quad
	right [depth][square / 4]quad
}

func fetch(g kernels.Group, it kernels.Item, a, b []float32, n, k int) pieces {
	column, row, _ := g.ID3()
	t := it.Local()
	return pieces{quad(a[(row*square+t/2)*n+k+t%2*4:]), quad(b[(k+t/32)*n+column*square+t%32*4:])}
}

func (s *strips) put(it kernels.Item, p pieces) {
	t := it.Local()
	for i, v := range p.left {
		s.left[t%2*4+i][t/8][t/2%4] = v
	}
	s.right[t/32][t%32] = p.right
}

// corner counts quads to the item's first. Its others are 8 to the right and 4 down.
func corner(it kernels.Item) (x, y int) {
	t := it.Local()
	return t/32%2*16 + t%8, t/64*8 + t/8%4
}

func (s *strips) addTo(sums *block, it kernels.Item) {
	x, y := corner(it)
	for k := range depth {
		left, right := [2]quad{s.left[k][y], s.left[k][y+4]}, [2]quad{s.right[k][x], s.right[k][x+8]}
		for i := range 8 {
			for j := range 8 {
				sums[i][j/4][j%4] += left[i/4][i%4] * right[j/4][j%4]
			}
		}
	}
}

func store(g kernels.Group, c []float32, n int, sums kernels.ItemVar[block]) {
	column, row, _ := g.ID3()
	for it := range g.Items() {
		x, y := corner(it)
		for i, halves := range sums.Of(it) {
			line := c[(row*square+4*y+i/4*16+i%4)*n+column*square+4*x:]
			*(*quad)(line), *(*quad)(line[32:]) = halves[0], halves[1]
		}
	}
}

// product sets c to a times b. All are n by n, which is a multiple of square.
//
//hoist:kernel group=256 registers=128
func product(g kernels.Group, c, a, b []float32, n int) {
	var all [2][2]strips // The next two are on their way while the last two are used.
	sums := kernels.PerItem[block](g)
	for k, next := 0, 0; k <= n; k, next = k+2*depth, 1-next {
		for it := range g.Items() {
			first, second := fetch(g, it, a, b, n, min(k, n-2*depth)), fetch(g, it, a, b, n, min(k, n-2*depth)+depth)
			all[1-next][0].addTo(sums.Of(it), it)
			all[1-next][1].addTo(sums.Of(it), it)
			all[next][0].put(it, first)
			all[next][1].put(it, second)
		}
	}
	store(g, c, n, sums)
}
