package fold

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
)

// Op is a reduction on a GPU, of elements of type T to a partial result of type P.
type Op[T, P any] interface {
	// Empty returns the result of no elements.
	Empty() P
	// Of returns the result of one element.
	Of(v T, position uint32) P
	// Combine may be given its operands in either order.
	Combine(a, b P) P
}

// Adder is the [Op] of sums.
type Adder[T call.Addend] struct{}

func (Adder[T]) Empty() T           { return 0 }
func (Adder[T]) Of(v T, _ uint32) T { return v }
func (Adder[T]) Combine(a, b T) T   { return a + b }

// Ranking is the order of the built-in min for one type, or that of max. It is a kernel's argument.
// Unlike in an order.Order, -0 is less than +0, and a NaN comes first both ways.
type Ranking order.Order

// RankingOf returns the order in which what k looks for comes first.
func RankingOf[T kernels.Number](k Kind) Ranking {
	if k == Max || k == ArgMax {
		return Ranking(order.Of[T]().Reversed())
	}
	return Ranking(order.Of[T]())
}

// Best is the least key of some elements, and its first position.
type Best[U call.Bits] struct {
	Key U
	// Position is all ones, which is -1 as an int32, if there are no elements.
	Position uint32
}

// Chooser is the [Op] of minima, maxima and their positions. It takes the bits of numbers.
type Chooser[U call.Bits] struct {
	// A key is the bits with those of flip inverted, and if the top one is set, those of negative too.
	flip, negative U
	// A number whose bits below the sign exceed infinity is a NaN, and has the key zero.
	infinity U
	worst    U
}

// NewChooser returns the Chooser of what comes first in r.
func NewChooser[U call.Bits](r Ranking) Chooser[U] {
	c := Chooser[U]{flip: U(r.Sign ^ r.Flip), infinity: ^U(0), worst: ^U(0)}
	if order.IsFloat[U](order.Order(r)) {
		c.negative = ^U(0) >> 1
		c.infinity = U(r.Infinity)
		c.worst = U(r.Infinity | r.Sign)
	}
	return c
}

func (c Chooser[U]) Empty() Best[U] { return Best[U]{c.worst, ^uint32(0)} }

func (c Chooser[U]) Of(bits U, position uint32) Best[U] {
	key := c.mirror(bits) ^ c.flip
	if bits&(^U(0)>>1) > c.infinity {
		key = 0
	}
	return Best[U]{key, position}
}

func (Chooser[U]) Combine(a, b Best[U]) Best[U] {
	if call.BitsOf[U]() <= 32 {
		// One wide comparison needs no branch.
		least := min(uint64(a.Key)<<32|uint64(a.Position), uint64(b.Key)<<32|uint64(b.Position))
		return Best[U]{U(least >> 32), uint32(least)}
	}
	if b.Key < a.Key || b.Key == a.Key && b.Position < a.Position {
		return b
	}
	return a
}

// Bits returns the number that has b's key.
func (c Chooser[U]) Bits(b Best[U]) U { return c.mirror(b.Key ^ c.flip) }

// mirror reverses the order of negative floats, and is its own inverse.
func (c Chooser[U]) mirror(bits U) U { return bits ^ c.negative&-(bits>>(call.BitsOf[U]()-1)) }
