package optimize

import (
	"cmp"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// maxEarlyLoads bounds the registers that wait at one check.
const maxEarlyLoads = 4

// loadEarly is for a check that waits for a load, as in sums[keys[i]] += values[i]. It moves
// the loads that follow to before the wait, where they are known to be in their buffers.
func (g *graph) loadEarly(k *ir.Kernel) {
	p := g.prover()
	waits := map[*block]*wait{}
	for _, b := range g.blocks {
		p.learn(b)
		if waits[b] = waitOf(b); waits[b] != nil {
			waits[b].findLoads(k, p)
		}
	}
	var order []*block
	r := replacements{}
	for _, b := range g.blocks {
		order = append(order, b)
		if w := waits[b]; w != nil && len(w.loads) > 0 {
			order = append(order, w.move(r)...)
		}
	}
	g.blocks = order
	g.number()
	g.replace(r)
}

// wait is a block that ends in such a check.
type wait struct {
	*block
	// late has its values that need a load's result, and all those of the blocks that follow.
	late  map[*ir.Value]bool
	loads []earlyLoad
}

// earlyLoad is of a field of an element of a buffer.
type earlyLoad struct {
	load, buffer, index *ir.Value
	size, field         int
	// guard is the part of the check that keeps it in the buffer, or nil if it is there anyway.
	guard *ir.Value
}

func isInert(v *ir.Value) bool { return v.Op.Has(ir.Pure) || v.Op == ir.Load }

func waitOf(b *block) *wait {
	if len(b.to) != 2 || b.fails() || !b.to[1].fails() {
		return nil
	}
	w, loaded := &wait{block: b, late: map[*ir.Value]bool{}}, map[*ir.Value]bool{}
	for _, v := range b.code {
		if !isInert(v) {
			clear(w.late)
			clear(loaded)
			continue
		}
		w.late[v] = slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return w.late[arg] || loaded[arg] })
		loaded[v] = v.Op == ir.Load && v.Args[0].Type == ir.Global
	}
	if !w.late[b.end.Args[0]] {
		return nil
	}
	return w
}

// findLoads looks up to the next effect or branch.
func (w *wait) findLoads(k *ir.Kernel, p *prover) {
	for b := w.to[0]; len(b.from) == 1 && len(b.phis) == 0; b = b.to[0] {
		for _, v := range b.code {
			if !isInert(v) || len(w.loads) == maxEarlyLoads {
				return
			}
			w.late[v] = true
			l, ok := elementLoad(v, k)
			if !ok || w.late[l.index] {
				continue
			}
			length := k.Lengths[l.buffer]
			l.guard = partOf(w.end.Args[0], l.index, length)
			if l.guard != nil && !w.late[l.guard] || l.guard == nil && p.holds(relation{op: ir.Lt, x: l.index, y: length}, w.block) {
				w.loads = append(w.loads, l)
			}
		}
		if len(b.to) != 1 {
			return
		}
	}
}

func elementLoad(v *ir.Value, k *ir.Kernel) (earlyLoad, bool) {
	if v.Op != ir.Load || v.Run != nil || v.Args[0].Type != ir.Global {
		return earlyLoad{}, false
	}
	buffer, offsets := split(v.Args[0])
	l := earlyLoad{load: v, buffer: buffer, size: k.Names[buffer].Element}
	if len(offsets) == 2 && isConstant(offsets[0]) && offsets[0].Bits < uint64(l.size) {
		l.field, offsets = int(offsets[0].Bits), offsets[1:]
	}
	switch {
	case k.Lengths[buffer] == nil || len(offsets) != 1:
	case l.size == 1:
		l.index = offsets[0]
	case scaleOf(offsets[0]) == int64(l.size):
		l.index = offsets[0].Args[0]
	}
	return l, l.index != nil
}

// partOf returns the comparison of an index with a length that a condition includes, or nil.
func partOf(cond, index, length *ir.Value) *ir.Value {
	switch {
	case cond.Op == ir.Lt && !cond.Signed && cond.Args[0] == index && cond.Args[1] == length:
		return cond
	case cond.Op == ir.And:
		return cmp.Or(partOf(cond.Args[0], index, length), partOf(cond.Args[1], index, length))
	}
	return nil
}

// move returns the blocks that it adds, of which the last has the check.
func (w *wait) move(r replacements) (added []*block) {
	isLate := func(v *ir.Value) bool { return w.late[v] }
	check := &block{end: w.end, to: w.to, code: slices.DeleteFunc(slices.Clone(w.code), func(v *ir.Value) bool { return !isLate(v) })}
	w.code = slices.DeleteFunc(w.code, isLate)
	b := w.block
	for _, l := range w.loads {
		code, moved := ir.Expand(l.load, l.build)
		if l.guard == nil {
			b.code, r[l.load] = append(b.code, code...), moved
			continue
		}
		guarded := &block{region: l.load.Region, code: code, end: &ir.Value{Op: ir.Jump, Region: l.load.Region}}
		after := &block{region: l.load.Region}
		b.end, b.to = &ir.Value{Op: ir.Branch, Args: []*ir.Value{l.guard}, Region: l.load.Region}, nil
		link(b, guarded)
		link(b, after)
		link(guarded, after)
		phi := newPhi(after, moved.Type)
		phi.Args[0], phi.Args[1] = ir.Constant(moved.Type, 0), moved
		r[l.load], added, b = phi, append(added, guarded, after), after
	}
	for _, next := range check.to {
		next.from[slices.Index(next.from, w.block)] = check
	}
	b.absorb(check)
	return added
}

func (l earlyLoad) build(out *ir.Builder) *ir.Value {
	element := out.Op(ir.Offset, ir.Global, l.buffer, out.Binary(ir.Mul, l.index, ir.Int(l.size), false))
	moved := *l.load
	moved.Args = []*ir.Value{out.Element(element, ir.Int(l.field), 1)}
	return out.Emit(&moved)
}
