package main

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
)

const (
	row  = 256 // items in a group of one dimension
	side = 16  // items along each axis of a group of two
)

func saxpy(g kernels.Group, a float32, x, y []float32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(y) {
			y[i] += a * x[i]
		}
	}
}

// reduce leaves a partial sum for each group.
func reduce(g kernels.Group, sums, x []float32) {
	var part [row]float32
	for it := range g.Items() {
		var sum float32
		for i := it.Global(); i < len(x); i += g.Count() * row {
			sum += x[i]
		}
		part[it.Local()] = sum
	}
	for half := row / 2; half > 0; half /= 2 {
		for it := range g.Items() {
			if i := it.Local(); i < half {
				part[i] += part[i+half]
			}
		}
	}
	sums[g.ID()] = part[0]
}

func histogram(g kernels.Group, counts []uint32, data []uint8) {
	var own [row]uint32
	for it := range g.Items() {
		for i := it.Global(); i < len(data); i += g.Count() * row {
			atomic.AddUint32(&own[data[i]], 1)
		}
	}
	for it := range g.Items() {
		atomic.AddUint32(&counts[it.Local()], own[it.Local()])
	}
}

// scan turns each group's part of x into its prefix sums, and leaves the parts' totals.
func scan(g kernels.Group, x, totals []uint32) {
	var sums [2][row]uint32
	for it := range g.Items() {
		if i := it.Global(); i < len(x) {
			sums[0][it.Local()] = x[i]
		}
	}
	from := 0
	for step := 1; step < row; step *= 2 {
		for it := range g.Items() {
			i := it.Local()
			sum := sums[from][i]
			if i >= step {
				sum += sums[from][i-step]
			}
			sums[1-from][i] = sum
		}
		from = 1 - from
	}
	for it := range g.Items() {
		if i := it.Global(); i < len(x) {
			x[i] = sums[from][it.Local()]
		}
	}
	totals[g.ID()] = sums[from][row-1]
}

// carry finishes a prefix sum, given that of the totals.
func carry(g kernels.Group, x, totals []uint32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(x) && g.ID() > 0 {
			x[i] += totals[g.ID()-1]
		}
	}
}

func stencil(g kernels.Group, dst, src []float32, w, h int) {
	for it := range g.Items() {
		if x, y, _ := it.Global3(); x > 0 && y > 0 && x < w-1 && y < h-1 {
			i := y*w + x
			dst[i] = 0.2 * (src[i] + src[i-1] + src[i+1] + src[i-w] + src[i+w])
		}
	}
}

// matmul takes square matrices whose size is a multiple of side.
func matmul(g kernels.Group, c, a, b []float32, n int) {
	var left, top, sums [side][side]float32
	for base := 0; base < n; base += side {
		for it := range g.Items() {
			x, y, _ := it.Global3()
			i, j, _ := it.Local3()
			left[j][i], top[j][i] = a[y*n+base+i], b[(base+j)*n+x]
		}
		for it := range g.Items() {
			i, j, _ := it.Local3()
			sum := sums[j][i]
			for k := range side {
				sum += left[j][k] * top[k][i]
			}
			sums[j][i] = sum
		}
	}
	for it := range g.Items() {
		x, y, _ := it.Global3()
		i, j, _ := it.Local3()
		c[y*n+x] = sums[j][i]
	}
}

// Body is a position or an acceleration, and a mass.
type Body struct{ X, Y, Z, Mass float32 }

func (b Body) pull(by Body, on *Body) {
	const softening = 0.01
	x, y, z := by.X-b.X, by.Y-b.Y, by.Z-b.Z
	r := math32.Rsqrt(x*x + y*y + z*z + softening)
	f := by.Mass * r * r * r
	on.X, on.Y, on.Z = on.X+x*f, on.Y+y*f, on.Z+z*f
}

// nbody takes a number of bodies that is a multiple of row.
func nbody(g kernels.Group, accelerations, bodies []Body) {
	var tile, sums [row]Body
	for base := 0; base < len(bodies); base += row {
		for it := range g.Items() {
			tile[it.Local()] = bodies[base+it.Local()]
		}
		for it := range g.Items() {
			own, sum := bodies[it.Global()], sums[it.Local()]
			for k := range row {
				own.pull(tile[k], &sum)
			}
			sums[it.Local()] = sum
		}
	}
	for it := range g.Items() {
		accelerations[it.Global()] = sums[it.Local()]
	}
}

func normal(x float32) float32 { return 0.5 * math32.Erfc(-0.70710678*x) }

func blackScholes(g kernels.Group, calls, puts, prices, strikes, years []float32, rate, volatility float32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(calls) {
			price, strike, t := prices[i], strikes[i], years[i]
			spread := volatility * math32.Sqrt(t)
			d := (math32.Log(price/strike) + (rate+0.5*volatility*volatility)*t) / spread
			present := strike * math32.Exp(-rate*t)
			call := price*normal(d) - present*normal(d-spread)
			calls[i], puts[i] = call, call-price+present
		}
	}
}
