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
	// Only in the count of a shift does a number that is no constant stay untyped.
	// The Go compiler makes it a uint, unless it is a rune.
	if hasInfo(t, types.IsUntyped) && hasInfo(t, types.IsNumeric) && l.info().Types[e].Value == nil && t != types.Typ[types.UntypedRune] {
		return types.Typ[types.Uint]
	}
	return l.resolve(types.Default(t))
}

// exprAs evaluates e where a t is wanted.
func (l *lowerer) exprAs(e ast.Expr, t types.Type) value {
	defer l.at(e)()
	l.count(t)
	switch known := l.info().Types[e]; {
	case known.IsNil():
		return l.zero(t)
	case known.Value != nil && hasInfo(known.Type, types.IsUntyped) && hasInfo(t, types.IsNumeric):
		if hasInfo(t, types.IsUnsigned) && constant.Sign(known.Value) < 0 {
			l.refuse("Go's compilers disagree on the type of a negative constant in the count of a shift: convert it")
		}
		return l.constantAs(known.Value, t)
	}
	return l.assignable(l.expr(e), l.typeOf(e), t)
}

func (l *lowerer) constantAs(c constant.Value, t types.Type) value {
	switch {
	case isString(t) && c.Kind() == constant.String:
		return l.constantString(constant.StringVal(c))
	case isString(t):
		code, _ := constant.Int64Val(c)
		return l.constantString(string(rune(code)))
	case isComplex(t):
		s := l.slots(t)[0]
		return value{{v: l.constant(constant.Real(c), s)}, {v: l.constant(constant.Imag(c), s)}}
	}
	return one(l.constant(c, l.scalar(t)))
}

// expr evaluates e, apart from what has been hoisted out of it.
func (l *lowerer) expr(e ast.Expr) value {
	defer l.at(e)()
	if ready := l.hoisted(e); ready != nil {
		return ready[0]
	}
	if since, ok := l.frame.steady[e]; ok {
		return l.steadyExpr(e, since)
	}
	t := l.typeOf(e)
	if c := l.info().Types[e].Value; c != nil {
		// Package math has a form in Go behind each one in assembly.
		if id, ok := e.(*ast.Ident); ok && l.frame.pkg.PkgPath == "math" && strings.HasPrefix(id.Name, "haveArch") {
			c = constant.MakeBool(false)
		}
		return l.constantAs(c, t)
	}
	if l.named(e) != nil {
		return value{l.function(e)}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.expr(e.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return l.load(l.place(e))
	case *ast.FuncLit:
		return value{l.closure(e)}
	case *ast.CompositeLit:
		return l.literal(e)
	case *ast.SliceExpr:
		return l.slice(e)
	case *ast.UnaryExpr:
		return l.unary(e)
	case *ast.BinaryExpr:
		return l.binary(e)
	}
	return l.results(e)[0]
}

// results evaluates a call or a type assertion, which may have any number of them.
func (l *lowerer) results(e ast.Expr) []value {
	e = ast.Unparen(e)
	defer l.at(e)()
	if ready := l.hoisted(e); ready != nil {
		return ready
	}
	switch e := e.(type) {
	case *ast.CallExpr:
		return l.call(e)
	case *ast.TypeAssertExpr:
		return l.assertion(e)
	}
	l.refuse("a kernel cannot use maps or channels")
	return nil
}

// typesOfList returns those of a list of expressions, or of the results of its only one.
func (l *lowerer) typesOfList(list []ast.Expr) (out []types.Type) {
	for _, e := range list {
		if several, ok := l.typeOf(e).(*types.Tuple); ok {
			return l.typesOf(several)
		}
		out = append(out, l.typeOf(e))
	}
	return out
}

// exprs evaluates a list, or one expression with several results. A nil type stands for any.
func (l *lowerer) exprs(list []ast.Expr, wanted []types.Type) (out []value) {
	if len(list) == 1 && len(wanted) > 1 {
		given := l.typesOfList(list)
		for i, v := range l.results(list[0]) {
			if wanted[i] != nil {
				v = l.assignable(v, types.Default(given[i]), wanted[i])
			}
			out = append(out, v)
		}
		return out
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
	if l.info().Types[e].Value != nil || l.named(e) != nil || l.frame.ready[e] != nil {
		return l.temporary(l.typeOf(e), l.expr(e))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.place(e.X)
	case *ast.Ident:
		v, ok := l.info().ObjectOf(e).(*types.Var)
		if !ok {
			l.refuse("this has no type, because of an error that go vet shows")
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

func (l *lowerer) unary(e *ast.UnaryExpr) value {
	switch e.Op {
	case token.ARROW:
		l.refuse("a kernel cannot use channels")
	case token.AND:
		if literal, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return value{l.pointerTo(l.literalPlace(literal, l.typeOf(literal)))}
		}
		return value{l.pointerTo(l.place(e.X))}
	}
	t := l.typeOf(e)
	var out value
	for _, x := range l.exprAs(e.X, t) {
		switch s := l.slots(t)[0]; e.Op {
		case token.SUB:
			x.v = l.negate(x.v, s)
		case token.XOR:
			x.v = l.complement(x.v, s)
		case token.NOT:
			x.v = l.Not(x.v)
		}
		out = append(out, x)
	}
	return out
}

func (l *lowerer) binary(e *ast.BinaryExpr) value {
	switch e.Op {
	case token.LAND, token.LOR:
		result, yes, no := l.newJoin([]slot{boolSlot}), new(ir.Label), new(ir.Label)
		l.Within(ir.Conditional, func() {
			l.condition(e, yes, no)
			for i, label := range []*ir.Label{yes, no} {
				l.Mark(label)
				l.arrive(result, one(ir.Truth(i == 0)))
			}
		})
		return l.gather(result)
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		t := l.comparedAs(e.X, e.Y)
		x := l.exprAs(e.X, t)
		y := l.exprAs(e.Y, t)
		return one(l.compare(e.Op, x, y, t))
	}
	t := l.typeOf(e)
	x := l.exprAs(e.X, t)
	return l.operator(e.Op, e.OpPos, e.Y, t)(x)
}

// operator evaluates the right operand, and returns what applies op to the left one, which is a t.
func (l *lowerer) operator(op token.Token, pos token.Pos, right ast.Expr, t types.Type) func(x value) value {
	shifts := op == token.SHL || op == token.SHR
	var y value
	signedCount := false
	switch {
	case isString(t):
		l.refuse("joining strings is a heap allocation, which a kernel cannot make")
	case !shifts:
		y = l.exprAs(right, t)
	case l.info().Types[right].Value != nil:
		y = one(l.bound(right).Value)
	default:
		y, signedCount = l.expr(right), l.scalar(l.typeOf(right)).signed
	}
	return func(x value) value {
		defer l.at(&ast.Ident{NamePos: pos})()
		switch {
		case shifts:
			return one(l.shift(op, x[0].v, l.scalar(t), y[0].v, signedCount))
		case isComplex(t):
			return l.complexArithmetic(op, x, y)
		}
		return one(l.arithmetic(op, x[0].v, y[0].v, l.scalar(t)))
	}
}

func (l *lowerer) conversion(e *ast.CallExpr) value {
	arg, to := e.Args[0], l.typeOf(e.Fun)
	l.count(to)
	known := l.info().Types[arg]
	if known.IsNil() || types.IsInterface(to) {
		return l.exprAs(arg, to)
	}
	if known.Value != nil && hasInfo(to, types.IsConstType) {
		v := l.constantAs(known.Value, to)
		if hasInfo(to, types.IsInteger) {
			return one(l.wrap(v[0].v, l.scalar(to)))
		}
		return v
	}
	v, from := l.expr(arg), l.typeOf(arg)
	_, fromSlice := from.Underlying().(*types.Slice)
	_, toSlice := to.Underlying().(*types.Slice)
	switch {
	case isHandle(to) != isHandle(from):
		l.refuse("a kernel cannot convert a Group, an Item or an ItemVar")
	case isString(to) && hasInfo(from, types.IsInteger):
		return l.stringOfRune(e, l.Convert(v[0].v, ir.I64, l.scalar(from).signed))
	case isString(from) != isString(to):
		if sizeOf(elemOf(from)) != 1 || sizeOf(elemOf(to)) != 1 {
			l.refuse("a conversion between a string and a slice of runes is a heap allocation, which a kernel cannot make: range over the string, or use package utf8")
		}
		if toSlice {
			return l.bytesOf(e, v)
		}
		return l.view(v)
	case hasInfo(to, types.IsNumeric):
		var out value
		for _, x := range v {
			out = append(out, leaf{v: l.convert(x.v, l.slots(from)[0], l.slots(to)[0])})
		}
		return out
	case fromSlice && !toSlice:
		return l.toArray(v, to)
	}
	return v
}
