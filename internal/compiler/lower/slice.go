package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/report"
)

// A slice's leaves are its start, its length and its capacity. A string has the first two.

// elemOf returns the type of the elements of a slice or string.
func elemOf(t types.Type) types.Type {
	if s, ok := t.Underlying().(*types.Slice); ok {
		return s.Elem()
	}
	return types.Typ[types.Byte]
}

// sliceOf returns all of an array as a slice.
func (l *lowerer) sliceOf(p *place) value {
	start := l.use(p, []slot{{kind: sequence}}, func(p *place) value {
		if p.of == nil {
			return value{l.pointerTo(p)}
		}
		if plain(p.of.typ) {
			l.needMemory(p.of, "is sliced")
		}
		id := identity{form: toElements, typ: l.canonical(p.typ)}
		return value{l.reference(id, []slot{{kind: pointer}, lengthSlot}, value{l.pointerTo(p), {v: ir.Int(0)}}, nil)}
	})
	n := leaf{v: ir.Int(int(p.typ.Underlying().(*types.Array).Len()))}
	return value{start[0], n, n}
}

// advance moves the start of a slice on by some elements.
func (l *lowerer) advance(start leaf, elem types.Type, by *ir.Value) leaf {
	start.choices = slices.Clone(start.choices)
	for i, c := range start.choices {
		switch c.form {
		case toMemory, toTable:
			start.choices[i].parts = one(l.Element(c.address(), by, sizeOf(elem)))
		case toElements:
			start.choices[i].parts = value{c.parts[0], {v: l.Binary(ir.Add, c.parts[1].v, by, false)}}
		}
	}
	return start
}

// viewed returns an element of a slice or string, at an index that has been checked.
func (l *lowerer) viewed(slice value, elem types.Type, index *ir.Value) *place {
	return l.forkOn(l.advance(slice[0].withoutNil(), elem, index), elem, func(c choice) *place {
		if c.form == toElements {
			return l.elementOf(l.pointee(c.parts[0], c.typ), c.parts[1].v)
		}
		return l.pointee(c.leaf(), elem)
	})
}

// bound is an index or a bound of a slice, as an int.
type bound struct {
	*ir.Value
	signed bool
}

func (l *lowerer) bound(e ast.Expr) bound {
	if c := l.info().Types[e].Value; c != nil {
		return bound{l.constant(c, intSlot), true}
	}
	signed := l.scalar(l.typeOf(e)).signed
	return bound{l.Convert(l.expr(e)[0].v, ir.I64, signed), signed}
}

func (l *lowerer) index(e *ast.IndexExpr) *place {
	const reason = "index out of range"
	l.count(l.typeOf(e.X))
	p := l.through(l.place(e.X))
	if array, ok := p.typ.Underlying().(*types.Array); ok {
		i := l.bound(e.Index)
		l.checkBound(i, ir.Lt, ir.Int(int(array.Len())), reason, report.Index)
		return l.elementOf(p, i.Value)
	}
	view, i := l.load(p), l.bound(e.Index)
	l.checkBound(i, ir.Lt, view[1].v, reason, report.Index)
	return l.viewed(view, elemOf(p.typ), i.Value)
}

func (l *lowerer) slice(e *ast.SliceExpr) value {
	t := l.typeOf(e)
	p := l.through(l.place(e.X))
	var view value
	if _, ok := p.typ.Underlying().(*types.Array); ok {
		view = l.sliceOf(p)
	} else {
		view = l.load(p)
	}
	_, hasCapacity := p.typ.Underlying().(*types.Slice)
	kinds := sliceBounds(e.Slice3, hasCapacity)
	most := bound{view[len(view)-1].v, true}
	bounds := []bound{{ir.Int(0), true}, {view[1].v, true}, most, most}
	given := []ast.Expr{e.Low, e.High, e.Max}
	for i, b := range given {
		if b != nil {
			bounds[i] = l.bound(b)
		}
	}
	for i := 2; i >= 0; i-- {
		if given[i] != nil && bounds[i].Value != bounds[i+1].Value {
			l.checkBound(bounds[i], ir.Le, bounds[i+1].Value, "slice bounds out of range", kinds[i])
		}
	}
	out := value{l.advance(view[0], elemOf(t), bounds[0].Value)}
	for _, end := range bounds[1:l.count(t)] {
		out = append(out, leaf{v: l.span(bounds[0].Value, end.Value)})
	}
	return out
}

// sliceBounds says how Go words a wrong low, high and max.
func sliceBounds(hasMax, hasCapacity bool) [3]report.Bounds {
	switch {
	case hasMax && hasCapacity:
		return [3]report.Bounds{report.LowOverHigh3, report.HighOverMax, report.MaxOverCapacity}
	case hasMax:
		return [3]report.Bounds{report.LowOverHigh3, report.HighOverMax, report.MaxOverLength}
	case hasCapacity:
		return [3]report.Bounds{report.LowOverHigh, report.HighOverCapacity}
	}
	return [3]report.Bounds{report.LowOverHigh, report.HighOverLength}
}

// span returns to-from, which is a constant for s[i:i+n]. The bounds have been checked.
func (l *lowerer) span(from, to *ir.Value) *ir.Value {
	if to.Op == ir.Add && to.Args[0] == from {
		return to.Args[1]
	}
	n := l.Binary(ir.Sub, to, from, true)
	if n.Op == ir.Sub && n != to {
		n.Max = min(n.Max, to.Max, maxLength)
	}
	return n
}

// toArray converts a slice to an array, or to a pointer to one.
func (l *lowerer) toArray(slice value, to types.Type) value {
	ptr, byAddress := to.Underlying().(*types.Pointer)
	if byAddress {
		to = ptr.Elem()
	}
	array := to.Underlying().(*types.Array)
	n := bound{ir.Int(int(array.Len())), true}
	l.checkBound(n, ir.Le, slice[1].v, "the slice is shorter than the array that it is converted to", report.ArrayOverSlice)
	start := slice[0]
	if array.Len() > 0 {
		start = start.withoutNil()
	}
	inRegisters := slices.ContainsFunc(start.choices, func(c choice) bool { return c.form == toElements })
	switch {
	case byAddress && inRegisters:
		l.refuse("a slice of a variable that holds pointers, slices or functions cannot be converted to a pointer")
	case byAddress:
		return value{start}
	case !inRegisters:
		return l.load(l.pointee(start.withoutNil(), to))
	}
	out := make(value, 0, len(l.slots(to)))
	for i := range int(array.Len()) {
		out = append(out, l.load(l.viewed(slice, array.Elem(), ir.Int(i)))...)
	}
	return out
}

func (l *lowerer) clearSlice(slice value, elem types.Type) {
	l.dispatch(slice[0].withoutNil(), nil, func(c choice) value {
		if c.form != toElements {
			l.clear(l.writable(l.pointee(c.leaf(), elem), ""), elem, slice[1].v)
			return nil
		}
		l.strided(ir.Int(0), slice[1].v, ir.Int(1), func(i *ir.Value) { l.store(l.viewed(value{c.leaf()}, elem, i), l.zero(elem)) })
		return nil
	})
}
