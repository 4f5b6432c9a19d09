package radix

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// column is the keys or the values of a sort on a GPU. Its buffers hold words, of 32 or 64 bits.
type column struct {
	// bits is the size of an element, and wordBits that of a word.
	bits, wordBits int
	word           string
	// The first pass reads first. Passes write spare and home in turn, and their number is even.
	first, spare, home any
	// narrow is the user's buffer, if its elements are smaller than words, and narrowName their kernels' name.
	narrow     any
	narrowName string
	// unchanged says that the user's buffer is only read.
	unchanged bool
}

// columnOf returns the column that is sorted in place in b.
func columnOf[T any](c *call.Call, b memory.Buffer[T]) *column {
	col := &column{bits: 8 * call.Size[T](), wordBits: max(32, 8*call.Size[T]()), word: call.BitsName[T]()}
	if col.bits < col.wordBits {
		col.narrow, col.narrowName = call.AsBits(c, b), col.word
		col.word = call.BitsName[uint32]()
		col.home = col.temp(c, b.Len())
	} else {
		col.home = call.AsBits(c, b)
	}
	col.first = col.home
	col.spare = col.temp(c, b.Len())
	return col
}

// copyOf returns a column that starts as b, and leaves that alone.
func copyOf[T any](c *call.Call, b memory.Buffer[T]) *column {
	col := columnOf(c, b)
	col.unchanged = true
	if col.narrow == nil {
		col.home = col.temp(c, b.Len())
	}
	return col
}

// positionsIn returns a column that starts as 0, 1, 2 and so on, and ends in b.
func positionsIn(c *call.Call, b memory.Buffer[int32]) *column {
	col := columnOf(c, b)
	col.first = nil
	return col
}

func (col *column) temp(c *call.Call, n int) any {
	if col.wordBits == 32 {
		return call.Temp[uint32](c, n)
	}
	return call.Temp[uint64](c, n)
}

// ends returns the buffers that a pass writes and reads.
func (col *column) ends(pass int) (dst, src any) {
	switch {
	case pass == 0:
		return col.spare, col.first
	case pass%2 == 0:
		return col.spare, col.home
	}
	return col.home, col.spare
}

func (col *column) widen(c *call.Call, n int) {
	if col != nil && col.narrow != nil {
		call.Launch(c, LoadKernels, "resize"+col.word+col.narrowName, kernels.Over(n), col.home, col.narrow)
	}
}

func (col *column) narrowAgain(c *call.Call, n int) {
	if col != nil && col.narrow != nil && !col.unchanged {
		call.Launch(c, LoadKernels, "resize"+col.narrowName+col.word, kernels.Over(n), col.narrow, col.home)
	}
}

// Tile returns the number of keys that a GPU's group sorts, if the words of a key and its value have so many bits.
func Tile(bits int) int { return rounds(bits) * items }

// sortOnGPU takes nil for values if there are none.
func sortOnGPU(c *call.Call, o order.Order, n int, keys, values *column) {
	passes, bits := max(2, keys.bits/digitBits), keys.wordBits
	if values != nil {
		bits += values.wordBits
	}
	tiles := call.Ceil(n, Tile(bits))

	// One buffer has the totals, and then a row for the tickets and one for each tile, pass by pass.
	totalRows, passRows := keys.wordBits/digitBits, 1+tiles
	state := call.Temp[uint32](c, (totalRows+passes*passRows)*digitValues)
	rows := func(from, n int) memory.Buffer[uint32] {
		return call.View(c, state, from*digitValues, (from+n)*digitValues)
	}
	call.Fill(c, state, 0)
	keys.widen(c, n)
	values.widen(c, n)
	counters := min(call.Ceil(n, 2*countShare*items), 8*c.Units)
	call.Launch(c, LoadKernels, "countDigits"+keys.word, kernels.Groups(counters), rows(0, totalRows), keys.first, o)
	for i := range passes {
		own := totalRows + i*passRows
		p := KernelsPass{Totals: rows(i, 1), Tickets: rows(own, 1), Announced: rows(own+1, tiles), Order: o, Shift: uint32(i * digitBits)}
		dst, src := keys.ends(i)
		if values == nil {
			call.Launch(c, LoadKernels, "moveKeys"+keys.word, kernels.Groups(tiles), dst, src, p)
			continue
		}
		dstValues, srcValues := values.ends(i)
		call.Launch(c, LoadKernels, "movePairs"+keys.word+values.word, kernels.Groups(tiles), dst, src, dstValues, srcValues, p)
	}
	keys.narrowAgain(c, n)
	values.narrowAgain(c, n)
}
