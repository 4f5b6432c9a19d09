package parameters

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
)

// The sizes of arrays that fill the group memory of some GPUs, and of one that fits none.
type (
	kib60  = [60 << 8]int32
	kib64  = [64 << 8]int32
	kib227 = [227 << 8]int32
	kib250 = [250 << 8]int32
)

// Mirror reverses as much of each group's part of x as its array holds.
//
//hoist:kernel group=128 unchecked types=kib60,kib64,kib227,kib250
func Mirror[Array kib60 | kib64 | kib227 | kib250](g kernels.Group, x []int32, shift int) {
	var tile Array
	n := len(tile)
	for it := range g.Items() {
		for i := it.Local(); i < n; i += 128 {
			tile[i+shift] = x[g.ID()*n+i]
		}
	}
	for it := range g.Items() {
		for i := it.Local(); i < n; i += 128 {
			x[g.ID()*n+i] = tile[n-1-i]
		}
	}
}

// Mixed has 60 KiB in arrays, of which two are passed and the rest are declared, beside
// local arguments of odd sizes. Each is filled before any is read, so that an overlap shows.
//
//hoist:kernel group=64
func Mixed(g kernels.Group, odd kernels.LocalSlice[uint8], wide kernels.LocalSlice[int64], out []int64, verbose bool) {
	var a [10245]uint8
	var b [1280]int64
	var c, d, e, f [1279]int64
	var count int32
	for it := range g.Items() {
		fill(it, odd, 1)
		fill(it, wide, 2)
		fill(it, a[:], 3)
		fill(it, b[:], 4)
		fill(it, c[:], 5)
		fill(it, d[:], 6)
		fill(it, e[:], 7)
		fill(it, f[:], 8)
		atomic.AddInt32(&count, 1)
	}
	if verbose {
		println("filled", count)
	}
	for it := range g.Items() {
		out[it.Global()] = int64(count) + total(it, odd) + total(it, wide) + total(it, a[:]) + total(it, b[:]) +
			total(it, c[:]) + total(it, d[:]) + total(it, e[:]) + total(it, f[:])
	}
}

func fill[T number](it kernels.Item, s []T, factor int) {
	for i := it.Local(); i < len(s); i += 64 {
		s[i] = T(i*factor + factor)
	}
}

// total reads what other items have written.
func total[T number](it kernels.Item, s []T) (sum int64) {
	for i := 63 - it.Local(); i < len(s); i += 64 {
		sum += int64(s[i])
	}
	return sum
}

// Collide has a race on a large variable, unless the places differ.
//
//hoist:kernel group=2
func Collide(g kernels.Group, places []int32) {
	var tile kib60
	for it := range g.Items() {
		tile[places[it.Local()]] = int32(it.Local())
	}
	places[0] = tile[0]
}
