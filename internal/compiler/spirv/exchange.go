package spirv

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// mostItems is the largest group of any Level Zero device.
const mostItems = 1024

// hasLanes reports whether the hardware's sub-groups are runs of consecutive ranks.
// A driver may divide a group of several dimensions in any way, so there group memory stands in.
func (w *writer) hasLanes() bool {
	group := w.kernel.Group
	return group[0] != 0 && group[1] == 1 && group[2] == 1
}

// exchange builds an operation among a run of items out of shuffles, or out of accesses to group memory.
type exchange struct {
	*ir.Builder
	// first is the rank of the run's first item, and last its greatest lane.
	lane, first, last *ir.Value
	// slots has a word for each item, or is nil if the hardware shuffles.
	slots *ir.Object
}

func (w *writer) newExchange(b *ir.Builder) *exchange {
	rank, items := ir.Word(0), ir.Word(1)
	for axis, fixed := range w.kernel.Group {
		size := ir.Word(fixed)
		if fixed == 0 {
			size = b.Ask(ir.GroupSize, axis, 0)
		}
		if fixed != 1 {
			rank = b.Binary(ir.Add, rank, b.Binary(ir.Mul, b.Ask(ir.LocalID, axis, 0), items, false), false)
		}
		items = b.Binary(ir.Mul, items, size, false)
	}
	e := &exchange{Builder: b, lane: b.Binary(ir.And, rank, ir.Word(ir.Lanes-1), false), last: ir.Word(ir.Lanes - 1)}
	e.first = b.Binary(ir.Sub, rank, e.lane, false)
	if items.Op != ir.Const || items.Bits%ir.Lanes != 0 {
		e.last = e.existing(b.Binary(ir.Sub, b.Binary(ir.Sub, items, e.first, false), ir.Word(1), false))
	}
	if w.hasLanes() {
		return e
	}
	if w.slots == nil {
		w.slots = &ir.Object{Space: ir.Local, Size: 4 * int(min(items.Max, mostItems)), Align: 4}
		w.declare(&w.declared, w.slots)
	}
	e.slots = w.slots
	return e
}

// existing returns the lane, or the last if there are not so many.
func (e *exchange) existing(lane *ir.Value) *ir.Value {
	return e.Select(e.Compare(ir.Lt, e.last, lane, false), e.last, lane)
}

func (e *exchange) result(v *ir.Value) *ir.Value {
	own := v.Args[0]
	switch {
	case v.Op == ir.Shuffle:
		return e.offer(own, func(of func(*ir.Value) *ir.Value) *ir.Value { return of(v.Args[1]) })
	case v.Op == ir.Ballot && e.slots == nil:
		return e.unite(e.Select(own, e.bit(e.lane), ir.Word(0)))
	case v.Op == ir.Ballot:
		return e.lanesWith(e.Select(own, ir.Word(1), ir.Word(0)), ir.Word(1))
	case own.Type == ir.I32:
		return e.lanesWith(own, own)
	}
	low := e.Convert(own, ir.I32, false)
	high := e.Convert(e.Binary(ir.Shr, own, ir.Word(32), false), ir.I32, false)
	sameLow := e.lanesWith(low, low)
	return e.Binary(ir.And, sameLow, e.lanesWith(high, high), false)
}

func (e *exchange) bit(lane *ir.Value) *ir.Value { return e.Binary(ir.Shl, ir.Word(1), lane, false) }

// offer lets read ask for any lane's value of own.
func (e *exchange) offer(own *ir.Value, read func(of func(lane *ir.Value) *ir.Value) *ir.Value) *ir.Value {
	if e.slots == nil {
		return read(func(lane *ir.Value) *ir.Value { return e.Op(ir.Shuffle, ir.I32, own, lane) })
	}
	slot := func(lane *ir.Value) *ir.Value {
		return e.Element(ir.AddressOf(e.slots), e.Convert(e.Binary(ir.Add, e.first, lane, false), ir.I64, false), 4)
	}
	e.Emit(&ir.Value{Op: ir.Store, Args: []*ir.Value{slot(e.lane), own}, Size: 4})
	e.Op(ir.Barrier, ir.Void)
	result := read(func(lane *ir.Value) *ir.Value {
		return e.Emit(&ir.Value{Op: ir.Load, Type: ir.I32, Args: []*ir.Value{slot(lane)}, Size: 4})
	})
	e.Op(ir.Barrier, ir.Void)
	return result
}

// unite returns the union of the lanes' masks. In a short run, only the first lane is sure to get it all.
func (e *exchange) unite(mask *ir.Value) *ir.Value {
	for step := 1; step < ir.Lanes; step *= 2 {
		partner := e.existing(e.Binary(ir.Xor, e.lane, ir.Word(step), false))
		mask = e.Binary(ir.Or, mask, e.Op(ir.Shuffle, ir.I32, mask, partner), false)
	}
	if e.last.Op == ir.Const {
		return mask
	}
	return e.Op(ir.Shuffle, ir.I32, mask, ir.Word(0))
}

// lanesWith returns a bit for each lane whose own is what this item wants.
func (e *exchange) lanesWith(own, wanted *ir.Value) *ir.Value {
	return e.offer(own, func(of func(*ir.Value) *ir.Value) *ir.Value {
		mask := e.NewVar(ir.I32)
		e.Set(mask, ir.Word(0))
		e.Count(ir.Int(0), ir.Int(ir.Lanes), ir.Int(1), func(i *ir.Value) {
			lane := e.existing(e.Convert(i, ir.I32, false))
			found := e.Select(e.Compare(ir.Eq, of(lane), wanted, false), e.bit(lane), ir.Word(0))
			e.Set(mask, e.Binary(ir.Or, e.Get(mask), found, false))
		})
		return e.Get(mask)
	})
}
