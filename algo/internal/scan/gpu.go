package scan

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/chain"
	"github.com/hoist-gpu/hoist/kernels"
)

const (
	// A tile is some rows, of which each item has four neighbouring elements.
	rows      = 8
	rowLength = 4 * chain.Items
	// Tile is the number of elements that a GPU's group scans.
	Tile = rows * rowLength
)

// With 64 registers, four groups share a compute unit, and enough of them load while others wait.
//
//hoist:kernel separate registers=64 types=uint8,uint16,uint32,float32
func scanNarrow[T call.Addend](g kernels.Group, dst, src []T, state []uint64, inclusive bool) {
	scanTile(g, dst, src, state, inclusive)
}

//hoist:kernel separate registers=128 types=uint64,float64
func scanWide[T call.Addend](g kernels.Group, dst, src []T, state []uint64, inclusive bool) {
	scanTile(g, dst, src, state, inclusive)
}

func scanTile[T call.Addend](g kernels.Group, dst, src []T, state []uint64, inclusive bool) {
	tile := chain.Ticket(g, state)
	own, sums := kernels.PerItem[[rows][4]T](g), kernels.PerItem[[rows]T](g)
	for it := range g.Items() {
		load(own.Of(it), src[tile*Tile:], 4*it.Local())
		for row, q := range own.Of(it) {
			sums.Of(it)[row] = q[0] + q[1] + q[2] + q[3]
		}
	}
	rowTotals := kernels.ExclusiveScanFunc(g, sums, [rows]T{}, addRows)
	var total T
	for it := range g.Items() {
		var above T
		for row := range rows {
			sums.Of(it)[row] += above
			above += rowTotals[row]
		}
	}
	for _, sum := range rowTotals {
		total += sum
	}
	before := chain.Before(g, state, tile, total)
	for it := range g.Items() {
		for row := range rows {
			own.Of(it)[row] = running(own.Of(it)[row], before+sums.Of(it)[row], inclusive)
		}
		store(dst[tile*Tile:], 4*it.Local(), own.Of(it))
	}
}

func addRows[T call.Addend](a, b [rows]T) [rows]T {
	for row := range rows {
		a[row] += b[row]
	}
	return a
}

func running[T call.Addend](q [4]T, sum T, inclusive bool) (sums [4]T) {
	for i, v := range q {
		sums[i] = sum
		sum += v
		if inclusive {
			sums[i] = sum
		}
	}
	return sums
}

// load reads an item's elements of the tile that src starts with. It leaves those beyond the end alone.
func load[T any](own *[rows][4]T, src []T, at int) {
	if len(src) >= Tile {
		for row := range rows {
			own[row] = [4]T(src[at+row*rowLength:])
		}
		return
	}
	for i := range rows * 4 {
		if from := at + i/4*rowLength + i%4; from < len(src) {
			own[i/4][i%4] = src[from]
		}
	}
}

func store[T any](dst []T, at int, own *[rows][4]T) {
	if len(dst) >= Tile {
		for row := range rows {
			*(*[4]T)(dst[at+row*rowLength:]) = own[row]
		}
		return
	}
	for i := range rows * 4 {
		if to := at + i/4*rowLength + i%4; to < len(dst) {
			dst[to] = own[i/4][i%4]
		}
	}
}
