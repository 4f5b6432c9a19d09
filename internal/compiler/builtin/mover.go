// Package builtin is the source of the kernels that the library launches by
// itself. The library embeds the images that are emitted from here, and links
// nothing of this package. The bindings are for its tests.
package builtin

import (
	"github.com/hoist-gpu/hoist/internal/compiler/raw"
	"github.com/hoist-gpu/hoist/kernels"
)

//go:generate go tool hoist gen --type Mover --emit ../../../queue/internal/stream

// Move is one copy, of less than 2 GiB. The stream's describeMoves writes these.
type Move struct{ Dst, Src, Size uint64 }

const wordSize = 4

// MoveMany makes many small copies in one launch, with a group for each. A copy
// goes in the widest pieces that both of its addresses are aligned for, and
// what is left goes in bytes.
//
//hoist:kernel unchecked
func MoveMany(g kernels.Group, moves []Move) {
	for it := range g.Items() {
		// Outside the loop, one item would read this for all, and they would wait at barriers.
		m := moves[g.ID()]
		size, first, stride := uint32(m.Size), uint32(it.Local()), uint32(g.Size())
		var done uint32
		switch either := m.Dst | m.Src; {
		case either%raw.WideSize == 0:
			done = size - size%raw.WideSize
			for at := first * raw.WideSize; at < done; at += stride * raw.WideSize {
				raw.CopyWide(m.Dst+uint64(at), m.Src+uint64(at))
			}
		case either%wordSize == 0:
			done = size - size%wordSize
			for at := first * wordSize; at < done; at += stride * wordSize {
				*raw.At[uint32](m.Dst + uint64(at)) = *raw.At[uint32](m.Src + uint64(at))
			}
		}
		for at := done + first; at < size; at += stride {
			*raw.At[byte](m.Dst + uint64(at)) = *raw.At[byte](m.Src + uint64(at))
		}
	}
}
