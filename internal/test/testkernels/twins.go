package testkernels

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/kernels"
)

func empty(kernels.Group) {}

func saxpy(g kernels.Group, a float32, x, y []float32, n int32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			y[i] += a * x[i]
		}
	}
}

func reduce(g kernels.Group, in, sums []uint32, scratch kernels.LocalSlice[uint32], n int32) {
	for it := range g.Items() {
		if scratch[it.Local()] = 0; it.Global() < int(n) {
			scratch[it.Local()] = in[it.Global()]
		}
	}
	for step := g.Size() / 2; step > 0; step /= 2 {
		for it := range g.Items() {
			if l := it.Local(); l < step {
				scratch[l] += scratch[l+step]
			}
		}
	}
	sums[g.ID()] = scratch[0]
}

func matmul(g kernels.Group, a, b, c []float32, m, n, k int32) {
	rows, cols, depth := int(m), int(n), int(k)
	var sum [Tile][Tile]float32
	for t := 0; t < depth; t += Tile {
		var ta, tb [Tile][Tile]float32
		for it := range g.Items() {
			col, row, _ := it.Global3()
			x, y, _ := it.Local3()
			if row < rows && t+x < depth {
				ta[y][x] = a[row*depth+t+x]
			}
			if col < cols && t+y < depth {
				tb[y][x] = b[(t+y)*cols+col]
			}
		}
		for it := range g.Items() {
			x, y, _ := it.Local3()
			for i := range Tile {
				sum[y][x] += ta[y][i] * tb[i][x]
			}
		}
	}
	for it := range g.Items() {
		x, y, _ := it.Local3()
		if col, row, _ := it.Global3(); row < rows && col < cols {
			c[row*cols+col] = sum[y][x]
		}
	}
}

func mirror(g kernels.Group, data []uint32, low kernels.LocalSlice[uint8], high kernels.LocalSlice[uint32]) {
	for it := range g.Items() {
		low[it.Local()], high[it.Local()] = uint8(data[it.Global()]), data[it.Global()]>>8
	}
	for it := range g.Items() {
		other := g.Size() - 1 - it.Local()
		data[it.Global()] = high[other]<<8 | uint32(low[other])
	}
}

func padded(_ kernels.Group, before uint8, p Padded, after uint16, out []uint64) {
	*(*[7]uint64)(out) = [7]uint64{
		uint64(before), uint64(p.A), p.B, uint64(p.C), uint64(math.Float32bits(p.D)), uint64(p.E), uint64(after),
	}
}

func scalars(_ kernels.Group, a int8, b int64, c int16, d float32, e uint8, f int32, g uint16, h uint64, i uint32, out []int64) {
	*(*[9]int64)(out) = [9]int64{
		int64(a), b, int64(c), int64(math.Float32bits(d)), int64(e), int64(f), int64(g), int64(h), int64(i),
	}
}

func places(g kernels.Group, out []uint32, nx, ny, nz int32) {
	for it := range g.Items() {
		x, y, z := it.Global3()
		if x >= int(nx) || y >= int(ny) || z >= int(nz) {
			continue
		}
		p := out[16*((z*int(ny)+y)*int(nx)+x):]
		put := func(x, y, z int) { p[0], p[1], p[2], p = uint32(x), uint32(y), uint32(z), p[3:] }
		put(x, y, z)
		put(it.Local3())
		put(g.ID3())
		put(g.Size3())
		put(g.Count3())
		p[0]++
	}
}

func loadOr(_ kernels.Group, in []uint32, otherwise uint32, out []uint32) {
	if out[0] = otherwise; in != nil {
		out[0] = in[0]
	}
}

func store(_ kernels.Group, out []uint32, index int64, value uint32) { out[index] = value }

func mixIn(g kernels.Group, data []uint32, value uint32, n int32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			data[i] = data[i]*31 + value
		}
	}
}

func churn(_ kernels.Group, state []uint32, rounds uint32) { state[0] = Churn(state[0], rounds) }

// Churn returns what the kernel churn makes of x.
func Churn(x, rounds uint32) uint32 {
	for range rounds {
		x ^= x << 13
		x ^= x >> 17
		x ^= x << 5
	}
	return x
}

func spin(_ kernels.Group, flag []uint32) {
	for atomic.LoadUint32(&flag[0]) == 0 {
		time.Sleep(100 * time.Microsecond)
	}
}
