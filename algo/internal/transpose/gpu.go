package transpose

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

const (
	items    = 256
	tileBits = 12
	tile     = 1 << tileBits
	quads    = tile / items / 4
	// Side is that of a square tile.
	Side = 1 << (tileBits / 2)
	// narrowest is the logarithm of a tile's least side. The other is then as long as the group.
	narrowest = 4
)

// window is a tile as one of the matrices has it: rows of 1<<width neighbours, from row and col on.
type window struct {
	row, col     int
	cols, stride int
	width        uint32
}

// copyTiles moves tiles that are 1<<width elements wide, of which a row of the source has across.
//
//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64
func copyTiles[U call.Bits](g kernels.Group, dst, src []U, s shape, across, width uint32) {
	down := uint32(g.ID()) / across
	width &= 15
	height := (tileBits - width) & 15
	from := window{int(down) << height, int(uint32(g.ID())-down*across) << width, s.Cols, s.SrcStride, width}
	to := window{from.row, from.col, s.Cols, s.DstStride, width}
	// Each row is padded by an element, which spreads a column over the banks.
	var padded [tile + items]U
	pitch := uint32(1)<<width + 1
	rowStep, colStep := pitch, uint32(1)
	if s.Flip {
		to = window{from.col, from.row, s.Rows, s.DstStride, height}
		rowStep, colStep = colStep, rowStep
	}
	for it := range g.Items() {
		at, quadStep, step := from.places(it, pitch, 1)
		for q, quad := range load(src, from, it) {
			for i, v := range quad {
				padded[min(at+uint32(q)*quadStep+uint32(i)*step, uint32(len(padded)-1))] = v
			}
		}
	}
	for it := range g.Items() {
		at, quadStep, step := to.places(it, rowStep, colStep)
		var own [quads][4]U
		for q := range own {
			for i := range own[q] {
				own[q][i] = padded[min(at+uint32(q)*quadStep+uint32(i)*step, uint32(len(padded)-1))]
			}
		}
		store(dst, to, it, &own)
	}
}

// wide reports whether the rows are whole quads, so that an item's four elements
// can be neighbours and move at once. Otherwise they are in one column.
func (w window) wide() bool { return (w.cols|w.stride)&3 == 0 }

// first returns the place in the tile of the item's first element.
func (w window) first(it kernels.Item) (row, col uint32) {
	rank := uint32(it.Local())
	if w.wide() {
		rank *= 4
	}
	return rank >> w.width, rank & (1<<w.width - 1)
}

// places returns where the item's first element is in a copy of the tile, and the steps to its next quad and within one.
func (w window) places(it kernels.Item, rowStep, colStep uint32) (at, quadStep, step uint32) {
	row, col := w.first(it)
	step = items >> w.width * rowStep
	if w.wide() {
		return row*rowStep + col*colStep, 4 * step, colStep
	}
	return row*rowStep + col*colStep, 4 * step, step
}

// walk returns the index in the matrix of the item's first element, and the step to its next that is in the same
// column. An element that is outside the matrix has an index beyond the data, since that ends with the last row.
func (w window) walk(it kernels.Item) (at, step uint) {
	row, col := w.first(it)
	if w.col+int(col) >= w.cols {
		return ^uint(0), 0
	}
	step = uint(items >> w.width * w.stride)
	if w.wide() {
		step *= 4
	}
	return uint((w.row+int(row))*w.stride + w.col + int(col)), step
}

func load[U call.Bits](src []U, w window, it kernels.Item) (own [quads][4]U) {
	at, step := w.walk(it)
	if w.wide() {
		for q := range own {
			if at < uint(len(src)) {
				own[q] = [4]U(src[at:])
			}
			at += step
		}
		return own
	}
	for k := range 4 * quads {
		if at < uint(len(src)) {
			own[k/4][k%4] = src[at]
		}
		at += step
	}
	return own
}

func store[U call.Bits](dst []U, w window, it kernels.Item, own *[quads][4]U) {
	at, step := w.walk(it)
	if w.wide() {
		for _, quad := range own {
			if at < uint(len(dst)) {
				*(*[4]U)(dst[at:]) = quad
			}
			at += step
		}
		return
	}
	for k := range 4 * quads {
		if at < uint(len(dst)) {
			dst[at] = own[k/4][k%4]
		}
		at += step
	}
}
