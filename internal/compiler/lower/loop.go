package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

const (
	// A range of up to maxUnrolled steps is unrolled, which keeps small arrays
	// in registers, unless that makes more than maxCopies of its body.
	maxUnrolled = 32
	maxCopies   = 64
)

func (l *lowerer) forStatement(s *ast.ForStmt, label types.Object) {
	l.depth++
	defer func() { l.depth-- }()
	if l.statement(s.Init, nil); !l.Reachable() {
		return
	}
	// Each iteration has its own copy of these, so a slice of one must not reach the next.
	if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
		for _, name := range init.Lhs {
			if v, ok := l.info().Defs[name.(*ast.Ident)].(*types.Var); ok && l.frame.vars[v] != nil {
				l.frame.vars[v].depth++
			}
		}
	}
	top, body, next, end := new(ir.Label), new(ir.Label), new(ir.Label), new(ir.Label)
	if l.Mark(top); s.Cond != nil {
		l.condition(s.Cond, body, end)
	}
	l.Mark(body)
	l.depth++
	l.within(target{label: label, end: end, next: next}, s.Body.List)
	l.depth--
	l.Mark(next)
	l.statement(s.Post, nil)
	l.Jump(top)
	l.Mark(end)
}

// bindRange sets a range's variables. element is called if there are two.
func (l *lowerer) bindRange(s *ast.RangeStmt, key value, element func() value) {
	first, second := l.destination(s.Key), l.destination(s.Value)
	var v value
	if second.typ != nil {
		v = element()
	}
	l.put(first, key)
	l.put(second, v)
}

func (l *lowerer) rangeStatement(s *ast.RangeStmt, label types.Object) {
	var n *ir.Value
	var element func(i *ir.Value) *place
	key, t := intSlot, l.typeOf(s.X)
	l.count(t)
	switch u := t.Underlying().(type) {
	case *types.Signature:
		if l.expr(s.X)[0].static != theItems {
			l.refuse("the only function that a kernel can range over is Items")
		}
		l.rangeItems(s, label)
		return
	case *types.Basic:
		key, n = l.scalar(t), l.expr(s.X)[0].v
	case *types.Slice:
		view := l.expr(s.X)
		n, element = view[1].v, func(i *ir.Value) *place { return l.viewed(view, u.Elem(), i) }
	default:
		n, element = l.rangeArray(s)
	}
	l.repeat(n, key.signed, label, s.Body, func(i *ir.Value) {
		l.bindRange(s, one(l.Convert(i, key.irType(), false)), func() value { return l.load(element(l.Convert(i, ir.I64, false))) })
	})
}

// rangeArray takes an array, whose elements come from a copy, or a pointer to one.
func (l *lowerer) rangeArray(s *ast.RangeStmt) (*ir.Value, func(i *ir.Value) *place) {
	t := l.typeOf(s.X).Underlying()
	pointer, byAddress := t.(*types.Pointer)
	if byAddress {
		t = pointer.Elem().Underlying()
	}
	n := ir.Int(int(t.(*types.Array).Len()))
	if id, ok := s.Value.(*ast.Ident); s.Value == nil || ok && id.Name == "_" {
		// Go evaluates the array only for the sake of its calls.
		for node := range ast.Preorder(s.X) {
			if _, ok := node.(*ast.CallExpr); ok {
				l.place(s.X)
				break
			}
		}
		return n, nil
	}
	p := l.through(l.place(s.X))
	if !byAddress && p.table == nil {
		if p = l.temporary(p.typ, l.load(p)); !l.unrolls(n) {
			p = l.allocate(p.typ, l.load(p))
		}
	}
	return n, func(i *ir.Value) *place { return l.elementOf(p, i) }
}

func (l *lowerer) unrolls(n *ir.Value) bool {
	return n.Op == ir.Const && n.Bits <= maxUnrolled && l.copies*int(n.Bits) <= maxCopies && l.items != nil
}

// repeat runs bind and body for each i from 0 to below n.
func (l *lowerer) repeat(n *ir.Value, signed bool, label types.Object, body *ast.BlockStmt, bind func(i *ir.Value)) {
	end := new(ir.Label)
	once := func(i *ir.Value) {
		if next := new(ir.Label); l.Reachable() {
			l.depth++
			bind(i)
			l.within(target{label: label, end: end, next: next}, body.List)
			l.depth--
			l.Mark(next)
		}
	}
	defer l.Mark(end)
	if l.unrolls(n) {
		defer func(copies int) { l.copies = copies }(l.copies)
		l.copies *= int(n.Bits)
		for i := range n.Bits {
			once(ir.Constant(n.Type, i))
		}
		return
	}
	if n.Max <= math.MaxInt32 {
		n = l.Convert(n, ir.I32, false)
	}
	counter, top := l.newVar(n.Type), new(ir.Label)
	l.Set(counter, ir.Constant(n.Type, 0))
	l.Mark(top)
	l.If(l.Compare(ir.Lt, l.Get(counter), n, signed), func() {
		most := n.Max - 1
		if signed {
			most = min(most, 1<<(n.Type.Bits()-1)-1)
		}
		i := l.Emit(&ir.Value{Op: ir.Get, Type: n.Type, Var: counter, Max: most})
		once(i)
		l.Set(counter, l.Binary(ir.Add, i, ir.Constant(n.Type, 1), false))
		l.Jump(top)
	})
}
