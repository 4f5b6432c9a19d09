package product

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

const (
	// mostWords bounds the panels. A larger product is made in blocks.
	mostWords = 1 << 26
	// mostPanels is as many as a grid's second axis takes of both factors.
	mostPanels = 1<<15 - 1
	// leastLayer is the least depth that is worth a group of its own.
	leastLayer = packDepth
)

// gpuKernels says how a GPU multiplies one pair of types.
type gpuKernels struct {
	// pack is a kernel's name, and sum the ending of the others'.
	pack, sum string
	// perWord is the number of a factor's elements in a panel's word.
	perWord int
}

// blocking is the size of the blocks in which a product is made, in panels and in words of depth.
type blocking struct{ left, right, depth int }

// blockingFor makes blocks as large as the panels may be. Where that is less than
// the whole, they are about half as deep as they are high and wide.
func blockingFor(rows, cols, depth, words int) blocking {
	left, right := min(call.Ceil(rows, Square), mostPanels), min(call.Ceil(cols, Square), mostPanels)
	even := packDepth
	for 16*even*even <= words {
		even *= 2
	}
	depth = min(roundUp(depth), max(even, words/Square/(left+right)/packDepth*packDepth))
	panels := max(2, words/Square/depth)
	// A factor that needs fewer than half of the panels leaves the rest to the other.
	left = min(left, max(panels/2, panels-right))
	return blocking{left, min(right, panels-left), depth}
}

func roundUp(depth int) int { return call.Ceil(depth, packDepth) * packDepth }

// layersFor cuts the depth, if a block has too few squares to occupy the device.
func (b blocking) layersFor(units int) int {
	return max(1, min(2*units/(b.left*b.right), b.depth/leastLayer))
}

// job is a product in the making.
type job[T sum, E any] struct {
	call    *call.Call
	kernels gpuKernels
	panels  memory.Buffer[T]
	// layers has room for the given number of partial results of a block. It is empty if blocks go straight to the result.
	layers     memory.Buffer[T]
	mostLayers int
}

func multiplyOnGPU[T sum, E any](c *call.Call, k gpuKernels, dst targetBuffer[T], left, right factorBuffer[E], words int) {
	j := job[T, E]{call: c, kernels: k}
	if left.Depth == 0 {
		j.addLayers(dst, nil, 0, false)
		return
	}
	b := blockingFor(dst.Rows, dst.Cols, call.Ceil(left.Depth, k.perWord), words)
	rows, cols, depth := min(dst.Rows, b.left*Square), min(dst.Cols, b.right*Square), b.depth*k.perWord
	j.panels = call.Temp[T](c, (b.left+b.right)*Square*b.depth)
	j.mostLayers = b.layersFor(c.Units)
	if j.mostLayers > 1 || depth < left.Depth {
		j.layers = call.Temp[T](c, j.mostLayers*rows*cols)
	}
	for row := 0; row < dst.Rows; row += rows {
		for col := 0; col < dst.Cols; col += cols {
			for at := 0; at < left.Depth && c.OK(); at += depth {
				l, r := left.part(c, row, rows, at, depth), right.part(c, col, cols, at, depth)
				j.multiplyBlock(dst.part(c, row, l.Lines, col, r.Lines), l, r, at > 0)
			}
		}
	}
}

// multiplyBlock stores a product in dst, or adds it to what is there.
func (j *job[T, E]) multiplyBlock(dst targetBuffer[T], left, right factorBuffer[E], adds bool) {
	c := j.call
	across, down := call.Ceil(dst.Cols, Square), call.Ceil(dst.Rows, Square)
	depth := roundUp(call.Ceil(left.Depth, j.kernels.perWord))
	call.Launch(c, LoadKernels, j.kernels.pack, kernels.Groups(depth/packDepth, down+across), j.panels, left, right, depth)

	layerDepth := roundUp(call.Ceil(depth, j.mostLayers))
	layers, direct := call.Ceil(depth, layerDepth), j.layers.Len() == 0
	to := dst
	if !direct {
		to.Data, to.Stride = j.layers, dst.Cols
	}
	call.Launch(c, LoadKernels, "multiply"+j.kernels.sum, kernels.Groups(across, down, layers), to, call.Cast[[4]T](c, j.panels), depth, layerDepth)
	if !direct {
		j.addLayers(dst, j.layers, layers, adds)
	}
}

func (j *job[T, E]) addLayers(dst targetBuffer[T], layers any, count int, adds bool) {
	groups := min(call.Ceil(dst.Rows*dst.Cols, items), 16*j.call.Units)
	call.Launch(j.call, LoadKernels, "addLayers"+j.kernels.sum, kernels.Groups(groups), dst, layers, count, adds)
}
