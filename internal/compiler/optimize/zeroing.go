package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// dropZeroing removes the stores of a variable's first zeros, where every read finds a later value.
func (g *graph) dropZeroing() {
	needless, usual := map[*ir.Value]bool{}, g.usualDominators()
	for _, x := range g.variables(g.locator()) {
		if len(x.zeroing) == 0 {
			continue
		}
		read := x.zerosRead(usual)
		for _, a := range x.zeroing {
			needless[a.Value] = a.low >= a.high || !slices.Contains(read[a.low:a.high], true)
		}
	}
	for _, b := range g.blocks {
		b.code = slices.DeleteFunc(b.code, func(v *ir.Value) bool { return needless[v] || v.Op == ir.Declare })
	}
}

// zerosRead reports, for each byte of x, whether something may read it before anything has written it.
func (x *variable) zerosRead(usual *dominators) []bool {
	read, writer := make([]bool, x.Size), make([]*access, x.Size)
	for _, a := range x.uses {
		if a.Op.Has(ir.Reads) {
			var safe *access
			for at := a.low; at < a.high; at++ {
				if w := writer[at]; w != nil && (w == safe || w.isDoneBefore(a, usual)) {
					safe = w
				} else {
					read[at] = true
				}
			}
		}
		if a.Op == ir.Store {
			a.claim(writer)
		}
	}
	return read
}

// claim makes a store the writer of the bytes that it is known to write, and that have none.
func (a *access) claim(writer []*access) {
	start, known := a.first()
	offsets := []int64{0}
	if a.pattern != nil {
		offsets = a.pattern.offsets
	}
	for i := 0; known && i < len(offsets); i++ {
		from := start + offsets[i]
		for at := max(0, from); at < min(from+int64(a.Size), int64(len(writer))); at++ {
			if writer[at] == nil {
				writer[at] = a
			}
		}
	}
}

// isDoneBefore reports whether every item that shares the variable has made the store a when any makes
// the later access. That is so if every way there passes the store, and the end of its item loop.
func (a *access) isDoneBefore(later *access, usual *dominators) bool {
	if !usual.dominates(a.in, later.in) {
		return false
	}
	loop := a.Region.Around(ir.Items)
	return a.root.Type == ir.Private || loop != nil && !loop.Contains(later.Region)
}
