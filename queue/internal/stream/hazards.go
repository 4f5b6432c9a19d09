package stream

import (
	"math"
	"slices"
	"sort"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// stage orders a batch's commands as the driver gets them. Those of one stage run in no order.
// The launches have the stages between these two, one for each fusion.
type stage int32

const (
	uploadStage   stage = 1
	downloadStage stage = math.MaxInt32
)

// hiddenMemory stands for all that a kernel reaches without getting it as an
// argument, such as a global. No buffer has this address.
var hiddenMemory = driver.Span{Ptr: driver.Ptr{Addr: 1}, Size: 1}

// maxHazards bounds the ranges of a batch, so that adding one stays cheap.
const maxHazards = 1024

// hazards is the memory that a batch's commands touch. The ranges are sorted, and do not overlap.
type hazards []hazard

// hazard has the last stages that may read and write a range. Zero is none.
type hazard struct {
	from, to      uintptr
	read, written stage
}

// overlapping returns the ranges that share a byte with span, as a pair of indices.
func (h hazards) overlapping(span driver.Span) (first, end int) {
	// Scratch is cut in rising order, so most spans lie in the last range or beyond it.
	first = len(h)
	switch {
	case first == 0 || h[first-1].to <= span.Addr:
	case h[first-1].from <= span.Addr:
		first--
	default:
		first = sort.Search(len(h), func(i int) bool { return h[i].to > span.Addr })
	}
	end = first
	for end < len(h) && h[end].from < span.Addr+uintptr(span.Size) {
		end++
	}
	return first, end
}

// last returns the last stage that a command which uses span must follow, or zero.
func (h hazards) last(span driver.Span, u use) (last stage) {
	if span.Size == 0 {
		return 0
	}
	first, end := h.overlapping(span)
	for _, known := range h[first:end] {
		last = max(last, known.written)
		if u == writing {
			last = max(last, known.read)
		}
	}
	return last
}

// note adds a use of span. Ranges that overlap become one, which can only order more commands than is needed.
func (h *hazards) note(span driver.Span, u use, at stage) {
	if span.Size == 0 {
		return
	}
	joined := hazard{from: span.Addr, to: span.Addr + uintptr(span.Size), read: at}
	if u == writing {
		joined.written = at
	}
	first, end := h.overlapping(span)
	for _, known := range (*h)[first:end] {
		joined = hazard{min(joined.from, known.from), max(joined.to, known.to), max(joined.read, known.read), max(joined.written, known.written)}
	}
	switch {
	case end == first+1:
		(*h)[first] = joined
	case first == len(*h):
		*h = append(*h, joined)
	default:
		*h = slices.Replace(*h, first, end, joined)
	}
}
