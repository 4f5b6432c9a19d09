package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func (l *lowerer) info() *types.Info { return l.frame.pkg.TypesInfo }

func (l *lowerer) typeOf(e ast.Expr) types.Type {
	t := l.info().TypeOf(e)
	if t == nil || t == types.Typ[types.Invalid] {
		l.refuse("this has no type, because of an error that go vet shows")
	}
	return l.resolve(t)
}

// exprAs evaluates e where a t is wanted.
func (l *lowerer) exprAs(e ast.Expr, t types.Type) value {
	defer l.at(e)()
	if l.count(t); l.info().Types[e].IsNil() {
		return l.zero(t)
	}
	return l.expr(e)
}

func (l *lowerer) expr(e ast.Expr) value {
	defer l.at(e)()
	t := l.typeOf(e)
	if c := l.info().Types[e].Value; c != nil {
		// Package math has a form in Go behind each one in assembly.
		if id, ok := e.(*ast.Ident); ok && l.frame.pkg.PkgPath == "math" && strings.HasPrefix(id.Name, "haveArch") {
			c = constant.MakeBool(false)
		}
		return one(l.constant(c, l.scalar(t)))
	}
	if f := l.function(e); f != nil {
		return value{{static: f}}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.expr(e.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return l.load(l.place(e))
	case *ast.CompositeLit:
		return l.literal(e)
	case *ast.SliceExpr:
		return l.slice(e)
	case *ast.UnaryExpr:
		return l.unary(e)
	case *ast.BinaryExpr:
		return one(l.binary(e))
	case *ast.CallExpr:
		return l.call(e)[0]
	}
	l.refuse("a kernel cannot use interfaces")
	return nil
}

// exprs evaluates a list, or one call with several results. A nil type stands for any.
func (l *lowerer) exprs(list []ast.Expr, wanted []types.Type) (out []value) {
	if len(list) == 1 && len(wanted) > 1 {
		call, ok := ast.Unparen(list[0]).(*ast.CallExpr)
		if !ok {
			l.refuse("a kernel cannot use maps, channels or interfaces")
		}
		for _, t := range wanted {
			if t != nil {
				l.count(t)
			}
		}
		return l.call(call)
	}
	for i, e := range list {
		if wanted[i] == nil {
			out = append(out, l.expr(e))
		} else {
			out = append(out, l.exprAs(e, wanted[i]))
		}
	}
	return out
}

// place evaluates e without reading it, if it is a variable or a part of one.
func (l *lowerer) place(e ast.Expr) *place {
	defer l.at(e)()
	if c := l.info().Types[e].Value; c != nil || l.named(e) != nil {
		return l.temporary(types.Default(l.typeOf(e)), l.expr(e))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.place(e.X)
	case *ast.Ident:
		v, ok := l.info().ObjectOf(e).(*types.Var)
		if !ok {
			l.refuse("a kernel cannot compare pointers, functions or slices: compare indices or lengths")
		}
		if p := l.frame.vars[v]; p != nil {
			return p
		}
		return l.packageVariable(v)
	case *ast.StarExpr:
		return l.through(l.place(e.X))
	case *ast.SelectorExpr:
		if l.info().Selections[e] == nil {
			return l.place(e.Sel)
		}
		return l.follow(l.place(e.X), l.info().Selections[e].Index())
	case *ast.IndexExpr:
		return l.index(e)
	}
	return l.temporary(l.typeOf(e), l.expr(e))
}

// through returns what p points to, if it is a pointer.
func (l *lowerer) through(p *place) *place {
	pointer, ok := p.typ.Underlying().(*types.Pointer)
	if !ok {
		return p
	}
	// A conversion may have changed the type.
	out := *l.deref(l.load(p))
	out.typ = pointer.Elem()
	return &out
}

// follow selects fields, embedded ones too.
func (l *lowerer) follow(p *place, path []int) *place {
	for _, i := range path {
		p = l.fieldOf(l.through(p), i)
	}
	return p
}

// intExpr evaluates an index of any type as an int.
func (l *lowerer) intExpr(e ast.Expr) *ir.Value {
	if c := l.info().Types[e].Value; c != nil {
		return l.constant(c, intSlot)
	}
	return l.Convert(l.expr(e)[0].v, ir.I64, l.scalar(l.typeOf(e)).signed)
}

func (l *lowerer) index(e *ast.IndexExpr) *place {
	var p *place
	if c := l.info().Types[e.X].Value; c != nil {
		p = l.constantString(constant.StringVal(c))
	} else {
		l.count(l.typeOf(e.X))
		p = l.through(l.place(e.X))
	}
	if array, ok := p.typ.Underlying().(*types.Array); ok {
		i := l.intExpr(e.Index)
		l.check(l.Compare(ir.Lt, i, ir.Int(int(array.Len())), false), "index out of range")
		return l.elementOf(p, i)
	}
	view, i := l.load(p), l.intExpr(e.Index)
	l.check(l.Compare(ir.Lt, i, view[1].v, false), "index out of range")
	return l.viewed(view, p.typ.Underlying().(*types.Slice).Elem(), i)
}

func (l *lowerer) slice(e *ast.SliceExpr) value {
	l.count(l.typeOf(e))
	var view value
	p := l.through(l.place(e.X))
	if array, ok := p.typ.Underlying().(*types.Array); ok {
		n := leaf{v: ir.Int(int(array.Len()))}
		view = value{{v: l.addressOf(p, "is sliced"), depth: p.depth}, n, n}
	} else {
		view = l.load(p)
	}
	bounds := []*ir.Value{ir.Int(0), view[1].v, view[2].v, view[2].v}
	for i, given := range []ast.Expr{e.Low, e.High, e.Max} {
		if given != nil {
			bounds[i] = l.intExpr(given)
		}
	}
	for i := 2; i >= 0; i-- {
		if bounds[i] != bounds[i+1] && (i != 1 || e.High != nil) {
			l.check(l.Compare(ir.Le, bounds[i], bounds[i+1], false), "slice bounds out of range")
		}
	}
	out := value{{v: l.viewed(view, l.typeOf(e).Underlying().(*types.Slice).Elem(), bounds[0]).addr, depth: view[0].depth}}
	for _, end := range bounds[1:3] {
		out = append(out, leaf{v: l.span(bounds[0], end)})
	}
	return out
}

// span returns to-from, which is a constant for s[i:i+n].
func (l *lowerer) span(from, to *ir.Value) *ir.Value {
	if to.Op == ir.Add && to.Args[0] == from {
		return to.Args[1]
	}
	return l.Binary(ir.Sub, to, from, true)
}

// part is an element of a composite literal.
type part struct {
	expr          ast.Expr
	typ           types.Type
	offset, first int
	blank         bool
}

func (l *lowerer) parts(e *ast.CompositeLit, t types.Type) (out []part) {
	index := -1
	for _, elt := range e.Elts {
		var key ast.Expr
		if pair, ok := elt.(*ast.KeyValueExpr); ok {
			key, elt = pair.Key, pair.Value
		}
		index++
		switch u := t.Underlying().(type) {
		case *types.Array:
			if key != nil {
				index = int(l.intExpr(key).Bits)
			}
			out = append(out, part{elt, u.Elem(), index * sizeOf(u.Elem()), index * l.count(u.Elem()), false})
		case *types.Struct:
			for i := range u.NumFields() {
				if key != nil && u.Field(i).Name() == key.(*ast.Ident).Name {
					index = i
				}
			}
			first, _ := l.field(u, index)
			out = append(out, part{elt, u.Field(index).Type(), offsetOf(u, index), first, u.Field(index).Name() == "_"})
		}
	}
	return out
}

func (l *lowerer) literal(e *ast.CompositeLit) value {
	t := l.typeOf(e)
	switch t.Underlying().(type) {
	case *types.Slice, *types.Pointer:
		l.refuse("this literal is a heap allocation, which a kernel cannot make: use an array or a struct")
	}
	out := l.zero(t)
	for _, p := range l.parts(e, t) {
		if v := l.exprAs(p.expr, p.typ); !p.blank {
			copy(out[p.first:], v)
		}
	}
	return out
}

func (l *lowerer) unary(e *ast.UnaryExpr) value {
	switch e.Op {
	case token.ARROW:
		l.refuse("a kernel cannot use channels")
	case token.AND:
		if _, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			l.refuse("the address of a literal is a heap allocation, which a kernel cannot make: declare a variable")
		}
		return value{{static: l.place(e.X)}}
	}
	s, x := l.scalar(l.typeOf(e.X)), l.expr(e.X)[0].v
	switch e.Op {
	case token.SUB:
		x = l.negate(x, s)
	case token.XOR:
		x = l.complement(x, s)
	case token.NOT:
		x = l.Not(x)
	}
	return one(x)
}

func (l *lowerer) binary(e *ast.BinaryExpr) *ir.Value {
	switch e.Op {
	case token.LAND, token.LOR:
		result, yes, no, end := l.newVar(ir.Bool), new(ir.Label), new(ir.Label), new(ir.Label)
		l.condition(e, yes, no)
		for i, label := range []*ir.Label{yes, no} {
			l.Mark(label)
			l.Set(result, ir.Truth(i == 0))
			l.Jump(end)
		}
		l.Mark(end)
		return l.Get(result)
	case token.EQL:
		return l.equal(l.expr(e.X), l.expr(e.Y))
	case token.NEQ:
		return l.Not(l.equal(l.expr(e.X), l.expr(e.Y)))
	}
	x := l.expr(e.X)[0].v
	return l.operator(e.Op, e.OpPos, e.Y, l.scalar(l.typeOf(e.X)))(x)
}

// operator evaluates the right operand, and returns what applies op to the left one.
func (l *lowerer) operator(op token.Token, pos token.Pos, right ast.Expr, s slot) func(x *ir.Value) *ir.Value {
	shifts := op == token.SHL || op == token.SHR
	var y *ir.Value
	signedCount := false
	if shifts && l.info().Types[right].Value != nil {
		y = l.intExpr(right)
	} else {
		y, signedCount = l.expr(right)[0].v, l.scalar(l.typeOf(right)).signed
	}
	return func(x *ir.Value) *ir.Value {
		defer l.at(&ast.Ident{NamePos: pos})()
		if shifts {
			return l.shift(op, x, s, y, signedCount)
		}
		if _, ok := operations[op]; ok {
			return l.arithmetic(op, x, y, s)
		}
		return l.order(op, x, y, s)
	}
}
