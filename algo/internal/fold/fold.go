// Package fold has what the reductions of rows and of segments share: the ways to
// combine numbers, and the loops that apply them to a stretch of a buffer.
package fold

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// Kind says what a reduction computes.
type Kind uint8

// ArgMin and ArgMax give the first position of what Min and Max give.
const (
	Sum Kind = iota
	Min
	Max
	ArgMin
	ArgMax
)

// IsArg reports whether the results are positions.
func (k Kind) IsArg() bool { return k >= ArgMin }

// Results is where a reduction writes. A buffer that is not wanted is empty.
type Results[T kernels.Number] struct {
	Kind      Kind
	Values    memory.Buffer[T]
	Positions memory.Buffer[int32]
}

// Values returns the results of a Sum, Min or Max.
func Values[T kernels.Number](k Kind, dst memory.Buffer[T]) Results[T] {
	return Results[T]{Kind: k, Values: dst}
}

// Positions returns the results of an ArgMin or ArgMax.
func Positions[T kernels.Number](k Kind, dst memory.Buffer[int32]) Results[T] {
	return Results[T]{Kind: k, Positions: dst}
}

// Len returns the number of results.
func (r Results[T]) Len() int { return max(r.Values.Len(), r.Positions.Len()) }

// Optional returns b as a kernel's argument, which is nil if b is empty or the zero Buffer.
func Optional[T any](b memory.Buffer[T]) any {
	if b.Len() == 0 {
		return nil
	}
	return b
}

// OptionalBits is [Optional] for a kernel that takes the bits of a T.
func OptionalBits[T any](c *call.Call, b memory.Buffer[T]) any {
	if b.Len() == 0 {
		return nil
	}
	return call.AsBits(c, b)
}
