package lower

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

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
		l.reused += grown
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

// forGroup is broadcast outside item loops. Inside one, each item computes its own value.
func (l *lowerer) forGroup(t types.Type, compute func() value) value {
	if l.items != nil {
		return compute()
	}
	return l.broadcast(t, compute)
}

// readForGroup reads a buffer or a global outside item loops. Another group could
// change it between two items' reads, which would make them part ways if a
// branch depends on it. That is known only later, so it is read in both ways.
func (l *lowerer) readForGroup(p *place) value {
	slots := l.slots(p.typ)
	direct := l.emitted(ir.Load, func() { l.readAll(p.addr, slots) })
	v := l.broadcast(p.typ, func() value { return l.readAll(p.addr, slots) })
	l.messages[len(l.messages)-1].direct = direct
	return v
}

// message is a value's way through the mailbox.
type message struct {
	stores, loads []*ir.Value
	// direct, if set, has each item's own reading of the same numbers.
	direct []*ir.Value
}

// emitted returns the instructions of one kind that build appends.
func (l *lowerer) emitted(op ir.Op, build func()) []*ir.Value {
	from := len(l.Code)
	build()
	return slices.DeleteFunc(slices.Clone(l.Code[from:]), func(v *ir.Value) bool { return v.Op != op })
}

// dropNeedlessMessages prunes the kernel. A message costs barriers, and one that
// holds an atomic's result would make other atomics ordered.
func (l *lowerer) dropNeedlessMessages() {
	l.Return()
	steering := l.Steering()
	replacements := map[*ir.Value]*ir.Value{}
	for _, m := range l.messages {
		if !slices.ContainsFunc(m.loads, func(v *ir.Value) bool { return steering[v] }) {
			for i, v := range m.direct {
				replacements[m.loads[i]] = v
			}
		}
	}
	for _, v := range l.Code {
		for i, arg := range v.Args {
			v.Args[i] = cmp.Or(replacements[arg], arg)
		}
	}
	l.dropUnreadMessages()
}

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
