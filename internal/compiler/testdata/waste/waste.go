// Package waste has kernels with what should be left of each, after "left:". Any other count is zero.
// The branches are those to a failure.
package waste

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/kernels"
)

// left:
//
//hoist:kernel
func RangeIndices(g kernels.Group, x []int) {
	for it := range g.Items() {
		sum := 0
		for i := range x {
			sum += x[i]
		}
		if i := it.Global(); i < len(x) {
			x[i] = sum
		}
	}
}

// left: barriers=1 wide=1
//
//hoist:kernel
func Quarters(g kernels.Group, x []float32) {
	for i := range g.Indices(len(x) / 4) {
		v := [4]float32(x[4*i:])
		x[4*i] = v[0] + v[1] + v[2] + v[3]
	}
	for i := range g.Indices(min(len(x), 100)) {
		x[i]++
	}
}

// left: branches=1
//
//hoist:kernel
func OffByOne(g kernels.Group, x []int) {
	for i := range g.Indices(len(x)) {
		x[i+1] = i
	}
}

// left: branches=1
//
//hoist:kernel
func Tile(g kernels.Group, y, x []float32, at int) {
	for it := range g.Items() {
		for k := range 16 {
			y[16*it.Global()+k] = x[at+k]
		}
	}
}

// left: branches=1
//
//hoist:kernel group=64
func UniformRead(g kernels.Group, x, scale []float32) {
	var shared [64]float32
	s := scale[0]
	for it := range g.Items() {
		shared[it.Local()] = s
	}
	for it := range g.Items() {
		if i := it.Global(); i < len(x) && shared[it.Local()] > 2 {
			_ = x[i]
		}
	}
}

// left: barriers=1 bytes=256
//
//hoist:kernel group=64
func Overwritten(g kernels.Group, x []int32) {
	var tile [64]int32
	for it := range g.Items() {
		tile[it.Local()] = int32(it.Local())
	}
	for it := range g.Items() {
		if i := it.Global(); i < len(x) {
			x[i] = tile[63-it.Local()]
		}
	}
}

// left: barriers=1 bytes=256 zeros=1
//
//hoist:kernel group=64
func HalfOverwritten(g kernels.Group, x []int32) {
	var tile [64]int32
	for it := range g.Items() {
		if it.Local() < 32 {
			tile[it.Local()] = 1
		}
	}
	for it := range g.Items() {
		if i := it.Global(); i < len(x) {
			x[i] = tile[63-it.Local()]
		}
	}
}

// left:
//
//hoist:kernel group=8x8
func OwnElements(g kernels.Group, x []float32, rounds int) {
	var sums [8][8]float32
	for range rounds {
		for it := range g.Items() {
			i, j, _ := it.Local3()
			sums[j][i] += 0.1
		}
	}
	for it := range g.Items() {
		if i, j, _ := it.Local3(); it.Rank() < len(x) {
			x[it.Rank()] = sums[j][i]
		}
	}
}

// left:
//
//hoist:kernel group=32
func ManyRegisters(g kernels.Group, x []uint64, rounds int) {
	v := kernels.PerItem[[16][8]uint64](g)
	for round := range rounds {
		for it := range g.Items() {
			for i := range 16 {
				for j := range 8 {
					v.Of(it)[i][j] += uint64(round * i * j)
				}
			}
		}
	}
	for i, it := range g.Indices(len(x)) {
		x[i], _ = bits.Add64(v.Of(it)[3][4], v.Of(it)[15][7], 0)
	}
}

// left: barriers=1 bytes=32
//
//hoist:kernel group=256
func RowSums(g kernels.Group, sums, x []float32) {
	part := kernels.PerItem[float32](g)
	for it := range g.Items() {
		for i := it.Local(); i < len(x); i += g.Size() {
			*part.Of(it) += x[i]
		}
	}
	if total := kernels.Sum(g, part); g.ID() < len(sums) {
		sums[g.ID()] = total
	}
}
