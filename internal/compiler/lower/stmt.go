package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// target is a statement that break or continue can name.
type target struct {
	label types.Object
	// next is nil for a switch, and below is the body of its next case.
	end, next, below *ir.Label
	items            bool
}

func (l *lowerer) statements(list []ast.Stmt) {
	// An if statement may leave one item for the rest of the list, and no longer.
	l.aloneIf(false, func() {
		for _, s := range list {
			l.statement(s, nil)
		}
	})
}

func (l *lowerer) within(t target, body []ast.Stmt) {
	f := l.frame
	f.targets = append(f.targets, t)
	l.statements(body)
	f.targets = f.targets[:len(f.targets)-1]
}

// statement leaves out what cannot be reached, as is usual behind a constant.
func (l *lowerer) statement(s ast.Stmt, label types.Object) {
	if s == nil || !l.Reachable() {
		return
	}
	defer l.at(s)()
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.statements(s.List)
	case *ast.LabeledStmt:
		l.statement(s.Stmt, l.info().Defs[s.Label])
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok {
			l.call(call)
		} else {
			l.expr(s.X)
		}
	case *ast.DeclStmt:
		l.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		l.assignment(s)
	case *ast.IncDecStmt:
		l.step(s)
	case *ast.IfStmt:
		l.ifStatement(s)
	case *ast.SwitchStmt:
		l.switchStatement(s, label)
	case *ast.ForStmt:
		l.forStatement(s, label)
	case *ast.RangeStmt:
		l.rangeStatement(s, label)
	case *ast.BranchStmt:
		l.branch(s)
	case *ast.ReturnStmt:
		l.returnStatement(s)
	case *ast.GoStmt:
		l.refuse("a kernel cannot start goroutines")
	case *ast.DeferStmt:
		l.refuse("a kernel cannot use defer")
	case *ast.TypeSwitchStmt:
		l.refuse("a kernel cannot use interfaces")
	default:
		l.refuse("a kernel cannot use channels")
	}
}

func (l *lowerer) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, name := range spec.Names {
			names = append(names, name)
		}
		l.assign(names, spec.Values)
	}
}

// destination is the left of an assignment: a new variable, a place, or neither if it is blank.
type destination struct {
	at    ast.Expr
	fresh *types.Var
	place *place
	typ   types.Type
}

func (l *lowerer) destination(e ast.Expr) destination {
	if id, ok := ast.Unparen(e).(*ast.Ident); e == nil || ok && id.Name == "_" {
		return destination{at: e}
	} else if v, ok := l.info().Defs[id].(*types.Var); ok {
		return destination{at: e, fresh: v, typ: l.resolve(v.Type())}
	}
	p := l.place(e)
	return destination{at: e, place: p, typ: p.typ}
}

// put stores zero if v is nil.
func (l *lowerer) put(d destination, v value) {
	if d.typ == nil {
		return
	}
	defer l.at(d.at)()
	switch {
	case d.fresh != nil:
		l.declare(d.fresh, v)
	case v != nil:
		l.store(d.place, v)
	case l.count(d.typ) > maxRegisters:
		l.clear(d.place.addr, d.typ, ir.Int(1))
	default:
		l.store(d.place, l.zero(d.typ))
	}
}

// assign evaluates both sides before it stores anything. With no right side, it stores zeros.
func (l *lowerer) assign(left, right []ast.Expr) {
	var to []destination
	var wanted []types.Type
	for _, e := range left {
		d := l.destination(e)
		to, wanted = append(to, d), append(wanted, d.typ)
	}
	values := make([]value, len(left))
	if len(right) > 0 && (len(left) > 1 || !l.isZeroArray(right[0], wanted[0])) {
		values = l.exprs(right, wanted)
	}
	for i, d := range to {
		l.put(d, values[i])
	}
}

// isZeroArray picks out [N]T{}, which is allowed at any size.
func (l *lowerer) isZeroArray(e ast.Expr, wanted types.Type) bool {
	literal, ok := ast.Unparen(e).(*ast.CompositeLit)
	return ok && len(literal.Elts) == 0 && wanted != nil && plain(wanted)
}

func (l *lowerer) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assign(s.Lhs, s.Rhs)
		return
	}
	p := l.place(s.Lhs[0])
	apply := l.operator(s.Tok-token.ADD_ASSIGN+token.ADD, s.TokPos, s.Rhs[0], l.scalar(p.typ))
	l.store(p, one(apply(l.load(p)[0].v)))
}

func (l *lowerer) step(s *ast.IncDecStmt) {
	p, op := l.place(s.X), token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	slot := l.scalar(p.typ)
	by := ir.Constant(slot.irType(), 1)
	if slot.kind == float {
		by = ir.Float(by.Type, 1)
	}
	l.store(p, one(l.arithmetic(op, l.load(p)[0].v, by, slot)))
}

func (l *lowerer) ifStatement(s *ast.IfStmt) {
	if l.statement(s.Init, nil); !l.Reachable() {
		return
	}
	yes, no, end := new(ir.Label), new(ir.Label), new(ir.Label)
	single := l.condition(s.Cond, yes, no)
	l.Mark(yes)
	l.aloneIf(single.yes, func() { l.statements(s.Body.List) })
	othersLeft := single.no && !l.Reachable()
	l.Jump(end)
	l.Mark(no)
	l.aloneIf(single.no, func() { l.statement(s.Else, nil) })
	if l.Mark(end); othersLeft {
		l.items.alone = true
	}
}

func (l *lowerer) switchStatement(s *ast.SwitchStmt, label types.Object) {
	if l.statement(s.Init, nil); !l.Reachable() {
		return
	}
	var tag value
	end, single := new(ir.Label), make([]bool, len(s.Body.List))
	if s.Tag != nil {
		tag = l.expr(s.Tag)
	}
	bodies, otherwise := make([]ir.Label, len(s.Body.List)+1), end
	for i, clause := range s.Body.List {
		list := clause.(*ast.CaseClause).List
		if list == nil {
			otherwise = &bodies[i]
		}
		for _, e := range list {
			next := new(ir.Label)
			switch {
			case !l.Reachable():
			case s.Tag == nil:
				single[i] = l.condition(e, &bodies[i], next).yes && len(list) == 1
			default:
				single[i] = l.branchOn(l.equal(tag, l.expr(e)), &bodies[i], next).yes && len(list) == 1
			}
			l.Mark(next)
		}
	}
	l.Jump(otherwise)
	for i, clause := range s.Body.List {
		l.Mark(&bodies[i])
		l.aloneIf(single[i], func() {
			l.within(target{label: label, end: end, below: &bodies[i+1]}, clause.(*ast.CaseClause).Body)
		})
		l.Jump(end)
	}
	l.Mark(end)
}

func (l *lowerer) branch(s *ast.BranchStmt) {
	if s.Tok == token.GOTO {
		l.refuse("a kernel cannot use goto")
	}
	for _, t := range slices.Backward(l.frame.targets) {
		to := map[token.Token]*ir.Label{token.BREAK: t.end, token.CONTINUE: t.next, token.FALLTHROUGH: t.below}[s.Tok]
		if to != nil && (s.Label == nil || l.info().Uses[s.Label] == t.label) {
			l.Jump(to)
			return
		}
		if t.items {
			break
		}
	}
	l.refuse("an item cannot end the loop for the others, which run at the same time: use continue")
}
