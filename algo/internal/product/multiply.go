package product

import "github.com/hoist-gpu/hoist/kernels"

const (
	// Square is the number of rows and columns of the result that a GPU's group computes.
	Square = 128
	items  = 256
	// A panel is read four words at a time, and has so many fours at each depth.
	foursDeep = Square / 4
	// mostFetched bounds the fours that an item fetches of each panel in a round.
	mostFetched = 2
)

// block is an item's elements of the result.
type block[T sum] [8][8]T

// corner counts fours to an item's first element. Its others are 8 to the right and 4 down.
func corner(it kernels.Item) (x, y int) {
	t := it.Local()
	return t/32%2*16 + t%8, t/64*8 + t/8%4
}

// multiply computes a square of the product of panels that are depth words deep. Each
// layer, along the grid's third axis, takes layerDepth of that, and stores below the last.
//
// A round multiplies roundDepth words of each line, from one half of the group's memory. It then
// fills the other half, and fetches what the next round will put there. Since a barrier follows, the
// driver cannot move those loads down to their use, and the arithmetic hides all of their delay.
func multiply[T sum](g kernels.Group, dst target[T], panels [][4]T, depth, layerDepth, roundDepth int, add func(sum, a, b T) T) {
	column, row, layer := g.ID3()
	_, leftPanels, _ := g.Count3()
	from, step := layer*layerDepth, roundDepth*foursDeep
	layerDepth = min(layerDepth, depth-from)
	left := panels[(row*depth+from)*foursDeep:][:layerDepth*foursDeep]
	right := panels[((leftPanels+column)*depth+from)*foursDeep:][:layerDepth*foursDeep]

	heldLeft, heldRight := make([][4]T, 2*step), make([][4]T, 2*step)
	fetched := kernels.PerItem[[mostFetched][2][4]T](g)
	// The lengths are tested, and not checked, which keeps the loop free of votes.
	fetch := func(it kernels.Item) {
		if len(left) >= step && len(right) >= step {
			for i := range step / items {
				fetched.Of(it)[i] = [2][4]T{left[i*items+it.Local()], right[i*items+it.Local()]}
			}
		}
	}
	advance := func() {
		if len(left) >= step && len(right) >= step {
			left, right = left[step:], right[step:]
		}
	}
	put := func(it kernels.Item, round uint32) {
		for i := range step / items {
			at := int(round%2)*step + i*items + it.Local()
			heldLeft[at], heldRight[at] = fetched.Of(it)[i][0], fetched.Of(it)[i][1]
		}
	}

	for it := range g.Items() {
		fetch(it)
		put(it, 0)
	}
	advance()
	for it := range g.Items() {
		fetch(it)
	}
	sums := kernels.PerItem[block[T]](g)
	for round := range uint32(layerDepth / roundDepth) {
		advance()
		for it := range g.Items() {
			x, y := corner(it)
			//hoist:unroll
			for k := range roundDepth {
				at := int(round%2)*step + k*foursDeep
				sums.Of(it).add([2][4]T{heldLeft[at+y], heldLeft[at+y+4]}, [2][4]T{heldRight[at+x], heldRight[at+x+8]}, add)
			}
			put(it, round+1)
			fetch(it)
		}
	}
	store(g, dst, sums)
}

// add goes to and fro, so that each product shares a factor with the one before.
func (b *block[T]) add(left, right [2][4]T, add func(sum, a, b T) T) {
	for j := range 8 {
		for i := range 8 {
			if j%2 == 1 {
				i = 7 - i
			}
			b[i][j] = add(b[i][j], left[i/4][i%4], right[j/4][j%4])
		}
	}
}

// store passes the sums through the group's memory, so that neighbouring items store neighbouring elements.
// It keeps an item's neighbours apart there. Otherwise NVIDIA's driver stores them four at a time, which ties the
// sums to registers in the same banks as the factors', and makes the whole kernel a fifth slower.
func store[T sum](g kernels.Group, dst target[T], sums kernels.ItemVar[block[T]]) {
	column, row, layer := g.ID3()
	const lines = Square / 8
	var staged [lines][4][foursDeep]T
	//hoist:unroll
	for i := range 8 {
		for it := range g.Items() {
			x, y := corner(it)
			for j, v := range sums.Of(it)[i] {
				staged[y/8*4+y%4][j%4][x+j/4*8] = v
			}
		}
		for it := range g.Items() {
			col := column*Square + it.Local()%Square
			//hoist:unroll 1
			for line := it.Local() / Square; line < lines; line += items / Square {
				if r := row*Square + line/4*32 + i/4*16 + line%4*4 + i%4; r < dst.Rows && col < dst.Cols {
					dst.Data[(layer*dst.Rows+r)*dst.Stride+col] = staged[line][it.Local()%4][it.Local()%Square/4]
				}
			}
		}
	}
}

func addProduct[T sum](sum, a, b T) T { return sum + a*b }

//hoist:kernel separate group=256 registers=128
func multiplyFloat32(g kernels.Group, dst target[float32], panels [][4]float32, depth, layerDepth int) {
	multiply(g, dst, panels, depth, layerDepth, 16, addProduct[float32])
}

//hoist:kernel separate group=256 registers=255
func multiplyFloat64(g kernels.Group, dst target[float64], panels [][4]float64, depth, layerDepth int) {
	multiply(g, dst, panels, depth, layerDepth, 8, addProduct[float64])
}

//hoist:kernel separate group=256 registers=128
func multiplyInt32(g kernels.Group, dst target[int32], panels [][4]int32, depth, layerDepth int) {
	multiply(g, dst, panels, depth, layerDepth, 8, func(sum, a, b int32) int32 { return kernels.DotInt8x4(uint32(a), uint32(b), sum) })
}

// addLayers stores the sum of count layers in dst, or adds it to what is there.
//
//hoist:kernel separate group=256 types=float32,float64,int32
func addLayers[T sum](g kernels.Group, dst target[T], layers []T, count int, adds bool) {
	size := dst.Rows * dst.Cols
	for i := range g.Indices(size) {
		own := &dst.Data[i/dst.Cols*dst.Stride+i%dst.Cols]
		var sum T
		if adds {
			sum = *own
		}
		for layer := range count {
			sum += layers[layer*size+i]
		}
		*own = sum
	}
}
