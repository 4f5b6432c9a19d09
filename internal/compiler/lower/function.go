package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
)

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

// function returns the function or method that e names.
func (l *lowerer) function(e ast.Expr) leaf {
	name := l.named(e)
	fn := l.info().Uses[name].(*types.Func)
	if fn.Signature().Recv() == nil {
		return l.namedFunction(fn, l.resolveAll(l.info().Instances[name].TypeArgs), nil)
	}
	selector := e.(*ast.SelectorExpr)
	t := l.typeOf(selector.X)
	l.count(t)
	if l.info().Selections[selector].Kind() == types.MethodExpr {
		return l.reference(identity{form: methodOfType, fn: fn, typ: l.canonical(t)}, nil, nil, nil)
	}
	if l.starting.of != nil {
		l.refuseInitializer() // A call of the method could change its receiver.
	}
	return l.bind(l.place(selector.X), fn)
}

// namedFunction takes a nil receiver for a function that is no method.
func (l *lowerer) namedFunction(fn *types.Func, typeArgs []types.Type, receiver *place) leaf {
	id := identity{form: namedFunc, fn: fn.Origin(), instance: l.instanceOf(fn, typeArgs)}
	if receiver == nil {
		return l.reference(id, nil, nil, nil)
	}
	id.typ = l.canonical(receiver.typ)
	return l.reference(id, l.slots(id.typ), l.load(receiver), nil)
}

// bind returns the method of p that has the name of fn. Under a type parameter
// or an interface, that is known only now.
func (l *lowerer) bind(p *place, fn *types.Func) leaf {
	found, path, _ := types.LookupFieldOrMethod(p.typ, true, fn.Pkg(), fn.Name())
	method := found.(*types.Func)
	p = l.follow(p, path[:len(path)-1])
	if types.IsInterface(p.typ) {
		receiver := value{l.notNil(l.load(p)[0])}
		return l.reference(identity{form: namedFunc, fn: method, typ: l.canonical(p.typ)}, l.slots(p.typ), receiver, nil)
	}
	var typeArgs []types.Type
	if t, ok := types.Unalias(literalType(p.typ)).(*types.Named); ok {
		typeArgs = l.resolveAll(t.TypeArgs())
	}
	_, wantsPointer := types.Unalias(method.Signature().Recv().Type()).(*types.Pointer)
	_, isPointer := p.typ.Underlying().(*types.Pointer)
	switch {
	case !wantsPointer:
		p = l.through(p)
	case !isPointer:
		p = l.temporary(types.NewPointer(p.typ), value{l.pointerTo(p)})
	}
	return l.namedFunction(method, typeArgs, p)
}

// captured returns the variables of the functions around a literal that it uses.
func captured(pkg *packages.Package, literal *ast.FuncLit) (vars []*types.Var) {
	for n := range ast.Preorder(literal.Body) {
		name, _ := n.(*ast.Ident)
		v, ok := pkg.TypesInfo.Uses[name].(*types.Var)
		if !ok || v.Kind() == types.PackageVar || v.IsField() || slices.Contains(vars, v) {
			continue
		}
		if v.Pos() < literal.Pos() || v.Pos() >= literal.End() {
			vars = append(vars, v)
		}
	}
	return vars
}

func (l *lowerer) closure(literal *ast.FuncLit) leaf {
	var slots []slot
	var pointers value
	for _, v := range captured(l.frame.pkg, literal) {
		if of := l.frame.vars[v].of; of != nil {
			of.captured = true
		}
		slots = append(slots, slot{kind: pointer})
		pointers = append(pointers, l.pointerTo(l.frame.vars[v]))
	}
	id := identity{form: literalFunc, literal: literal, around: l.frame.name, pkg: l.frame.pkg, instance: l.frame.instance}
	return l.reference(id, slots, pointers, nil)
}

// support calls a function of the compiler's own Go.
func (l *lowerer) support(name string, args ...value) []value { return l.supportFor(name, nil, args) }

// supportFor is support for one that may be generic.
func (l *lowerer) supportFor(name string, typeArgs []types.Type, args []value) []value {
	return l.invoke(l.namedFunction(l.Support(name), typeArgs, nil).choices[0], args)
}
