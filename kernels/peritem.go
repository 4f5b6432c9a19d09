package kernels

import "github.com/hoist-gpu/hoist/internal/workgroup"

// ItemVar is a variable of which each item of a group has its own copy, and
// which outlives item loops. Make one with [PerItem]. Copies of an ItemVar refer
// to the same values, and must not be kept after the kernel returns.
type ItemVar[T any] workgroup.Var[T]

// PerItem returns a new variable, which is zero for every item. Call it outside item loops.
//
// On a GPU it is in registers, if it has at most 256 numbers and every index
// into it is a constant once loops are unrolled. On the CPU, each group reuses
// the memory of the one before.
func PerItem[T any](g Group) ItemVar[T] { return ItemVar[T](workgroup.NewVar[T](g.at())) }

// Of returns the item's own value. The pointer is valid until the end of the item's turn.
func (v ItemVar[T]) Of(it Item) *T { return workgroup.Var[T](v).At(it.x, it.y, it.z) }

func (v ItemVar[T]) all() []T { return workgroup.Var[T](v).All() }
