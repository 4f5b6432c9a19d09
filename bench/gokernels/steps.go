package main

import "github.com/hoist-gpu/hoist/kernels"

// These are the steps from the simplest matrix product to that of product.go, as docs/guides/tuning.md takes them.
// The second is matmul in kernels.go.

// productByElement gives each item one element of c.
//
//hoist:kernel group=16x16
func productByElement(g kernels.Group, c, a, b []float32, n int) {
	for it := range g.Items() {
		x, y, _ := it.Global3()
		var sum float32
		for k := range n {
			sum += a[y*n+k] * b[k*n+x]
		}
		c[y*n+x] = sum
	}
}

// productInRegisters gives each item 8 by 8 elements, which are 16 apart.
//
//hoist:kernel group=256
func productInRegisters(g kernels.Group, c, a, b []float32, n int) {
	column, row, _ := g.ID3()
	var left [square][depth]float32
	var right [depth][square]float32
	sums := kernels.PerItem[[8][8]float32](g)
	for base := 0; base < n; base += depth {
		for it := range g.Items() {
			for part := range 4 {
				t := it.Local() + 256*part
				left[t/depth][t%depth] = a[(row*square+t/depth)*n+base+t%depth]
				right[t/square][t%square] = b[(base+t/square)*n+column*square+t%square]
			}
		}
		for it := range g.Items() {
			x, y, own := it.Local()%16, it.Local()/16, sums.Of(it)
			for k := range depth {
				for i := range 8 {
					for j := range 8 {
						own[i][j] += left[y+16*i][k] * right[k][x+16*j]
					}
				}
			}
		}
	}
	for it := range g.Items() {
		x, y := column*square+it.Local()%16, row*square+it.Local()/16
		for i, line := range sums.Of(it) {
			for j, sum := range line {
				c[(y+16*i)*n+x+16*j] = sum
			}
		}
	}
}

// productByQuads moves four numbers at a time.
//
//hoist:kernel group=256 registers=128
func productByQuads(g kernels.Group, c, a, b []float32, n int) {
	var s strips
	sums := kernels.PerItem[block](g)
	for k := 0; k < n; k += depth {
		for it := range g.Items() {
			s.put(it, fetch(g, it, a, b, n, k))
		}
		for it := range g.Items() {
			s.addTo(sums.Of(it), it)
		}
	}
	store(g, c, n, sums)
}
