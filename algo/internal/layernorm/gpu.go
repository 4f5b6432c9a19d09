package layernorm

import (
	"github.com/hoist-gpu/hoist/algo/internal/team"
	"github.com/hoist-gpu/hoist/kernels"
)

// layerNormPieces leaves a measure for each piece if that is its whole pass. To rewrite, it takes the first of each row.
//
//hoist:kernel separate types=float32,float64
func layerNormPieces[T float](g kernels.Group, dst, src []T, scale, shift kernels.ReadOnly[T], measures []measure[T], epsilon T, p team.Plan, pass team.Pass) {
	piece, held := kernels.PerItem[team.Piece](g), kernels.PerItem[team.Held[T]](g)
	m := kernels.PerItem[measure[T]](g)
	for it := range g.Items() {
		own := p.PieceOf(g, it)
		*piece.Of(it) = own
		*held.Of(it) = team.Load(own, team.In(own, src, p.SrcStride), 0)
		if pass == team.Rewrite {
			*m.Of(it) = measures[own.Row*p.Pieces]
		}
	}
	if pass != team.Rewrite {
		measureHeld(g, p.Team, m, held, piece)
	}
	for it := range g.Items() {
		if own := *piece.Of(it); pass != team.Measure {
			storeNormalized(team.In(own, dst, p.DstStride), team.In(own, scale, 0), team.In(own, shift, 0), held.Of(it), own, *m.Of(it), epsilon)
		} else if it.Local() == 0 {
			measures[g.ID()] = *m.Of(it)
		}
	}
}

func measureHeld[T float](g kernels.Group, t team.Team, m kernels.ItemVar[measure[T]], held kernels.ItemVar[team.Held[T]], piece kernels.ItemVar[team.Piece]) {
	pivot, sums := kernels.PerItem[T](g), kernels.PerItem[[2]T](g)
	for it := range g.Items() {
		for _, quad := range held.Of(it) {
			*pivot.Of(it) += quad[0] + quad[1] + (quad[2] + quad[3])
		}
	}
	team.Sum(g, t, pivot)
	for it := range g.Items() {
		*pivot.Of(it) /= T(piece.Of(it).Length)
		*sums.Of(it) = distances(held.Of(it), *piece.Of(it), *pivot.Of(it))
	}
	team.Reduce(g, t, sums, func(a, b [2]T) [2]T { return [2]T{a[0] + b[0], a[1] + b[1]} })
	for it := range g.Items() {
		*m.Of(it) = measured(*pivot.Of(it), sums.Of(it)[0], sums.Of(it)[1], T(piece.Of(it).Length))
	}
}

// distances returns the sum of the item's distances from the pivot, and that of their squares.
func distances[T float](held *team.Held[T], piece team.Piece, pivot T) (sums [2]T) {
	for q, quad := range held {
		for i, x := range quad {
			if d := x - pivot; piece.Has(q, i) {
				sums[0] += d
				sums[1] += d * d
			}
		}
	}
	return sums
}

func storeNormalized[T float](dst, scale, shift []T, held *team.Held[T], piece team.Piece, m measure[T], epsilon T) {
	factor := m.factor(epsilon)
	//hoist:unroll
	for q := range held {
		if piece.Uses(q) {
			times, quad := team.LoadQuad(piece, scale, q), team.LoadQuad(piece, shift, q)
			for i, x := range held[q] {
				quad[i] += (x - m.Pivot - m.Offset) * factor * times[i]
			}
			team.StoreQuad(piece, dst, q, quad)
		}
	}
}

// layerNormMerge has a team for each row, which replaces the measure of the first piece by that of the row.
//
//hoist:kernel separate types=float32,float64
func layerNormMerge[T float](g kernels.Group, measures []measure[T], p team.Plan, t team.Team) {
	pivot, offset, squares := kernels.PerItem[T](g), kernels.PerItem[T](g), kernels.PerItem[T](g)
	for it := range g.Items() {
		for i := t.Lane(it); i < p.Pieces && t.ID(it) < p.Rows; i += t.Size() {
			row := measures[t.ID(it)*p.Pieces:]
			*pivot.Of(it) = row[0].Pivot
			*offset.Of(it) += T(p.LengthOf(i)) * row[i].above(row[0].Pivot)
		}
	}
	team.Sum(g, t, offset)
	for it := range g.Items() {
		*offset.Of(it) /= T(p.Cols)
		for i := t.Lane(it); i < p.Pieces && t.ID(it) < p.Rows; i += t.Size() {
			m := measures[t.ID(it)*p.Pieces+i]
			d := m.above(*pivot.Of(it)) - *offset.Of(it)
			*squares.Of(it) += T(p.LengthOf(i)) * (m.Variance + d*d)
		}
	}
	team.Sum(g, t, squares)
	for it := range g.Items() {
		if t.Lane(it) == 0 && t.ID(it) < p.Rows {
			measures[t.ID(it)*p.Pieces] = measure[T]{*pivot.Of(it), *offset.Of(it), *squares.Of(it) / T(p.Cols)}
		}
	}
}
