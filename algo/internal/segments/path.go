package segments

// weight is the number of elements that take as long as starting and ending a segment.
const weight = 8

// path is all the work in order: for each segment, a step for each element, and then weight steps.
//
// Its methods take any offsets. Shares that follow one another are given segments
// that do so too, even if the offsets are in disorder, so each is checked by some share.
type path struct {
	offsets  []int32
	segments int
	elements int
	base     int64
	length   int64
}

// longest returns the length of a path whose segments cover all the elements.
func longest(segments, elements int) int64 { return int64(elements) + weight*int64(segments) }

func newPath(offsets []int32, segments, elements int) path {
	p := path{offsets: offsets, segments: segments, elements: elements, base: int64(offsets[0])}
	p.length = max(1, min(p.start(segments), longest(segments, elements)))
	return p
}

// start returns the first step of a segment.
func (p path) start(segment int) int64 {
	return int64(p.offsets[segment]) - p.base + weight*int64(segment)
}

// before returns the number of segments that start before a step.
func (p path) before(step int64) int {
	switch {
	case step == 0:
		return 0
	case step >= p.length:
		return p.segments
	}
	low, high := 0, p.segments
	for low < high {
		if middle := low + (high-low)>>1; p.start(middle) < step {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// owner returns the segment that a share's carry belongs to, or -1. The share starts at step, which first segments start before.
func (p path) owner(first int, step int64) int32 {
	if p.start(first)-weight <= step {
		return -1
	}
	return int32(first - 1)
}

// within returns the bounds of those of a segment's elements whose steps are in [low, high).
func (p path) within(segment int, low, high int64) (from, to int) {
	from, to = int(p.offsets[segment]), int(p.offsets[segment+1])
	check(from, to, p.elements)
	shift := p.base - weight*int64(segment)
	clamp := func(step int64) int { return int(max(int64(from), min(step+shift, int64(to)))) }
	return clamp(low), clamp(high)
}

func check(from, to, elements int) {
	if uint(from) > uint(elements) || uint(to) > uint(elements) {
		panic("an offset is out of range: it is negative, or beyond the end of src")
	}
	if from > to {
		panic("the offsets decrease")
	}
}
