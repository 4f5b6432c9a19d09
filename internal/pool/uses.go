package pool

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/device"
)

// use is a command that uses a block. It does not keep its stream alive, since
// a buffer may stay open long after the streams that used it have closed.
type use struct {
	stream *device.WeakTimeline
	seq    uint64
}

func (u use) point() device.Point { return u.stream.Point(u.seq) }

// uses holds the last command of each stream that has used a block, in no order.
//
// Thousands of streams may share one buffer. So a method that looks at a finished
// use also removes it, which makes the average cost of a command constant.
type uses struct {
	list []use
	// index has each stream's place in list. It is nil until there are more than fewUses.
	index map[*device.WeakTimeline]int
}

// fewUses is the length up to which searching the list is as fast as an index.
const fewUses = 8

// record notes that the command p uses the block, and reports whether its stream was not listed.
func (u *uses) record(p device.Point) (added bool) {
	stream := p.Timeline.Weak()
	if i, ok := u.find(stream); ok {
		u.list[i].seq = max(u.list[i].seq, p.Seq)
		return false
	}
	u.makeRoom()
	u.list = append(u.list, use{stream, p.Seq})
	if u.index != nil {
		u.index[stream] = len(u.list) - 1
	} else if len(u.list) > fewUses {
		u.buildIndex()
	}
	return true
}

func (u *uses) find(stream *device.WeakTimeline) (int, bool) {
	if u.index != nil {
		i, ok := u.index[stream]
		return i, ok
	}
	i := slices.IndexFunc(u.list, func(known use) bool { return known.stream == stream })
	return i, i >= 0
}

func (u *uses) buildIndex() {
	u.index = make(map[*device.WeakTimeline]int, len(u.list))
	for i, known := range u.list {
		u.index[known.stream] = i
	}
}

// makeRoom removes the finished uses before one is added. A short list is swept
// each time, so that a buffer's only stream comes first, where Ref.Use looks. A
// long one is swept when it is full, and then gets room for as many again.
func (u *uses) makeRoom() {
	if len(u.list) <= fewUses {
		u.removeFinished()
	} else if len(u.list) == cap(u.list) {
		u.removeFinished()
		u.list = slices.Grow(u.list, len(u.list))
	}
}

func (u *uses) removeFinished() {
	for i := len(u.list) - 1; i >= 0; i-- {
		if u.list[i].point().Done() {
			u.remove(i)
		}
	}
}

// remove moves the last use to place i, so a loop that calls it runs backwards.
func (u *uses) remove(i int) {
	last := len(u.list) - 1
	if u.index != nil {
		u.index[u.list[last].stream] = i
		delete(u.index, u.list[i].stream)
	}
	u.list[i] = u.list[last]
	u.list[last] = use{}
	u.list = u.list[:last]
}

// anyUnfinished returns a command that is using the block, if there is one.
func (u *uses) anyUnfinished() (device.Point, bool) {
	for i := len(u.list) - 1; i >= 0; i-- {
		if p := u.list[i].point(); !p.Done() {
			return p, true
		}
		u.remove(i)
	}
	return device.Point{}, false
}

// appendUnfinished appends the commands that are using the block.
func (u *uses) appendUnfinished(points []device.Point) []device.Point {
	for i := len(u.list) - 1; i >= 0; i-- {
		if p := u.list[i].point(); p.Done() {
			u.remove(i)
		} else {
			points = append(points, p)
		}
	}
	return points
}

// onlyBy reports whether no stream but t is using the block. If so, it also
// returns t's command that is, or the zero use.
func (u *uses) onlyBy(t *device.Timeline) (last use, only bool) {
	for i := len(u.list) - 1; i >= 0; i-- {
		switch known := u.list[i]; {
		case known.point().Done():
			u.remove(i)
		case known.stream.Is(t):
			last = known
		default:
			return use{}, false
		}
	}
	return last, true
}

// shrink gives up the memory of an empty list that was long.
func (u *uses) shrink() {
	if u.index != nil {
		*u = uses{}
	}
}
