package optimize

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// relation is a comparison of two integers that holds.
type relation struct {
	op     ir.Op
	x, y   *ir.Value
	signed bool
}

func isComparison(v *ir.Value) bool {
	return (v.Op == ir.Eq || v.Op == ir.Ne || v.Op == ir.Lt || v.Op == ir.Le) && isInteger(v.Args[0].Type)
}

// relationOf returns what holds if a comparison has that outcome.
func relationOf(v *ir.Value, outcome bool) relation {
	r := relation{v.Op, v.Args[0], v.Args[1], v.Signed}
	if outcome {
		return r
	}
	r.x, r.y = r.y, r.x
	switch r.op {
	case ir.Eq:
		r.op = ir.Ne
	case ir.Ne:
		r.op = ir.Eq
	case ir.Lt:
		r.op = ir.Le
	default:
		r.op = ir.Lt
	}
	return r
}

// maxRelations bounds what is taken from one condition.
const maxRelations = 32

// appendRelations adds what holds if a Bool has that outcome.
func appendRelations(all []relation, cond *ir.Value, outcome bool) []relation {
	switch {
	case len(all) >= maxRelations:
	case isComparison(cond):
		return append(all, relationOf(cond, outcome))
	case cond.Op == ir.Xor && cond.Args[1].Is(1):
		return appendRelations(all, cond.Args[0], !outcome)
	case cond.Op == ir.And && outcome, cond.Op == ir.Or && !outcome:
		return appendRelations(appendRelations(all, cond.Args[1], outcome), cond.Args[0], outcome)
	}
	return all
}

// onWay returns what holds when one block goes to another.
func onWay(from, to *block) []relation {
	if len(from.to) != 2 || from.to[0] == from.to[1] {
		return nil
	}
	return appendRelations(nil, from.end.Args[0], to == from.to[0])
}

// gap is the least that y exceeds x by, for an Lt or an Le.
func (r relation) gap() int64 {
	if r.op == ir.Lt {
		return 1
	}
	return 0
}

// orders reports whether r says that x is at most y as signed numbers, given the span of y.
func (r relation) orders(y span) bool {
	return r.op == ir.Eq || r.op != ir.Ne && (r.signed || y.low >= 0)
}

// refine returns the spans of r's operands once r is known.
func (r relation) refine(x, y span) (span, span) {
	switch {
	case r.op == ir.Eq:
		return x.limit(y.low, y.high), y.limit(x.low, x.high)
	case r.op == ir.Ne:
		return x.without(y), y.without(x)
	case !r.orders(y):
		return x, y
	case !r.signed:
		x = x.limit(0, x.high)
	}
	if high, ok := add(y.high, -r.gap()); ok {
		x = x.limit(x.low, high)
	}
	if low, ok := add(x.low, r.gap()); ok {
		y = y.limit(low, y.high)
	}
	return x, y
}

// without removes a number from an end of s, if t is only that.
func (s span) without(t span) span {
	switch {
	case t.low != t.high || s.low == s.high:
	case t.low == s.low:
		s.low++
	case t.low == s.high:
		s.high--
	}
	return s
}
