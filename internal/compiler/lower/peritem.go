package lower

import (
	"go/types"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// A kernels.ItemVar is a pointer to a variable of the item, which is made outside item loops.

// asItem builds what each item does with its own variables between item loops. It cannot fail.
func (l *lowerer) asItem(build func()) {
	l.Within(ir.Items, func() {
		l.items = &itemLoop{races: newRaces(l.Region(), len(l.Code))}
		build()
		l.items = nil
	})
}

func (l *lowerer) perItem(t types.Type) (v value) {
	o := l.originOf(l.pathHere(), t)
	l.asItem(func() { v = value{l.pointerTo(l.newItemVariable(o, t))} })
	return v
}

func (l *lowerer) newItemVariable(o origin, t types.Type) *place {
	if l.count(t) > maxLeaves && plain(t) {
		return l.allocate(o, t, nil, "has more than 256 numbers")
	}
	if known := l.habitsOf(o); known.home == inMemory {
		return l.allocate(o, t, nil, known.why)
	}
	v := &variable{origin: o, typ: t, first: l.zero(t), inItem: true, life: l.life, born: l.begun}
	v.cells = l.cellsOf(&cell{life: l.life, history: l.historyOf(o), born: l.begun, perItem: true}, nil, l.slots(t))
	l.setCells(v.cells, v.first)
	l.registered[o] = append(l.registered[o], v)
	return &place{typ: t, of: v, life: l.life}
}

// ownValue is the method Of. Its pointer lasts no longer than the item's turn.
func (l *lowerer) ownValue(v leaf) value {
	if l.items == nil {
		l.refuse("an item's value can be reached only inside an item loop")
	}
	own := l.usableItemVar(v)
	for i, c := range own.choices {
		if !c.life.endsBefore(l.items.life) {
			own.choices[i].life = l.items.life
		}
	}
	return value{own}
}

func (l *lowerer) usableItemVar(v leaf) leaf {
	if len(v.withoutNil().choices) == 0 && l.Reachable() {
		l.refuse("this is a zero ItemVar: make it with kernels.PerItem")
	}
	return l.notNil(v)
}

// vote returns whether a kernels.ItemVar[bool] has that value for some item.
func (l *lowerer) vote(v leaf, wanted bool) *ir.Value {
	v = l.usableItemVar(v)
	var own *ir.Value
	l.asItem(func() { own = l.load(l.pointee(v, types.Typ[types.Bool]))[0].v })
	if !wanted {
		own = l.Not(own)
	}
	return l.Op(ir.Barrier, ir.Bool, own)
}
