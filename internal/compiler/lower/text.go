package lower

import (
	"go/ast"
	"go/types"
	"slices"
	"unicode/utf8"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func (l *lowerer) constantString(text string) value {
	if text == "" {
		return l.zero(types.Typ[types.String])
	}
	if l.objects[text] == nil {
		l.addObject(text, ir.Name{Text: "a constant string", Element: 1}, len(text), []byte(text))
	}
	return value{l.pointerTo(&place{addr: ir.AddressOf(l.objects[text]), table: true}), {v: ir.Int(len(text))}}
}

// view is string(b) without the copy. checkViews makes sure that nothing can tell.
func (l *lowerer) view(b value) value {
	start := b[0]
	start.choices = slices.Clone(start.choices)
	for i, c := range start.choices {
		switch c.form {
		case toElements:
			l.refuse("these bytes are in a variable that also holds pointers, slices or functions, so they cannot be a string")
		case toMemory:
			v := l.Op(ir.View, c.space, c.address())
			l.views[v] = l.here()
			start.choices[i] = choice{c.shape, one(v), l.life}
		}
	}
	return value{start, b[1]}
}

// bytesOf is []byte(s).
func (l *lowerer) bytesOf(e *ast.CallExpr, s value) value {
	if s[1].v.Op != ir.Const {
		l.refuse("a copy of a string whose length is not a constant is a heap allocation, which a kernel cannot make: index the string")
	}
	if l.starting.of != nil && !s[1].v.Is(0) {
		return value{s[0], s[1], s[1]} // It is a table, as the string is.
	}
	b := l.makeSlice(e, types.Typ[types.Byte], int(s[1].v.Bits))
	l.copySlice(b, s, types.Typ[types.Byte])
	return b
}

// stringOfRune is string(r), for an I64. Nothing else can reach its bytes, so it needs no view.
func (l *lowerer) stringOfRune(e *ast.CallExpr, r *ir.Value) value {
	b := l.makeSlice(e, types.Typ[types.Byte], utf8.UTFMax)
	return value{b[0], l.support("encodeRune", b, one(r))[0][0]}
}

// bytesRangedOver returns s if e is []byte(s). A range only reads it, so that takes no copy.
func (l *lowerer) bytesRangedOver(e ast.Expr) ast.Expr {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !l.info().Types[call.Fun].IsType() || !isString(l.typeOf(call.Args[0])) {
		return nil
	}
	if t := l.typeOf(e); isString(t) || sizeOf(elemOf(t)) != 1 {
		return nil
	}
	return call.Args[0]
}

// separation is two of a kernel's buffers or globals, of which one is written while the other is a string.
type separation struct {
	text, written region
	stack         string
}

// region is a parameter, by its number, or else a global.
type region struct {
	param  uint64
	global *ir.Object
}

// checkViews refuses a string whose bytes are written before its last use. Two
// buffers may overlap too, which the next attempt checks when the kernel starts.
func (l *lowerer) checkViews() {
	if len(l.views) == 0 {
		return
	}
	for _, w := range l.Prune().WritesDuringViews() {
		text, written := region{w.Text.Bits, w.Text.Object}, region{w.Written.Bits, w.Written.Object}
		if text == written {
			l.must(l.errorAt(l.views[w.View], "a kernel cannot copy bytes to make a string, and these may change while it is in use, at %s: "+
				"convert them after the last change, or use the bytes", firstLine(w.Write.Origin.Stack)))
		}
		known := slices.ContainsFunc(l.apart, func(s separation) bool { return s.text == text && s.written == written })
		if !known && w.Text.Type == ir.Global && w.Written.Type == ir.Global && (text.global == nil || written.global == nil) {
			l.apart = append(l.apart, separation{text, written, l.stack(l.views[w.View])})
			l.learn()
		}
	}
}

func (l *lowerer) checkApart() {
	extent := func(r region) (start, end *ir.Value) {
		if r.global != nil {
			start = ir.AddressOf(r.global)
			return start, l.Element(start, ir.Int(r.global.Size), 1)
		}
		start = l.Params[r.param]
		return start, l.Element(start, l.Lengths[start], l.Names[start].Element)
	}
	for _, s := range l.apart {
		text, textEnd := extent(s.text)
		written, writtenEnd := extent(s.written)
		overlap := l.Binary(ir.And, l.Op(ir.Below, ir.Bool, text, writtenEnd), l.Op(ir.Below, ir.Bool, written, textEnd), false)
		l.require(l.Not(overlap), failure{reason: "the bytes of this string are in a buffer that overlaps one that is written while it is in use", stack: s.stack})
	}
}
