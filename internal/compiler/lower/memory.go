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
	// stored says why each object is in memory.
	stored map[*ir.Object]Stored
	// lengths has that of each parameter that is a slice, by its address.
	lengths map[*ir.Value]*ir.Value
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
	l.reserve(o.Space, (o.Size+15)&^15)
	l.noteStored(o, why)
	p := &place{typ: t, addr: ir.AddressOf(o), life: l.life}
	if init == nil {
		l.clear(p.addr, t, ir.Int(1))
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
	if !l.stale && !l.Region().In(ir.Failure) {
		v.Origin = &ir.Origin{Stack: l.stack(l.here())}
		l.noteWriteSite(v)
	}
	return l.Emit(v)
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
	for _, s := range slots {
		out = append(out, leaf{v: l.read(base, s)})
	}
	return out
}

func (l *lowerer) writeAll(base *ir.Value, slots []slot, v value) {
	for i, s := range slots {
		l.write(base, s, v[i].v)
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
		// Another group could change it between two items' reads.
		return l.broadcast(p.typ, func() value { return l.readAll(p.addr, slots) })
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

// byLeader has one item do something for the group, and the others wait for it.
func (l *lowerer) byLeader(build func()) {
	l.Within(ir.Leader, func() { l.If(l.leads, build) })
	l.barrier()
}

// broadcast has one item compute a value, and gives it to all.
func (l *lowerer) broadcast(t types.Type, compute func() value) (out value) {
	if grown := (sizeOf(t)+7)&^7 - l.mailbox.Size; grown > 0 {
		l.reserve(ir.Local, grown)
		l.mailbox.Size += grown
	}
	addr, slots := ir.AddressOf(l.mailbox), l.slots(t)
	var m message
	l.byLeader(func() {
		v := compute()
		m.stores = l.emitted(ir.Store, func() { l.writeAll(addr, slots, v) })
	})
	m.loads = l.emitted(ir.Load, func() { out = l.readAll(addr, slots) })
	l.barrier()
	l.messages = append(l.messages, m)
	return out
}

// message is a value's way through the mailbox.
type message struct{ stores, loads []*ir.Value }

// emitted returns the instructions of one kind that build appends.
func (l *lowerer) emitted(op ir.Op, build func()) []*ir.Value {
	from := len(l.Code)
	build()
	return slices.DeleteFunc(slices.Clone(l.Code[from:]), func(v *ir.Value) bool { return v.Op != op })
}

// dropUnreadMessages prunes the kernel. A message that held an atomic's result
// would cost a barrier, and make all the kernel's atomics ordered.
func (l *lowerer) dropUnreadMessages() {
	left, unread := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for _, v := range l.Prune().Code {
		left[v] = true
	}
	for _, m := range l.messages {
		read := slices.ContainsFunc(m.loads, func(v *ir.Value) bool { return left[v] })
		for _, store := range m.stores {
			unread[store] = !read
		}
	}
	l.Code = slices.DeleteFunc(l.Code, func(v *ir.Value) bool { return unread[v] })
}
