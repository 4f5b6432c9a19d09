// Package chain lets the groups of one launch learn the sum of all tiles before
// their own, so that a scan reads its input once. It is a form of Merrill and
// Garland's decoupled look-back in which the order of additions is fixed.
//
// Tiles are numbered by ticket, and form spans. A span has a slot for the sum of
// all earlier spans, and one for the total of each of its tiles. A group's items
// wait for one slot each, and add them up. The last tile of a span fills the first
// slot of the next. Each slot is written once, with a mark beside its value, so
// no fence is needed.
package chain

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

const (
	// Items is the size of a group, and the number of a span's slots.
	Items = 256
	// SpanTiles is the number of tiles in a span.
	SpanTiles = Items - 1
	// ready marks a word that holds 32 bits of a slot.
	ready = 1 << 32
)

// State enqueues making the state for a launch of that many tiles, whose totals have
// the given bytes. It returns the kernel's argument, which is nil for a lone tile.
func State(c *call.Call, tiles, bytes int) any {
	if tiles <= 1 {
		return nil
	}
	// The first word counts tickets.
	state := call.Temp[uint64](c, 1+(tiles/SpanTiles+1)*Items*call.Ceil(bytes, 4))
	call.Fill(c, state, 0)
	return state
}

// Ticket returns the number of the group's tile. The groups of all lower numbers have started.
func Ticket(g kernels.Group, state []uint64) int {
	if g.Count() == 1 {
		return 0
	}
	return int(uint32(kernels.AtomicAdd(&state[0], 1)))
}

// Before announces a tile's total, and returns the sum of the totals of all earlier tiles.
func Before[T call.Addend](g kernels.Group, state []uint64, tile int, total T) T {
	g.RequireSize(Items)
	if g.Count() == 1 {
		return 0
	}
	span, place := int(uint32(tile)/SpanTiles), int(uint32(tile)%SpanTiles)
	seen := kernels.PerItem[T](g)
	for it := range g.Items() {
		if it.Local() == 0 {
			publish(state, span*Items+1+place, total)
		}
	}
	for it := range g.Items() {
		if slot := span*Items + it.Local(); slot > 0 && it.Local() <= place {
			*seen.Of(it) = await[T](g, state, slot)
		}
	}
	before := kernels.Sum(g, seen)
	for it := range g.Items() {
		if it.Local() == 0 && place == SpanTiles-1 {
			publish(state, (span+1)*Items, before+total)
		}
	}
	return before
}

func publish[T call.Addend](state []uint64, slot int, v T) {
	bits, words := toBits(v), wordsOf[T]()
	for i := range words {
		kernels.AtomicAdd(&state[1+slot*words+i], ready|uint64(uint32(bits>>(32*i))))
	}
}

func await[T call.Addend](g kernels.Group, state []uint64, slot int) T {
	var bits uint64
	words := wordsOf[T]()
	for i := range words {
		bits |= uint64(uint32(kernels.WaitWhile(g, &state[1+slot*words+i], 0))) << (32 * i)
	}
	return fromBits[T](bits)
}

func wordsOf[T call.Addend]() int {
	switch any(T(0)).(type) {
	case uint64, float64:
		return 2
	}
	return 1
}

func toBits[T call.Addend](v T) uint64 {
	switch v := any(v).(type) {
	case float32:
		return uint64(math.Float32bits(v))
	case float64:
		return math.Float64bits(v)
	}
	return uint64(v)
}

func fromBits[T call.Addend](bits uint64) T {
	switch any(T(0)).(type) {
	case float32:
		return T(math.Float32frombits(uint32(bits)))
	case float64:
		return T(math.Float64frombits(bits))
	}
	return T(bits)
}
