package product

import "github.com/hoist-gpu/hoist/kernels"

// A GPU first copies both factors into panels, which have one layout whatever the
// factors' strides, transposes, alignments and edges are. A panel is Square rows of
// the left factor or columns of the right one, its lines. It has the first word of each
// line, then the second, and so on, with zeros beyond the factor's ends.

// packDepth is the number of words of each line that a group packs.
const packDepth = 32

// pack fills the panels of both factors, which are depth words deep. A word is made by word from the element at a line and depth.
func pack[W, In any](g kernels.Group, panels []W, left, right factor[In], depth int, word func(f *factor[In], line, k int) W) {
	slab, panel, _ := g.ID3()
	panels = panels[(panel*depth+slab*packDepth)*Square:]
	f := left
	if leftPanels := (left.Lines + Square - 1) / Square; panel >= leftPanels {
		f = right
		panel -= leftPanels
	}
	// The padding puts the words of a line in different banks.
	var staged [packDepth][Square + 1]W
	for it := range g.Items() {
		// Neighbouring items read neighbouring elements.
		line, k, lineJump, kJump := it.Local()%Square, it.Local()/Square, 0, items/Square
		if f.DepthStep == 1 {
			line, k, lineJump, kJump = it.Local()/packDepth, it.Local()%packDepth, items/packDepth, 0
		}
		var words [packDepth * Square / items]W
		for i := range words {
			words[i] = word(&f, panel*Square+line+i*lineJump, slab*packDepth+k+i*kJump)
		}
		for i, w := range words {
			staged[(k+i*kJump)%packDepth][(line+i*lineJump)%Square] = w
		}
	}
	for it := range g.Items() {
		for i := range packDepth * Square / items {
			at := i*items + it.Local()
			panels[at] = staged[at/Square][at%Square]
		}
	}
}

// at returns an element, or zero beyond the factor's ends.
func (f *factor[In]) at(line, k int) (v In) {
	// With no branch between them, an item's loads are all on their way at once.
	inside := line < f.Lines && k < f.Depth
	i := line*f.LineStep + k*f.DepthStep
	if !inside {
		i = 0
	}
	if loaded := f.Data[i]; inside {
		v = loaded
	}
	return v
}

//hoist:kernel separate group=256 types=float32,float64
func packFloats[T float32 | float64](g kernels.Group, panels []T, left, right factor[T], depth int) {
	pack(g, panels, left, right, depth, (*factor[T]).at)
}

//hoist:kernel separate group=256
func packHalves(g kernels.Group, panels []float32, left, right factor[kernels.Float16], depth int) {
	pack(g, panels, left, right, depth, func(f *factor[kernels.Float16], line, k int) float32 { return f.at(line, k).Float32() })
}

// packBytes puts four elements of a line in each word.
//
//hoist:kernel separate group=256
func packBytes(g kernels.Group, panels []int32, left, right factor[int8], depth int) {
	pack(g, panels, left, right, depth, func(f *factor[int8], line, k int) (word int32) {
		//hoist:unroll 1
		for i := range 4 {
			word |= int32(uint8(f.at(line, 4*k+i))) << (8 * i)
		}
		return word
	})
}
