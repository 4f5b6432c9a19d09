package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// linear is a constant plus multiples of some values.
type linear struct {
	terms    []term
	constant int64
}

// term has a factor that is not zero.
type term struct {
	of     *ir.Value
	factor int64
}

const maxTerms = 8

func (l linear) factorOf(v *ir.Value) int64 {
	for _, t := range l.terms {
		if t.of == v {
			return t.factor
		}
	}
	return 0
}

// plus returns l + factor*m. It reports false if a number does not fit, or there are too many terms.
func (l linear) plus(factor int64, m linear) (linear, bool) {
	fits := true
	combine := func(a, b int64) int64 {
		product, productFits := multiply(factor, b)
		sum, sumFits := add(a, product)
		fits = fits && productFits && sumFits
		return sum
	}
	result := linear{slices.Clone(l.terms), combine(l.constant, m.constant)}
	for _, t := range m.terms {
		if i := slices.IndexFunc(result.terms, func(own term) bool { return own.of == t.of }); i >= 0 {
			result.terms[i].factor = combine(result.terms[i].factor, t.factor)
		} else {
			result.terms = append(result.terms, term{t.of, combine(0, t.factor)})
		}
	}
	result.terms = slices.DeleteFunc(result.terms, func(t term) bool { return t.factor == 0 })
	return result, fits && len(result.terms) <= maxTerms
}

// isParallelTo reports whether l and m differ only in their constants.
func (l linear) isParallelTo(m linear) bool {
	return len(l.terms) == len(m.terms) && !slices.ContainsFunc(l.terms, func(t term) bool { return m.factorOf(t.of) != t.factor })
}

// expander writes integers as linear forms.
type expander struct {
	*ranges
	// wraps allows forms that equal an I64 only modulo 2⁶⁴.
	wraps bool
	forms map[*ir.Value]linear
}

func (r *ranges) expander(wraps bool) *expander {
	return &expander{r, wraps, map[*ir.Value]linear{}}
}

func (e *expander) form(v *ir.Value) linear {
	if isConstant(v) {
		return linear{constant: v.SignedBits()}
	}
	form, ok := e.forms[v]
	if ok {
		return form
	}
	if form, ok = e.expand(v); !ok {
		form = linear{terms: []term{{v, 1}}}
	}
	e.forms[v] = form
	return form
}

// isLinear reports whether v can be taken apart, if it is an operation of the right kind.
func (e *expander) isLinear(v *ir.Value) bool {
	return e.exact[v] || e.wraps && v.Type == ir.I64 && v.Op != ir.Convert
}

func (e *expander) expand(v *ir.Value) (linear, bool) {
	switch {
	case !e.isLinear(v):
	case v.Op == ir.Convert && (v.Type == ir.I64 || !e.wraps):
		return e.form(v.Args[0]), true
	case v.Op == ir.Add:
		return e.form(v.Args[0]).plus(1, e.form(v.Args[1]))
	case v.Op == ir.Sub:
		return e.form(v.Args[0]).plus(-1, e.form(v.Args[1]))
	case scaleOf(v) != 0:
		return linear{}.plus(scaleOf(v), e.form(v.Args[0]))
	}
	return linear{}, false
}

// scaleOf returns the constant that v multiplies its first operand by, or 0.
func scaleOf(v *ir.Value) int64 {
	switch {
	case v.Op == ir.Mul && isConstant(v.Args[1]):
		return v.Args[1].SignedBits()
	case v.Op == ir.Shl && isConstant(v.Args[1]) && v.Args[1].Bits < uint64(v.Type.Bits()-1):
		return 1 << v.Args[1].Bits
	}
	return 0
}

// difference returns y - x - gap.
func (e *expander) difference(x, y *ir.Value, gap int64) (linear, bool) {
	d, ok := e.form(y).plus(-1, e.form(x))
	constant, fits := add(d.constant, -gap)
	d.constant = constant
	return d, ok && fits
}

// spanOf reports false if the form may not fit 64 bits.
func (r *ranges) spanOf(l linear, b *block) (span, bool) {
	s, fits := exactly(l.constant), true
	for _, t := range l.terms {
		product, productFits := r.at(t.of, b).product(exactly(t.factor))
		sum, sumFits := s.sum(product)
		s, fits = sum, fits && productFits && sumFits
	}
	return s, fits
}
