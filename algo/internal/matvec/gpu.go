package matvec

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

const (
	// items is the size of a group.
	items = 256
	// depth is the number of rows, or of columns, from which an item loads at a time.
	depth = 4
	// adders is the number of items that add up the parts of one element.
	adders = 32
)

// alongRows multiplies a matrix whose rows' elements are neighbours. A team of
// 1<<shift items shares depth rows, so that each load from x serves them all.
//
//hoist:kernel separate group=256 registers=64 types=(float32,float32),(float64,float64),(float32,kernels.Float16),(int32,int8)
func alongRows[Out sum, In factor](g kernels.Group, y []Out, a, x kernels.ReadOnly[In], aChunks, xChunks kernels.ReadOnly[chunk], p plan, shift uint8) {
	var sums [depth][items]Out
	width := widthOf[In]()
	block, part, _ := g.ID3()
	shift &= 15
	lanes, teams := 1<<shift, items>>shift
	from, to := p.columns(part)
	for it := range g.Items() {
		first, lane := block*depth*teams+it.Local()>>shift, it.Local()&(lanes-1)
		// Repeating the last row spares the loops a test for each.
		start := func(r int) int { return min(first+r*teams, p.Rows-1)*p.Stride + from }
		var own [depth]Out
		done := 0
		if len(aChunks) > 0 && len(xChunks) > 0 {
			vector := xChunks[uint(from)/uint(width) : uint(to)/uint(width)]
			var rows [depth][]chunk
			for r := range depth {
				rows[r] = aChunks[uint(start(r))/uint(width):][:len(vector)]
			}
			//hoist:unroll 1
			for i := lane; i < len(vector); i += lanes {
				var loaded [depth]chunk
				for r := range depth {
					loaded[r] = rows[r][i]
				}
				factors := vector[i]
				for r := range depth {
					own[r] = addProducts[Out, In](own[r], loaded[r], factors)
				}
			}
			done = len(vector) * width
		}
		if vector := x[from:to]; done < len(vector) {
			var rows [depth][]In
			for r := range depth {
				rows[r] = a[start(r):][:len(vector)]
			}
			//hoist:unroll 1
			for i := done + lane; i < len(vector); i += lanes {
				for r := range depth {
					own[r] += widen[Out](rows[r][i]) * widen[Out](vector[i])
				}
			}
		}
		for r := range depth {
			sums[r][it.Local()] = own[r]
		}
	}
	for half := lanes / 2; half > 0; half /= 2 {
		for it := range g.Items() {
			if i := it.Local(); i&(lanes-1) < half {
				for r := range depth {
					sums[r][i] += sums[r][(i+half)&(items-1)]
				}
			}
		}
	}
	for it := range g.Items() {
		first := block*depth*teams + it.Local()>>shift
		for r := range depth {
			if row := first + r*teams; row < p.Rows && it.Local()&(lanes-1) == 0 {
				y[row*p.Parts+part] = sums[r][it.Local()]
			}
		}
	}
}

// alongColumns multiplies a column-major matrix. Each item of a team of 1<<shift
// has a chunk of rows, and the group's teams take the columns in turn.
//
//hoist:kernel separate group=256 types=(float32,float32),(float64,float64),(float32,kernels.Float16),(int32,int8)
func alongColumns[Out sum, In factor](g kernels.Group, y []Out, a, x kernels.ReadOnly[In], aChunks kernels.ReadOnly[chunk], p plan, shift uint8) {
	var sums [chunkBytes][items]Out
	width := widthOf[In]()
	block, part, _ := g.ID3()
	shift &= 15
	lanes, teams := 1<<shift, items>>shift
	from, to := p.columns(part)
	for it := range g.Items() {
		first, col := (block*lanes+it.Local()&(lanes-1))*width, from+it.Local()>>shift
		var own [chunkBytes]Out
		//hoist:unroll 1
		for ; len(aChunks) > 0 && first+width <= p.Rows && col+(depth-1)*teams < to; col += depth * teams {
			var loaded [depth]chunk
			var factors [depth]In
			for d := range depth {
				loaded[d] = aChunks[uint((col+d*teams)*p.Stride+first)/uint(width)]
				factors[d] = x[col+d*teams]
			}
			for d := range depth {
				for j := range width {
					own[j] += element[Out, In](loaded[d], j) * widen[Out](factors[d])
				}
			}
		}
		//hoist:unroll 1
		for ; first < p.Rows && col < to; col += teams {
			column := a[col*p.Stride+first:][:p.Rows-first]
			for j := range width {
				own[j] += widen[Out](column[min(j, len(column)-1)]) * widen[Out](x[col])
			}
		}
		for j := range width {
			sums[j][it.Local()] = own[j]
		}
	}
	for half := items / 2; half >= lanes; half /= 2 {
		for it := range g.Items() {
			if i := it.Local(); i < half {
				for j := range width {
					sums[j][i] += sums[j][(i+half)&(items-1)]
				}
			}
		}
	}
	for it := range g.Items() {
		first := block * lanes * width
		//hoist:unroll 1
		for i := it.Local(); i < min(lanes*width, p.Rows-first); i += items {
			y[(first+i)*p.Parts+part] = sums[i%width][i/width]
		}
	}
}

// addParts sets each element of y to the sum of a row of partial.
//
//hoist:kernel separate group=256 types=float32,float64,int32
func addParts[Out sum](g kernels.Group, y []Out, partial kernels.ReadOnly[Out], parts int) {
	total := kernels.PerItem[Out](g)
	for it := range g.Items() {
		if row := it.Global() / adders; row < len(y) {
			for i := it.Local() % adders; i < parts; i += adders {
				*total.Of(it) += partial[row*parts+i]
			}
		}
	}
	subgroup.Sum(subgroup.OfSize(g, adders), total)
	for it := range g.Items() {
		if row := it.Global() / adders; row < len(y) && it.Local()%adders == 0 {
			y[row] = *total.Of(it)
		}
	}
}
