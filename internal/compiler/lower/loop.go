package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

// loops is what is known of those around the code that is being lowered.
type loops struct {
	life *lifetime
	// copies is the product of those that are unrolled, and innerCopies the
	// greatest such product of the loops that have ended inside the innermost.
	copies, innerCopies int
	// open has the others, outermost first. begun counts all that there have been.
	open  []*rolledLoop
	begun int
}

// rolledLoop is one that jumps back.
type rolledLoop struct {
	number int
	ended  bool
}

func (r *rolledLoop) isOpen() bool { return r != nil && !r.ended }

// looping calls what builds a loop that jumps back.
func (l *lowerer) looping(build func()) {
	r := &rolledLoop{number: l.begun}
	l.begun++
	l.open = append(l.open, r)
	build()
	l.open = l.open[:len(l.open)-1]
	r.ended = true
}

func (l *lowerer) loop(body func(top *ir.Label)) { l.looping(func() { l.Loop(body) }) }

// outermostLoopSince returns nil if no open loop has begun since that many had.
func (l *lowerer) outermostLoopSince(begun int) *rolledLoop {
	for _, r := range l.open {
		if r.number >= begun {
			return r
		}
	}
	return nil
}

func (l *lowerer) forStatement(s *ast.ForStmt, label types.Object) {
	end := new(ir.Label)
	l.iterate(func() {
		l.statement(s.Init, nil)
		var counters []*cell
		// Each iteration has its own copy of these, so a pointer to one must not reach the next.
		if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
			for _, name := range init.Lhs {
				if v, ok := l.info().Defs[name.(*ast.Ident)].(*types.Var); ok && l.frame.vars[v] != nil {
					l.frame.vars[v].life = l.innerLife()
					if of := l.frame.vars[v].of; of != nil {
						counters = append(counters, of.cells...)
					}
				}
			}
		}
		l.iterate(func() { l.forSteps(s, label, end, counters) })
	})
	l.endLoop(end)
}

// endLoop places a loop's end. A barrier there lets the optimizer drop those after the group's reads inside the loop.
func (l *lowerer) endLoop(end *ir.Label) {
	l.Mark(end)
	if l.items == nil && l.kernel != nil {
		l.barrier()
	}
}

func (l *lowerer) forSteps(s *ast.ForStmt, label types.Object, end *ir.Label, counters []*cell) {
	// step reports whether the condition was a constant.
	step := func() (constant bool) {
		body, next, before := new(ir.Label), new(ir.Label), len(l.Code)
		if s.Cond != nil {
			l.condition(s.Cond, body, end)
		}
		constant = !slices.ContainsFunc(l.Code[before:], func(v *ir.Value) bool { return v.Op == ir.Branch })
		l.Mark(body)
		l.keepingConstants(counters, func() {
			l.within(&target{label: label, end: end, next: next}, s.Body.List)
			l.Mark(next)
		})
		l.statement(s.Post, nil)
		return constant
	}
	hint := l.hint(s)
	if hint == source.Whole {
		for i := 0; l.Reachable(); i++ {
			if !step() || i > source.MaxUnroll {
				l.refuseUnrolling()
			}
		}
	}
	if hint == source.NoHint && s.Cond != nil && !l.rolled[s.Body] {
		for i, start := 0, l.extent(); l.Reachable(); i++ {
			if !step() || i > maxUnrolled || l.outgrows(start, maxPeeled) {
				l.roll(s.Body)
				return // the attempt is stale
			}
		}
	}
	if l.Reachable() {
		l.loop(func(top *ir.Label) {
			for i := 0; i < max(1, int(hint)) && l.Reachable(); i++ {
				step()
			}
			l.Jump(top)
		})
	}
}

// bindRange sets a range's variables, which are given values of those types.
func (l *lowerer) bindRange(s *ast.RangeStmt, given []types.Type, valueOf func(i int) value) {
	left := []ast.Expr{s.Key, s.Value}
	// For a function, the Go compiler assigns one after the other.
	if _, ok := l.typeOf(s.X).Underlying().(*types.Signature); ok {
		for i, e := range left {
			l.hoist(e)
			if d := l.destination(e); d.typ != nil {
				l.put(d, l.assignable(valueOf(i), given[i], d.typ))
			}
		}
		return
	}
	l.hoist(s.Key)
	l.hoist(s.Value)
	to := []destination{l.destination(s.Key), l.destination(s.Value)}
	values := make([]value, len(to))
	for i, d := range to {
		if d.typ != nil {
			values[i] = l.assignable(valueOf(i), given[i], d.typ)
		}
	}
	for i, d := range to {
		l.put(d, values[i])
	}
}

func (l *lowerer) rangeStatement(s *ast.RangeStmt, label types.Object) {
	var n *ir.Value
	var element func(i *ir.Value) *place
	t := l.typeOf(s.X)
	l.count(t)
	ranged := cmp.Or(l.bytesRangedOver(s.X), s.X)
	l.hoist(ranged)
	given := []types.Type{types.Typ[types.Int], nil}
	switch u := t.Underlying().(type) {
	case *types.Signature:
		l.needNoHint(s)
		l.rangeFunction(s, label, l.expr(s.X)[0], t)
		return
	case *types.Basic:
		if isString(t) {
			l.needNoHint(s)
			l.rangeFunction(s, label, l.support("runes", l.expr(s.X))[0][0], l.Support("runes").Signature().Results().At(0).Type())
			return
		}
		given[0], n = t, l.expr(s.X)[0].v
	case *types.Slice:
		view := l.expr(ranged)
		given[1], n = u.Elem(), view[1].v
		element = func(i *ir.Value) *place { return l.viewed(view, u.Elem(), i) }
	default:
		array := literalType(t).Underlying().(*types.Array)
		given[1], n = array.Elem(), ir.Int(int(array.Len()))
		element = l.rangeArray(s, n)
	}
	key := l.scalar(given[0])
	l.repeat(n, key.signed, label, s, func(i *ir.Value) {
		l.bindRange(s, given, func(which int) value {
			if which == 0 {
				return one(l.Convert(i, key.irType(), false))
			}
			return l.load(element(l.Convert(i, ir.I64, false)))
		})
	})
}

// rangeArray takes an array, whose elements come from a copy, or a pointer to one.
func (l *lowerer) rangeArray(s *ast.RangeStmt, n *ir.Value) func(i *ir.Value) *place {
	if l.assignedType(s.Value) == nil {
		// Go evaluates the array only if it has a call.
		for node := range ast.Preorder(s.X) {
			if call, ok := node.(*ast.CallExpr); ok && l.frame.ready[call] != nil {
				l.place(s.X)
				break
			}
		}
		return nil
	}
	p := l.place(s.X)
	if _, byAddress := p.typ.Underlying().(*types.Pointer); byAddress || p.table {
		p = l.through(p)
	} else if v := l.load(p); l.unrolls(s, n) || !plain(p.typ) {
		p = l.temporary(p.typ, v)
	} else {
		p = l.allocate(origin{}, p.typ, v, "is the array of a range that is not unrolled")
	}
	return func(i *ir.Value) *place { return l.elementOf(p, i) }
}
