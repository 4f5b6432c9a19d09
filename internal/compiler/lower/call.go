package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// frame is a call that is being inlined.
type frame struct {
	pkg      *packages.Package
	body     *ast.BlockStmt
	vars     map[*types.Var]*place
	typeArgs map[*types.TypeParam]types.Type
	caller   *frame
	calledAt token.Pos
	targets  []target
	// givenFuncs has the functions among its arguments, and givenTypes its type arguments.
	givenFuncs []any
	givenTypes []types.Type

	signature *types.Signature
	results   []*variable
	returns   int
	end       *ir.Label
}

// closure is a function that is known while compiling: fn, or else literal.
type closure struct {
	fn       *types.Func
	typeArgs []types.Type
	receiver value

	literal *ast.FuncLit
	around  frame
}

// named returns the name of the function or method that e denotes, if any.
func (l *lowerer) named(e ast.Expr) *ast.Ident {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return l.named(ast.Unparen(e.X))
	case *ast.IndexListExpr:
		return l.named(ast.Unparen(e.X))
	case *ast.SelectorExpr:
		return l.named(e.Sel)
	case *ast.Ident:
		if _, ok := l.info().Uses[e].(*types.Func); ok {
			return e
		}
	}
	return nil
}

// function returns nil unless e is a literal, or names a function or method.
func (l *lowerer) function(e ast.Expr) *closure {
	if literal, ok := e.(*ast.FuncLit); ok {
		return &closure{literal: literal, around: frame{pkg: l.frame.pkg, vars: maps.Clone(l.frame.vars), typeArgs: l.frame.typeArgs}}
	}
	name := l.named(e)
	if name == nil {
		return nil
	}
	fn := l.info().Uses[name].(*types.Func)
	if fn.Signature().Recv() == nil {
		return &closure{fn: fn, typeArgs: l.resolveAll(l.info().Instances[name].TypeArgs)}
	}
	selector := e.(*ast.SelectorExpr)
	if l.info().Selections[selector].Kind() == types.MethodExpr {
		l.refuse("a kernel cannot use a method expression: use a function literal")
	}
	// Under a type parameter, the method is known only now.
	l.count(l.typeOf(selector.X))
	method, path, _ := types.LookupFieldOrMethod(l.typeOf(selector.X), true, fn.Pkg(), fn.Name())
	c := &closure{fn: method.(*types.Func)}
	p := l.through(l.follow(l.place(selector.X), path[:len(path)-1]))
	if _, byAddress := types.Unalias(c.fn.Signature().Recv().Type()).(*types.Pointer); byAddress {
		c.receiver = value{{static: p}}
	} else {
		c.receiver = l.load(p)
	}
	if t, ok := types.Unalias(p.typ).(*types.Named); ok {
		c.typeArgs = l.resolveAll(t.TypeArgs())
	}
	return c
}

func (l *lowerer) call(e *ast.CallExpr) []value {
	defer l.at(e)()
	switch fun := l.info().Types[e.Fun]; {
	case fun.IsType():
		return []value{l.conversion(e.Args[0], l.typeOf(e.Fun))}
	case fun.IsBuiltin():
		return l.builtin(e)
	}
	c, ok := l.expr(e.Fun)[0].static.(*closure)
	if !ok {
		l.refuse("a kernel can call only a function that is not nil, and can only range over Items")
	}
	signature, ok := l.typeOf(e.Fun).Underlying().(*types.Signature)
	if !ok || signature.Variadic() && !e.Ellipsis.IsValid() {
		l.refuse("a kernel cannot make a variadic call, which allocates a slice")
	}
	return l.invoke(c, l.exprs(e.Args, l.typesOf(signature.Params())))
}

func (l *lowerer) typesOf(list *types.Tuple) (out []types.Type) {
	for v := range list.Variables() {
		out = append(out, l.resolve(v.Type()))
	}
	return out
}

func (l *lowerer) conversion(e ast.Expr, to types.Type) value {
	if _, ok := to.Underlying().(*types.Basic); ok {
		s := l.scalar(to)
		if c := l.info().Types[e].Value; c != nil {
			return one(l.wrap(l.constant(c, s), s))
		}
		return one(l.convert(l.expr(e)[0].v, l.scalar(l.typeOf(e)), s))
	}
	v := l.exprAs(e, to)
	if isHandle(to) != isHandle(l.typeOf(e)) {
		l.refuse("a kernel cannot convert a Group or an Item")
	}
	from, ok := l.typeOf(e).Underlying().(*types.Slice)
	if _, stays := to.Underlying().(*types.Slice); !ok || stays {
		return v
	}
	pointer, byAddress := to.Underlying().(*types.Pointer)
	if byAddress {
		to = pointer.Elem()
	}
	l.check(l.Compare(ir.Le, ir.Int(int(to.Underlying().(*types.Array).Len())), v[1].v, false), "the slice is shorter than the array that it is converted to")
	p := l.viewed(v, from.Elem(), ir.Int(0))
	if p.typ = to; byAddress {
		return value{{static: p}}
	}
	return l.load(p)
}

// invoke inlines a call.
func (l *lowerer) invoke(c *closure, args []value) []value {
	f := &frame{pkg: c.around.pkg, vars: map[*types.Var]*place{}, typeArgs: c.around.typeArgs, caller: l.frame, calledAt: l.pos, end: new(ir.Label)}
	if c.fn == nil {
		maps.Copy(f.vars, c.around.vars)
		f.body, f.signature = c.literal.Body, f.pkg.TypesInfo.TypeOf(c.literal).(*types.Signature)
	} else if results, ok := l.intrinsic(c, args); ok {
		return results
	} else {
		l.findBody(f, c)
	}
	f.noteGiven(c, args)
	switch n := f.repeats(); {
	case n == 0:
	case f.pkg.PkgPath != "math" || c.fn == nil || c.fn.Name() != "Pow" && c.fn.Name() != "pow":
		l.refuse("a kernel cannot use recursion: use a loop")
	case n > 1:
		// Pow turns a base of -Inf into -0 and calls itself, so it never gets this deep.
		return []value{one(ir.Float(ir.F64, 0))}
	}
	if l.calls++; len(l.Code)+l.calls > maxInstructions {
		l.refuse("the kernel has more than %d instructions once its calls are inlined", maxInstructions)
	}
	l.frame = f
	l.enter(c.receiver, args)
	l.statements(f.body.List)
	l.Mark(f.end)
	results := l.collect()
	l.frame, l.pos = f.caller, f.calledAt
	return results
}

func (f *frame) noteGiven(c *closure, args []value) {
	f.givenTypes = c.typeArgs
	for _, arg := range slices.Concat(args...) {
		if c, ok := arg.static.(*closure); ok && c.fn != nil {
			f.givenFuncs = append(f.givenFuncs, c.fn.Origin())
		} else if ok {
			f.givenFuncs = append(f.givenFuncs, c.literal)
		}
	}
}

// repeats counts the calls around f that are the same. A helper that is given
// other functions or types is not, since a program has only so many.
func (f *frame) repeats() (n int) {
	for around := f.caller; around != nil; around = around.caller {
		if around.body == f.body && slices.Equal(around.givenFuncs, f.givenFuncs) && slices.EqualFunc(around.givenTypes, f.givenTypes, types.Identical) {
			n++
		}
	}
	return n
}

func (l *lowerer) findBody(f *frame, c *closure) {
	pkg, decl, err := l.Func(c.fn)
	if l.must(err); decl == nil {
		l.refuse("a kernel cannot call %s, which has no body in Go", c.fn.FullName())
	}
	f.pkg, f.body, f.signature, f.typeArgs = pkg, decl.Body, c.fn.Origin().Signature(), map[*types.TypeParam]types.Type{}
	params := f.signature.TypeParams()
	if f.signature.Recv() != nil {
		params = f.signature.RecvTypeParams()
	}
	for i := range params.Len() {
		f.typeArgs[params.At(i)] = c.typeArgs[i]
	}
}

func (l *lowerer) enter(receiver value, args []value) {
	signature := l.frame.signature
	declare := func(v *types.Var, init value) {
		if l.pos = v.Pos(); v.Name() != "" && v.Name() != "_" {
			l.declare(v, init)
		}
	}
	if signature.Recv() != nil {
		declare(signature.Recv(), receiver)
	}
	for i, arg := range args {
		declare(signature.Params().At(i), arg)
	}
	for result := range signature.Results().Variables() {
		declare(result, nil)
		t := l.resolve(result.Type())
		slots := l.slots(t)
		l.frame.results = append(l.frame.results, &variable{first: l.zero(t), slots: slots, regs: l.registers(slots), depth: l.depth})
	}
}

func (l *lowerer) returnStatement(s *ast.ReturnStmt) {
	f := l.frame
	if l.items != nil && l.items.frame == f {
		l.refuse("an item cannot return for the others, which run at the same time: use continue")
	}
	wanted := l.typesOf(f.signature.Results())
	values := l.exprs(s.Results, wanted)
	for i := len(values); i < len(wanted); i++ {
		if p := f.vars[f.signature.Results().At(i)]; p != nil {
			values = append(values, l.load(p))
		} else {
			values = append(values, l.zero(wanted[i]))
		}
	}
	if !l.Reachable() {
		return
	}
	if len(s.Results) > 0 {
		l.setNamedResults(values)
	}
	f.returns++
	for i, v := range f.results {
		if f.returns == 1 {
			v.first = values[i]
		}
		v.set(l, 0, values[i])
	}
	l.Jump(f.end)
}

// setNamedResults assigns to those that a pointer, closure or slice may show to the caller.
func (l *lowerer) setNamedResults(values []value) {
	f := l.frame
	escapes := slices.ContainsFunc(slices.Concat(values...), func(x leaf) bool { return x.static != nil })
	for i, v := range values {
		p := f.vars[f.signature.Results().At(i)]
		if p == nil || p.of != nil && !escapes {
			continue
		}
		// Its own pointers and functions stay nil, so that a use of one is refused.
		v = slices.Clone(v)
		for j := range v {
			v[j].static = nil
		}
		l.store(p, v)
	}
}

// collect needs no registers if the function has only one way out.
func (l *lowerer) collect() (out []value) {
	for _, v := range l.frame.results {
		if l.frame.returns <= 1 {
			v.regs = nil
		}
		out = append(out, v.get(l, 0, len(v.slots)))
	}
	return out
}
