package layernorm

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/team"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// rowsOnCPU cuts long rows whatever the number of workers, so that the results do not depend on it.
func rowsOnCPU[T float](c *call.Call, dst, src, scale, shift memory.Buffer[T], epsilon T, p team.Plan) {
	parts := min(p.Rows*p.Pieces, c.Parts(p.Rows*p.Cols))
	if p.Pieces == 1 {
		call.Run(c, "layerNormRows", wholeRows[T], parts, dst, src, scale, shift, epsilon, p)
		return
	}
	measures := call.Temp[measure[float64]](c, p.Rows*p.Pieces)
	call.Run(c, "layerNormMeasure", measurePieces[T], parts, measures, src, p)
	call.Run(c, "layerNormRewrite", rewritePieces[T], parts, dst, src, scale, shift, measures, epsilon, p)
}

func wholeRows[T float](g kernels.Group, dst, src, scale, shift []T, epsilon T, p team.Plan) {
	from, to := call.Share(g, p.Rows)
	for row := from; row < to; row++ {
		in := src[row*p.SrcStride:][:p.Cols]
		normalize(dst[row*p.DstStride:], in, scale, shift, measureOf(in), epsilon)
	}
}

func measurePieces[T float](g kernels.Group, measures []measure[float64], src []T, p team.Plan) {
	from, to := call.Share(g, len(measures))
	for i := from; i < to; i++ {
		measures[i] = measureOf(team.Cut(&p, src, p.SrcStride, i/p.Pieces, i%p.Pieces))
	}
}

func rewritePieces[T float](g kernels.Group, dst, src, scale, shift []T, measures []measure[float64], epsilon T, p team.Plan) {
	from, to := call.Share(g, len(measures))
	var whole measure[float64]
	for i := from; i < to; i++ {
		row, piece := i/p.Pieces, i%p.Pieces
		if i == from || piece == 0 {
			whole = merged(measures[row*p.Pieces:][:p.Pieces], &p)
		}
		col := piece * p.Length
		normalize(dst[row*p.DstStride+col:], team.Cut(&p, src, p.SrcStride, row, piece), scale[col:], shift[col:], whole, epsilon)
	}
}

func merged(pieces []measure[float64], p *team.Plan) measure[float64] {
	whole := measure[float64]{Pivot: pieces[0].Pivot}
	for i, m := range pieces {
		whole.Offset += float64(p.LengthOf(i)) * m.above(whole.Pivot)
	}
	whole.Offset /= float64(p.Cols)
	for i, m := range pieces {
		d := m.above(whole.Pivot) - whole.Offset
		whole.Variance += float64(p.LengthOf(i)) * (m.Variance + d*d)
	}
	whole.Variance /= float64(p.Cols)
	return whole
}

// measureOf returns a measure whose pivot is a T.
func measureOf[T float](src []T) measure[float64] {
	var total T
	for _, x := range src {
		total += x
	}
	n := float64(len(src))
	pivot := total * T(1/n)
	var sum, squares float64
	for _, x := range src {
		d := float64(x - pivot)
		sum += d
		squares += d * d
	}
	return measured(float64(pivot), sum, squares, n)
}

func normalize[T float](dst, src, scale, shift []T, m measure[float64], epsilon T) {
	pivot, offset, factor := T(m.Pivot), T(m.Offset), T(m.factor(float64(epsilon)))
	dst, scale, shift = dst[:len(src)], scale[:len(src)], shift[:len(src)]
	for i, x := range src {
		dst[i] = (x-pivot-offset)*factor*scale[i] + shift[i]
	}
}
