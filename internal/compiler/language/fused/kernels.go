// Package fused has kernels whose tests compare a launch of a fused entry with
// the plain launches that it stands for. They run on the driver in HOIST_DEVICE,
// or else on the fake driver.
package fused

//go:generate go tool hoist gen

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
)

// Saxpy has a product that a driver may fuse into the sum.
//
//hoist:kernel
func Saxpy(g kernels.Group, a float32, x, y []float32) {
	for it := range g.Items() {
		if i := it.Global(); i < len(y) {
			y[i] += a * x[i]
		}
	}
}

// Place is what an item knows of its launch.
type Place struct{ ID, Count, Size, Global [3]int32 }

// Locate has no checks, so a group that its row lacks would write past out.
//
//hoist:kernel unchecked
func Locate(g kernels.Group, out []Place) {
	x, y, z := g.ID3()
	nx, ny, _ := g.Count3()
	for it := range g.Items() {
		out[((z*ny+y)*nx+x)*g.Len()+it.Rank()] = Place{narrow(g.ID3()), narrow(g.Count3()), narrow(g.Size3()), narrow(it.Global3())}
	}
}

func narrow(x, y, z int) [3]int32 { return [3]int32{int32(x), int32(y), int32(z)} }

// Fail has an index out of range in one item of the group at bad, if there is one.
//
//hoist:kernel
func Fail(g kernels.Group, bad [3]int32, index int, out []int32) {
	for it := range g.Items() {
		if narrow(g.ID3()) == bad && it.Rank() == 3 {
			out[index]++
		}
	}
	for range g.Items() {
		atomic.AddInt32(&out[0], 1)
	}
}

var weights = [...]int32{3, 1, 4, 1, 5, 9, 2, 6}

// Share passes values among the items in every way, and reads a table.
//
//hoist:kernel group=64
func Share(g kernels.Group, odd kernels.LocalSlice[uint8], x []int32, wide kernels.LocalSlice[int64], out []int64) {
	var tile [64]int32
	own := kernels.PerItem[int32](g)
	for it := range g.Items() {
		i := it.Local()
		tile[i] = x[it.Global()] * weights[i%8]
		odd[i] = uint8(i + len(odd))
		wide[i] = int64(i+len(wide)) << 32
		*own.Of(it) = x[it.Global()]
	}
	sum := kernels.ExclusiveScan(g, own)
	for it := range g.Items() {
		i := 63 - it.Local()
		out[it.Global()] = int64(tile[i]+sum+*own.Of(it)) + int64(odd[i]) + wide[i]
	}
}

// Large has more group memory than an image can declare, so its launch provides some.
//
//hoist:kernel group=32
func Large(g kernels.Group, extra kernels.LocalSlice[int32], step int, out []int32) {
	var tile [50 << 8]int32
	for it := range g.Items() {
		tile[it.Local()*step] = int32(it.Global() + step)
		extra[it.Local()] = int32(-it.Local() << 8)
	}
	for it := range g.Items() {
		i := 31 - it.Local()
		out[it.Global()] = tile[i*step] + extra[i]
	}
}

// Small is passed in one word, which it does not fill.
type Small struct {
	A uint8
	B int16
	C bool
}

// Work is passed in parts.
type Work struct {
	Step int8
	In   kernels.ReadOnly[int64]
	Out  []int64
}

// Mix takes values of many sizes, and a slice that may be nil.
//
//hoist:kernel
func Mix(g kernels.Group, small Small, w Work, three [3]int32, maybe []int64, last uint32) {
	for it := range g.Items() {
		v := w.In[it.Global()]*int64(w.Step) + int64(small.A) + int64(small.B) + int64(three[it.Local()%3]) + int64(last)
		if small.C {
			v = -v
		}
		if maybe != nil {
			v += 1000 + int64(len(maybe))
		}
		w.Out[it.Global()] = v
	}
}

// Divide takes floats of both widths. On Intel's GPUs, its rounding depends on the options of its build.
//
//hoist:kernel
func Divide(g kernels.Group, a float64, b float32, x []float64, y []float32) {
	for it := range g.Items() {
		x[it.Global()] = a/x[it.Global()] + a*a
		y[it.Global()] /= b
	}
}

// Peek only loads from its flag, though atomically.
//
//hoist:kernel
func Peek(g kernels.Group, flag, in, out []int32) {
	for it := range g.Items() {
		out[it.Global()] = in[it.Global()] + atomic.LoadInt32(&flag[0])
	}
}

// Total is shared by all launches of Count.
//
//hoist:global
var Total int32

// Count has no fused entry, since it uses a global.
//
//hoist:kernel
func Count(kernels.Group) { atomic.AddInt32(&Total, 1) }

// Say has none either, since it prints.
//
//hoist:kernel
func Say(_ kernels.Group, n int32) { println(n) }
