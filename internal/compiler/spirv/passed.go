package spirv

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// parameter is one of a kernel's function.
type parameter struct {
	typeID uint32
	// of is an *ir.Value or an *ir.Object.
	of any
}

// parameters returns the kernel's own, with one for each of its Passed objects
// before those that report failures and print.
func (w *writer) parameters(k *ir.Kernel) (all []parameter) {
	own := 0
	for _, p := range k.Params {
		all = append(all, parameter{w.typeOf(p.Type), p})
		if _, named := k.Names[p]; named || !p.Type.IsPointer() {
			own = len(all)
		}
	}
	for i, o := range k.Passed {
		all = slices.Insert(all, own+i, w.pass(o))
	}
	return all
}

// pass makes o a parameter. It points to vectors, since a driver aligns local memory to suit its elements.
func (w *writer) pass(o *ir.Object) parameter {
	const wordSize = 4
	vector := w.intern(opTypeVector, 0, w.integer(wordSize), ir.PassedAlign/wordSize)
	w.notes.add(opDecorate, w.id(o), decorationAlignment, ir.PassedAlign)
	w.source.describe(w.id(o), o.Name)
	return parameter{w.pointer(storageWorkgroup, vector), o}
}

func (w *writer) declareParameter(p parameter) {
	w.funcs.add(opFunctionParameter, p.typeID, w.id(p.of))
	if v, ok := p.of.(*ir.Value); ok && v.Type.IsPointer() {
		w.source.describeParam(w.id(v), w.kernel.Names[v])
	}
}
