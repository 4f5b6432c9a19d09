package softmax

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/team"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// rowsOnCPU cuts long rows whatever the number of workers, so that the results do not depend on it.
func rowsOnCPU[T float](c *call.Call, dst, src memory.Buffer[T], p team.Plan) {
	parts := min(p.Rows*p.Pieces, c.Parts(p.Rows*p.Cols))
	if p.Pieces == 1 {
		call.Run(c, "softmaxRows", wholeRows[T], parts, dst, src, p)
		return
	}
	measures := call.Temp[measure[float64]](c, p.Rows*p.Pieces)
	call.Run(c, "softmaxMeasure", measurePieces[T], parts, dst, src, measures, p)
	call.Run(c, "softmaxScale", scalePieces[T], parts, dst, measures, p)
}

func wholeRows[T float](g kernels.Group, dst, src []T, p team.Plan) {
	from, to := call.Share(g, p.Rows)
	for row := from; row < to; row++ {
		out := dst[row*p.DstStride:][:p.Cols]
		m := powers(out, src[row*p.SrcStride:][:p.Cols])
		multiply(out, T(1/m.Total))
	}
}

func measurePieces[T float](g kernels.Group, dst, src []T, measures []measure[float64], p team.Plan) {
	from, to := call.Share(g, len(measures))
	for i := from; i < to; i++ {
		row, piece := i/p.Pieces, i%p.Pieces
		measures[i] = powers(team.Cut(&p, dst, p.DstStride, row, piece), team.Cut(&p, src, p.SrcStride, row, piece))
	}
}

func scalePieces[T float](g kernels.Group, dst []T, measures []measure[float64], p team.Plan) {
	from, to := call.Share(g, len(measures))
	var whole measure[float64]
	for i := from; i < to; i++ {
		row, piece := i/p.Pieces, i%p.Pieces
		if i == from || piece == 0 {
			whole = merged(measures[row*p.Pieces:][:p.Pieces])
		}
		multiply(team.Cut(&p, dst, p.DstStride, row, piece), T(exp(measures[i].Top-whole.Top)/whole.Total))
	}
}

func merged(pieces []measure[float64]) measure[float64] {
	whole := measure[float64]{Top: pieces[0].Top}
	for _, m := range pieces {
		whole.Top = greater(whole.Top, m.Top)
	}
	for _, m := range pieces {
		whole.Total += m.Total * exp(m.Top-whole.Top)
	}
	return whole
}

// powers measures src, and leaves the terms of its total in dst.
func powers[T float](dst, src []T) measure[float64] {
	top := lowest[T]()
	for _, x := range src {
		top = greater(top, x)
	}
	var total float64
	dst = dst[:len(src)]
	for i, x := range src {
		power := exp(x - top)
		dst[i] = power
		total += float64(power)
	}
	return measure[float64]{float64(top), total}
}

func multiply[T float](data []T, factor T) {
	for i := range data {
		data[i] *= factor
	}
}
