package team

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// Plan is how two matrices of one shape are cut into pieces. It is an argument of kernels, and of the CPU's functions.
type Plan struct {
	Rows, Cols           int
	DstStride, SrcStride int
	// Pieces is their number in a row. All but the last have Length elements.
	Pieces, Length int
	Team           Team
	// Wide says that an item's quad is neighbours, and moves at once. That needs rows
	// that are whole, aligned quads. Otherwise neighbouring items hold neighbouring elements.
	Wide bool
}

// NewPlan returns the plan for matrices that are not empty.
func NewPlan[T any](c *call.Call, dst, src call.Matrix[T]) Plan {
	p := Plan{Rows: src.Rows, Cols: src.Cols, DstStride: dst.Stride, SrcStride: src.Stride, Pieces: 1, Length: src.Cols}
	longest := Longest
	if c.CPU {
		longest = LongestOnCPU
	}
	if p.Cols > longest {
		// Pieces of nearly one length keep all groups busy, and a multiple of 32 keeps them aligned.
		p.Length = 32 * call.Ceil(call.Ceil(p.Cols, call.Ceil(p.Cols, longest)), 32)
		p.Pieces = call.Ceil(p.Cols, p.Length)
	}
	// A short row gets more items than it needs, so that they store whole runs of memory together.
	p.Team = Of(max(call.Ceil(p.Length, 4*Quads), min(8, call.Ceil(p.Length, 4))))
	p.Wide = (p.Cols|p.DstStride|p.SrcStride)%4 == 0
	return p
}

// LongestOnCPU is [Longest] for the CPU, whose workers share the pieces.
const LongestOnCPU = 1 << 15

// Grid returns the grid that has a team for each piece.
func (p Plan) Grid() kernels.Grid { return p.Team.Grid(p.Rows * p.Pieces) }

// LengthOf returns the number of elements in a row's piece of the given index.
func (p Plan) LengthOf(piece int) int { return min(p.Length, p.Cols-piece*p.Length) }

// Held is an item's elements.
type Held[T any] [Quads][4]T

// Piece is the columns of a row that a team holds, as one of its items sees them.
type Piece struct {
	Row, Col int
	// Length is zero for a team beyond the last row.
	Length uint32
	// The item's element i of quad q is at first + q*quadStep + i*step.
	first, quadStep, step uint32
	wide                  bool
}

// PieceOf returns the piece of the item's team.
func (p Plan) PieceOf(g kernels.Group, it kernels.Item) Piece {
	size, lane := uint32(p.Team.Size()), uint32(p.Team.Lane(it))
	piece := Piece{Row: p.Team.ID(it), Length: uint32(p.Length), first: lane, quadStep: 4 * size, step: size, wide: p.Wide}
	if p.Wide {
		piece.first, piece.step = 4*lane, 1
	}
	if p.Pieces > 1 {
		// The team is the group, whose index has 32 bits.
		piece.Row = int(uint32(g.ID()) / uint32(p.Pieces))
		index := g.ID() - piece.Row*p.Pieces
		piece.Col, piece.Length = index*p.Length, uint32(p.LengthOf(index))
	}
	if piece.Row >= p.Rows {
		piece.Row, piece.Length = 0, 0
	}
	return piece
}

// Uses reports whether any item of the team has an element in quad q.
func (p Piece) Uses(q int) bool { return uint32(q)*p.quadStep < p.Length }

// Has reports whether the item has an element i in quad q.
func (p Piece) Has(q, i int) bool { return p.place(q, i) < p.Length }

func (p Piece) place(q, i int) uint32 { return p.first + uint32(q)*p.quadStep + uint32(i)*p.step }

// In returns the piece's elements of a matrix. With a stride of 0, it gives the piece's columns of a vector.
func In[T any](p Piece, data []T, stride int) []T { return data[p.Row*stride+p.Col:][:p.Length] }

// Load returns the item's elements of what [In] gave, with pad for those that it does not have.
func Load[T any](p Piece, src []T, pad T) (held Held[T]) {
	for q := range held {
		held[q] = [4]T{pad, pad, pad, pad}
	}
	if p.wide {
		for q := range held {
			loadWide(&held[q], src, p.place(q, 0))
		}
		return held
	}
	for q := range held {
		if p.Uses(q) {
			loadApart(&held[q], p, src, q)
		}
	}
	return held
}

// LoadQuad is [Load] for one quad, with zeros as the padding.
func LoadQuad[T any](p Piece, src []T, q int) (quad [4]T) {
	if p.wide {
		loadWide(&quad, src, p.place(q, 0))
	} else {
		loadApart(&quad, p, src, q)
	}
	return quad
}

func loadWide[T any](quad *[4]T, src []T, at uint32) {
	if int(at)+4 <= len(src) {
		*quad = [4]T(src[at:])
	}
}

func loadApart[T any](quad *[4]T, p Piece, src []T, q int) {
	for i := range quad {
		if at := int(p.place(q, i)); at < len(src) {
			quad[i] = src[at]
		}
	}
}

// StoreQuad writes the elements that the item has of one quad to what [In] gave.
func StoreQuad[T any](p Piece, dst []T, q int, quad [4]T) {
	if p.wide {
		if at := int(p.place(q, 0)); at+4 <= len(dst) {
			*(*[4]T)(dst[at:]) = quad
		}
		return
	}
	for i, v := range quad {
		if at := int(p.place(q, i)); at < len(dst) {
			dst[at] = v
		}
	}
}

// Cut returns a piece of a row of a matrix, for the CPU.
func Cut[T any](p *Plan, data []T, stride, row, piece int) []T {
	return data[row*stride+piece*p.Length:][:p.LengthOf(piece)]
}
