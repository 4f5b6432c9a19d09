package reduce

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/kernels"
)

//hoist:kernel separate types=uint8,uint16,uint32,uint64,float32,float64
func sumRows[T call.Addend](g kernels.Group, dst []T, src kernels.ReadOnly[T], s shape, team fold.Team) {
	reduceRows(g, fold.Adder[T]{}, src, s, team, func(row, piece int, sum T) {
		dst[row*int(s.Pieces)+piece] = sum
	})
}

//hoist:kernel separate types=uint8,uint16,uint32,uint64
func chooseInRows[U call.Bits](g kernels.Group, values []U, positions []int32, src kernels.ReadOnly[U], origins kernels.ReadOnly[int32],
	s shape, team fold.Team, ranking fold.Ranking) {
	op := fold.NewChooser[U](ranking)
	reduceRows(g, op, src, s, team, func(row, piece int, best fold.Best[U]) {
		at := row*int(s.Pieces) + piece
		if len(values) > 0 {
			values[at] = op.Bits(best)
		}
		if len(origins) > 0 {
			positions[at] = origins[row*int(s.Stride)+int(best.Position)]
		} else if len(positions) > 0 {
			positions[at] = int32(best.Position)
		}
	})
}

// reduceRows gives each team one piece. The grid's first axis picks rows, and its second the piece.
func reduceRows[T, P any, O fold.Op[T, P]](g kernels.Group, op O, src []T, s shape, team fold.Team, store func(row, piece int, result P)) {
	x, piece, _ := g.ID3()
	firstRow := x * team.PerGroup()
	from := piece * int(s.Piece)
	to := min(from+int(s.Piece), int(s.Cols))
	parts := kernels.PerItem[P](g)
	for it := range g.Items() {
		if own, lane := team.Of(it); firstRow+own < int(s.Rows) {
			origin := (firstRow + own) * int(s.Stride)
			*parts.Of(it) = fold.Stretch(op, src, origin+from, origin+to, origin, lane, team)
		}
	}
	fold.Join(g, op, parts, team)
	for it := range g.Items() {
		if own, lane := team.Of(it); lane == 0 && firstRow+own < int(s.Rows) {
			store(firstRow+own, piece, *parts.Of(it))
		}
	}
}
