package lower

import (
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

const (
	maxParamBytes = manifest.MaxParamBytes
	tooManyParams = "the parameters take more than %d bytes: pass large values in a slice"
)

// passedPart is a slice or a plain value that a launch passes by itself.
type passedPart struct {
	// name is the parameter's, followed by those of the fields that lead to the part.
	name    string
	typ     types.Type
	isField bool
}

// split returns the parts of a struct that holds slices, and any other p as it is.
func (p passedPart) split() (parts []passedPart) {
	if !source.HoldsSlices(p.typ) {
		return []passedPart{p}
	}
	for _, f := range source.Fields(p.typ.Underlying().(*types.Struct)) {
		parts = append(parts, passedPart{p.name + "." + f.Name(), f.Type(), true}.split()...)
	}
	return parts
}

// parameters adds those that package manifest lists, up to the lengths.
func (l *lowerer) parameters(params *types.Tuple) ([]value, manifest.Kernel) {
	described := manifest.Kernel{Sizes: []int{}}
	l.Names, l.Lengths = map[*ir.Value]ir.Name{}, map[*ir.Value]*ir.Value{}
	// pieces has, for each parameter, the value of each of its parts.
	pieces := make([][]value, params.Len())
	pieces[0] = []value{l.handle(theGroup)}
	var views []value
	for i := 1; i < params.Len(); i++ {
		param := params.At(i)
		l.pos = param.Pos()
		for _, p := range (passedPart{name: param.Name(), typ: param.Type()}).split() {
			described.Sizes = append(described.Sizes, l.checkPart(p))
			if s, ok := p.typ.Underlying().(*types.Slice); ok {
				view := value{l.sliceParameter(p, s), {}, {}}
				views = append(views, view)
				pieces[i] = append(pieces[i], view)
			} else {
				pieces[i] = append(pieces[i], l.byValue(p.typ))
			}
		}
		l.slots(param.Type()) // This refuses a struct that has too many numbers.
	}
	for _, view := range views {
		n := l.AddParam(ir.I64)
		n.Max, view[1].v, view[2].v = maxLength, n, n
		l.Lengths[view[0].choices[0].address()] = n
	}
	var args []value
	for _, of := range pieces {
		args = append(args, slices.Concat(of...))
	}
	return args, described
}

// checkPart refuses what a launch cannot pass. It returns the size of a value, or of a slice's element.
func (l *lowerer) checkPart(p passedPart) int {
	t, what := p.typ, "a kernel's parameter"
	if s, ok := t.Underlying().(*types.Slice); ok {
		t, what = s.Elem(), "a slice's element"
	}
	if p.isField && (!plain(t) || sizeOf(t) == 0) {
		l.refuse("the field %s is a %s, which a launch cannot pass: a field may be a plain value, a slice of plain values that have a size, or a struct of such fields",
			p.name, l.show(p.typ))
	}
	l.needPlain(t, what)
	if sizeOf(t) == 0 {
		l.refuse("%s has no size", l.show(t))
	}
	return sizeOf(t)
}

// sliceParameter returns the start of a slice. That of a buffer is nil if its address is null.
func (l *lowerer) sliceParameter(of passedPart, t *types.Slice) leaf {
	space := ir.Global
	if source.IsLocalSlice(of.typ) {
		space = ir.Local
	}
	p := l.AddParam(space)
	l.Names[p] = ir.Name{Text: of.name, Element: sizeOf(t.Elem())}
	if source.IsReadOnly(of.typ) {
		l.promiseReadOnly(p)
	}
	start := l.pointerTo(&place{addr: p})
	if space == ir.Global {
		start.v = l.Select(l.Op(ir.Below, ir.Bool, ir.Constant(space, 0), p), start.v, word(nilShape.tag))
		start.choices = append(start.choices, choice{shape: nilShape})
	}
	return start
}

func (l *lowerer) byValue(t types.Type) (out value) {
	if sizeOf(t) > maxParamBytes {
		l.refuse(tooManyParams, maxParamBytes)
	}
	slots := l.slots(t)
	if len(slots) == 1 && slots[0].size == sizeOf(t) && slots[0].size >= 4 {
		return one(l.AddParam(slots[0].irType()))
	}
	count, each := manifest.Words(sizeOf(t))
	var words []*ir.Value
	for range count {
		words = append(words, l.AddParam(integerOf(each)))
	}
	for _, s := range slots {
		v := l.Binary(ir.Shr, words[s.offset/each], word(8*(s.offset%each)), false)
		v = l.wrap(l.Convert(v, integerOf(s.size), false), s)
		if s.kind == boolean {
			v = l.Compare(ir.Ne, v, word(0), false)
		}
		out = append(out, leaf{v: l.Bitcast(v, s.irType())})
	}
	return out
}
