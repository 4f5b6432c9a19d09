package product

import "github.com/hoist-gpu/hoist/kernels"

// A GPU first copies both factors into panels, which have one layout whatever the
// factors' strides, transposes, alignments and edges are. A panel is Square lines of a
// factor. It has the first word of each line, then the second, and so on, with zeros
// beyond the factor's ends.

const (
	// packDepth is the number of words of each line that a group packs.
	packDepth = 32
	packShare = packDepth * Square / items
)

// route is the words that an item packs: from a line and a depth within the group's part, in equal jumps.
type route struct{ line, k, lineJump, kJump int }

// routeOf has neighbouring items read neighbouring elements.
func routeOf(it kernels.Item, depthStep int) route {
	if depthStep == 1 {
		return route{line: it.Local() / packDepth, k: it.Local() % packDepth, lineJump: items / packDepth}
	}
	return route{line: it.Local() % Square, k: it.Local() / Square, kJump: items / Square}
}

// inside returns how many of the route's words lie within so many lines and words of depth.
func (r route) inside(lines, depth int) int {
	switch {
	case r.line >= lines || r.k >= depth:
		return 0
	case r.kJump == 0:
		return int(uint32(min(lines, Square)-r.line-1)/(items/packDepth)) + 1
	}
	return int(uint32(min(depth, packDepth)-r.k-1)/(items/Square)) + 1
}

// pack fills the panels of both factors, which are depth words deep. A word has perWord elements. read gets the
// position of the first, and how many the line has from there on. What it returns is converted once all have been read.
func pack[T sum, E, R any](g kernels.Group, panels []T, left, right factor[E], depth, perWord int, read func(f *factor[E], at, rest int) R, convert func(R) T) {
	slab, panel, _ := g.ID3()
	packed := (*[packDepth * Square]T)(panels[(panel*depth+slab*packDepth)*Square:])
	f := left
	if leftPanels := (left.Lines + Square - 1) / Square; panel >= leftPanels {
		f = right
		panel -= leftPanels
	}
	line, k := panel*Square, slab*packDepth*perWord
	// The padding puts the words of a line in different banks.
	var staged [packDepth][Square + 1]T
	for it := range g.Items() {
		r := routeOf(it, f.DepthStep)
		inside := r.inside(f.Lines-line, (f.Depth-k+perWord-1)/perWord)
		first := (line+r.line)*f.LineStep + (k+r.k*perWord)*f.DepthStep
		jump := r.lineJump*f.LineStep + r.kJump*perWord*f.DepthStep
		var words [packShare]R
		for i := range words {
			if i < inside {
				words[i] = read(&f, first+i*jump, f.Depth-k-(r.k+i*r.kJump)*perWord)
			}
		}
		for i, word := range words {
			staged[uint32(r.k+i*r.kJump)%packDepth][uint32(r.line+i*r.lineJump)%Square] = convert(word)
		}
	}
	for it := range g.Items() {
		for i := range packShare {
			at := i*items + it.Local()
			packed[at] = staged[at/Square][at%Square]
		}
	}
}

func readOne[E any](f *factor[E], at, _ int) E { return f.Data[at] }

func unchanged[T any](v T) T { return v }

//hoist:kernel separate group=256 types=float32,float64
func packFloats[T float32 | float64](g kernels.Group, panels []T, left, right factor[T], depth int) {
	pack(g, panels, left, right, depth, 1, readOne[T], unchanged[T])
}

//hoist:kernel separate group=256
func packHalves(g kernels.Group, panels []float32, left, right factor[kernels.Float16], depth int) {
	pack(g, panels, left, right, depth, 1, readOne[kernels.Float16], kernels.Float16.Float32)
}

//hoist:kernel separate group=256
func packBytes(g kernels.Group, panels []int32, left, right factor[int8], depth int) {
	readFour := func(f *factor[int8], at, rest int) (word int32) {
		//hoist:unroll 1
		for i := range min(4, rest) {
			word |= int32(uint8(f.Data[at+i*f.DepthStep])) << (8 * i % 32)
		}
		return word
	}
	pack(g, panels, left, right, depth, 4, readFour, unchanged[int32])
}
