package softmax

import (
	"github.com/hoist-gpu/hoist/algo/internal/team"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
)

// softmaxPieces leaves a measure for each piece if that is its whole pass. To rewrite, it takes the first of each row.
//
//hoist:kernel separate types=float32,float64
func softmaxPieces[T float](g kernels.Group, dst, src []T, measures []measure[T], p team.Plan, pass team.Pass) {
	piece, held := kernels.PerItem[team.Piece](g), kernels.PerItem[team.Held[T]](g)
	top, total := kernels.PerItem[T](g), kernels.PerItem[T](g)
	for it := range g.Items() {
		own := p.PieceOf(g, it)
		*piece.Of(it) = own
		*held.Of(it) = team.Load(own, team.In(own, src, p.SrcStride), T(math32.Inf(-1)))
		*top.Of(it) = greatest(held.Of(it))
	}
	if pass == team.Rewrite {
		for it := range g.Items() {
			*top.Of(it) = measures[piece.Of(it).Row*p.Pieces].Top
		}
	} else {
		team.Reduce(g, p.Team, top, greater)
	}
	for it := range g.Items() {
		*total.Of(it) = exponentiate(held.Of(it), *piece.Of(it), *top.Of(it))
	}
	if pass == team.Rewrite {
		for it := range g.Items() {
			*total.Of(it) = measures[piece.Of(it).Row*p.Pieces].Total
		}
	} else {
		team.Sum(g, p.Team, total)
	}
	for it := range g.Items() {
		if pass != team.Measure {
			storeScaled(team.In(*piece.Of(it), dst, p.DstStride), held.Of(it), *piece.Of(it), 1 / *total.Of(it))
		} else if it.Local() == 0 {
			measures[g.ID()] = measure[T]{*top.Of(it), *total.Of(it)}
		}
	}
}

func greatest[T float](held *team.Held[T]) T {
	top := lowest[T]()
	for _, quad := range held {
		for _, x := range quad {
			top = greater(top, x)
		}
	}
	return top
}

// exponentiate replaces each x by e**(x-top), and returns their sum.
func exponentiate[T float](held *team.Held[T], piece team.Piece, top T) (total T) {
	//hoist:unroll
	for q := range held {
		if piece.Uses(q) {
			for i, x := range held[q] {
				held[q][i] = exp(x - top)
				total += held[q][i]
			}
		}
	}
	return total
}

func storeScaled[T float](dst []T, held *team.Held[T], piece team.Piece, factor T) {
	for q, quad := range held {
		if piece.Uses(q) {
			team.StoreQuad(piece, dst, q, [4]T{quad[0] * factor, quad[1] * factor, quad[2] * factor, quad[3] * factor})
		}
	}
}

// softmaxMerge has a team for each row, which replaces the measure of the first piece by that of the row.
//
//hoist:kernel separate types=float32,float64
func softmaxMerge[T float](g kernels.Group, measures []measure[T], p team.Plan, t team.Team) {
	top, total := kernels.PerItem[T](g), kernels.PerItem[T](g)
	for it := range g.Items() {
		*top.Of(it) = lowest[T]()
		for i := t.Lane(it); i < p.Pieces && t.ID(it) < p.Rows; i += t.Size() {
			*top.Of(it) = greater(*top.Of(it), measures[t.ID(it)*p.Pieces+i].Top)
		}
	}
	team.Reduce(g, t, top, greater)
	for it := range g.Items() {
		for i := t.Lane(it); i < p.Pieces && t.ID(it) < p.Rows; i += t.Size() {
			m := measures[t.ID(it)*p.Pieces+i]
			*total.Of(it) += m.Total * exp(m.Top-*top.Of(it))
		}
	}
	team.Sum(g, t, total)
	for it := range g.Items() {
		if t.Lane(it) == 0 && t.ID(it) < p.Rows {
			measures[t.ID(it)*p.Pieces] = measure[T]{*top.Of(it), *total.Of(it)}
		}
	}
}
