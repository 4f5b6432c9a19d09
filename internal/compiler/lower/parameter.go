package lower

import (
	"go/types"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

const (
	// maxParamBytes is what OpenCL promises of every device.
	maxParamBytes = 1024
	tooManyParams = "the parameters take more than %d bytes: pass large values in a slice"
)

// parameters adds those that package manifest lists, up to the lengths.
func (l *lowerer) parameters(params *types.Tuple) ([]value, manifest.Kernel) {
	args, described := []value{l.handle(theGroup)}, manifest.Kernel{Sizes: []int{}}
	l.Names, l.lengths = map[*ir.Value]ir.Name{}, map[*ir.Value]*ir.Value{}
	var views []value
	for i := 1; i < params.Len(); i++ {
		t := params.At(i).Type()
		l.pos = params.At(i).Pos()
		if s, ok := t.Underlying().(*types.Slice); ok {
			l.needPlain(s.Elem(), "a slice's element")
			view := value{l.sliceParameter(params.At(i), s), {}, {}}
			args, views, t = append(args, view), append(views, view), s.Elem()
		} else {
			l.needPlain(t, "a kernel's parameter")
			args = append(args, l.byValue(t))
		}
		if sizeOf(t) == 0 {
			l.refuse("%s has no size", l.show(t))
		}
		described.Sizes = append(described.Sizes, sizeOf(t))
	}
	for _, view := range views {
		n := l.AddParam(ir.I64)
		n.Max, view[1].v, view[2].v = maxLength, n, n
		l.lengths[view[0].choices[0].address()] = n
	}
	return args, described
}

// sliceParameter returns the start of a slice. That of a buffer is nil if its address is null.
func (l *lowerer) sliceParameter(v *types.Var, t *types.Slice) leaf {
	space := ir.Global
	if isKernels(v.Type(), "LocalSlice") {
		space = ir.Local
	}
	p := l.AddParam(space)
	l.Names[p] = ir.Name{Text: v.Name(), Element: sizeOf(t.Elem())}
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
