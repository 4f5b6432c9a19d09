package lower

import (
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// storage is the memory of a kernel's variables.
type storage struct {
	// used counts the bytes in each address space.
	used [ir.Private + 1]int
	// reused counts those of them that every round of a loop uses again, even if it is unrolled.
	reused int
	// stored says why each object is in memory.
	stored map[*ir.Object]Stored
}

func nameOf(text string, t types.Type) ir.Name {
	if array, ok := t.Underlying().(*types.Array); ok {
		return ir.Name{Text: text, Element: sizeOf(array.Elem())}
	}
	return ir.Name{Text: text}
}

// allocate returns memory of the item or of the group for a plain type. It is zero if init is nil.
func (l *lowerer) allocate(of origin, t types.Type, init value, why string) *place {
	// The alignment lets drivers merge neighbouring accesses.
	o := &ir.Object{Name: nameOf(of.name(), t), Space: ir.Local, Size: max(sizeOf(t), 1), Align: 16}
	if l.items != nil {
		o.Space = ir.Private
	}
	l.reserve(o.Space, o.Room())
	l.noteStored(o, why)
	p := &place{typ: t, addr: ir.AddressOf(o), life: l.life}
	if init == nil {
		l.Op(ir.Declare, ir.Void, p.addr)
		l.Within(ir.Zeroing, func() { l.clear(p.addr, t, ir.Int(1)) })
	} else {
		l.store(p, init)
	}
	return p
}

// clear zeroes n elements. Outside an item loop, the items share the work.
func (l *lowerer) clear(addr *ir.Value, elem types.Type, n *ir.Value) {
	size := int(sizes.Alignof(elem))
	if addr.Op == ir.Address && n.Is(1) && size < 4 && sizeOf(elem)%4 == 0 && addr.Object.Align >= 4 {
		size = 4
	}
	words := l.Binary(ir.Mul, n, ir.Int(sizeOf(elem)/size), false)
	write := func(i *ir.Value) {
		l.write(l.Element(addr, i, size), slot{kind: integer, size: size}, ir.Constant(integerOf(size), 0))
	}
	if l.items != nil {
		l.strided(ir.Int(0), words, ir.Int(1), write)
		return
	}
	l.Within(ir.Shared, func() { l.strided(l.rank, words, l.population, write) })
	l.barrier()
}

// strided runs body for from, from+step and so on, below limit. from is below step.
func (l *lowerer) strided(from, limit, step *ir.Value, body func(i *ir.Value)) {
	if limit.Op != ir.Const || step.Op != ir.Const || limit.Bits > maxUnrolled*step.Bits {
		l.looping(func() { l.Count(from, limit, step, body) })
		return
	}
	for done := uint64(0); done < limit.Bits; done += step.Bits {
		i := l.Binary(ir.Add, from, ir.Int(int(done)), false)
		l.If(l.Compare(ir.Lt, i, limit, false), func() { body(i) })
	}
}

// access emits v, which touches memory, with its place in the source.
func (l *lowerer) access(v *ir.Value) *ir.Value {
	v.Origin = l.originHere()
	return l.Emit(v)
}

func (l *lowerer) originHere() *ir.Origin {
	if l.stale || l.Region().In(ir.Failure) {
		return nil
	}
	o := &ir.Origin{Stack: l.stack(l.here())}
	l.noteOrigin(o)
	return o
}

func (l *lowerer) read(base *ir.Value, s slot) *ir.Value {
	v := &ir.Value{Op: ir.Load, Type: s.irType(), Args: []*ir.Value{l.Element(base, ir.Int(s.offset), 1)}, Size: s.size, Signed: s.signed, Max: s.most()}
	if s.kind == boolean {
		v.Type = ir.I32
		return l.Compare(ir.Ne, l.access(v), word(0), false)
	}
	return l.access(v)
}

func (l *lowerer) write(base *ir.Value, s slot, v *ir.Value) {
	if s.kind == boolean {
		v = l.Select(v, word(1), word(0))
	}
	l.access(&ir.Value{Op: ir.Store, Args: []*ir.Value{l.Element(base, ir.Int(s.offset), 1), v}, Size: s.size})
}

func (l *lowerer) readAll(base *ir.Value, slots []slot) (out value) {
	loads := l.emitted(ir.Load, func() {
		for _, s := range slots {
			out = append(out, leaf{v: l.read(base, s)})
		}
	})
	markRuns(loads, slots)
	return out
}

func (l *lowerer) writeAll(base *ir.Value, slots []slot, v value) {
	stores := l.emitted(ir.Store, func() {
		for i, s := range slots {
			l.write(base, s, v[i].v)
		}
	})
	markRuns(stores, slots)
}

// markRuns finds the accesses to one value that a wide instruction could make. The
// value's size must be a multiple of its width, or else few in an array would be aligned.
func markRuns(accesses []*ir.Value, slots []slot) {
	if len(accesses) < 2 {
		return
	}
	const widest = 16
	last := slots[len(slots)-1]
	edges := (last.offset + last.size) | widest
	width := edges & -edges
	for i, first := range slots {
		count := width / first.size
		if first.offset%width != 0 || count < 2 || width < 4 || i+count > len(slots) {
			continue
		}
		differs := slices.ContainsFunc(slots[i:i+count], func(s slot) bool { return s.size != first.size })
		if differs || slots[i+count-1].offset != first.offset+width-first.size {
			continue
		}
		run := &ir.Run{Count: count}
		for _, v := range accesses[i : i+count] {
			v.Run = run
		}
	}
}

func (l *lowerer) loadMemory(p *place) value {
	slots := l.slots(p.typ)
	switch {
	case len(slots) == 0:
		return value{}
	case p.table:
		return l.readTable(p.addr, slots)
	case l.items != nil:
		l.noteAccess(p.addr, slots, reads)
		return l.readAll(p.addr, slots)
	case p.addr.Type == ir.Global:
		return l.readForGroup(p)
	}
	v := l.readAll(p.addr, slots)
	l.barrier()
	return v
}

func (l *lowerer) storeMemory(p *place, v value) {
	addr, slots := l.writable(p, ""), l.slots(p.typ)
	if l.items != nil {
		l.noteAccess(addr, slots, writes)
		l.writeAll(addr, slots, v)
		return
	}
	l.byLeader(func() { l.writeAll(addr, slots, v) })
}
