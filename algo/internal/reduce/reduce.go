// Package reduce computes the sum, the minimum, the maximum or its position for each row of a matrix.
//
// Rows that are too few to occupy the device are cut into pieces. The pieces'
// results form a small matrix, which a second pass reduces in the same way.
package reduce

//go:generate go tool hoist gen

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/zero"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

const (
	// Tile is the number of elements that a GPU's group loads at a time.
	Tile = fold.Items * fold.Step
	// Uncut is the length of the longest row that a GPU never cuts, since a second launch would take longer.
	Uncut = 4 * Tile
	// groupsPerUnit is several times what a unit holds at once, so that the units finish together.
	groupsPerUnit = 32
)

// shape is a kernel's argument. Each row has Pieces results, for Piece elements each.
type shape struct {
	Rows, Cols, Stride int64
	Pieces, Piece      int64
}

// Rows enqueues reducing each row of src to an element of dst. Only a sum may have empty rows.
func Rows[T kernels.Number](c *call.Call, dst fold.Results[T], src call.Matrix[T]) {
	if !c.OK() || src.Rows == 0 {
		return
	}
	if src.Cols == 0 {
		zero.Out(c, dst.Values)
		return
	}
	piece := pieceLength(c, src.Rows, src.Cols)
	pieces := call.Ceil(src.Cols, piece)
	if pieces == 1 {
		pass(c, dst, src, src.Cols, memory.Buffer[int32]{})
		return
	}
	partial := fold.Values(dst.Kind, call.Temp[T](c, src.Rows*pieces))
	if dst.Kind.IsArg() {
		partial.Positions = call.Temp[int32](c, src.Rows*pieces)
	}
	pass(c, partial, src, piece, memory.Buffer[int32]{})
	pass(c, dst, call.Matrix[T]{Data: partial.Values, Rows: src.Rows, Cols: pieces, Stride: pieces}, pieces, partial.Positions)
}

func pieceLength(c *call.Call, rows, cols int) int {
	if c.CPU {
		return fold.Block
	}
	pieces := min(c.Units*groupsPerUnit/rows, math.MaxUint16)
	if pieces <= 1 || cols <= Uncut {
		return cols
	}
	return call.Ceil(call.Ceil(cols, pieces), Tile) * Tile
}

// pass enqueues reducing each piece. Unless origins is empty, it has the position to report for each element of src.
func pass[T kernels.Number](c *call.Call, dst fold.Results[T], src call.Matrix[T], piece int, origins memory.Buffer[int32]) {
	pieces := call.Ceil(src.Cols, piece)
	s := shape{Rows: int64(src.Rows), Cols: int64(src.Cols), Stride: int64(src.Stride), Pieces: int64(pieces), Piece: int64(piece)}
	if c.CPU {
		call.Run(c, "reducePieces", reducePieces[T], min(src.Rows*pieces, c.Parts(src.Rows*src.Cols)),
			fold.Optional(dst.Values), fold.Optional(dst.Positions), src.Data, fold.Optional(origins), s, dst.Kind)
		return
	}
	team := teamFor(piece)
	grid := kernels.Groups(call.Ceil(src.Rows, team.PerGroup()), pieces)
	if dst.Kind == fold.Sum {
		call.Launch(c, LoadKernels, "sumRows"+call.AddendName[T](), grid,
			call.AsAddends(c, dst.Values), call.AsAddends(c, src.Data), s, team)
		return
	}
	call.Launch(c, LoadKernels, "chooseInRows"+call.BitsName[T](), grid,
		fold.OptionalBits(c, dst.Values), fold.Optional(dst.Positions), call.AsBits(c, src.Data), fold.Optional(origins),
		s, team, fold.RankingOf[T](dst.Kind))
}

// teamFor returns the largest team in which each item has a whole step of n elements, or nearly.
func teamFor(n int) (team fold.Team) {
	if n > Tile/2 {
		return fold.Whole
	}
	for team < fold.SubGroup && 2*team.Size()*fold.Step <= n {
		team++
	}
	return team
}
