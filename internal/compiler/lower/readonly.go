package lower

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// promises is what a kernel with kernels.ReadOnly parameters has to keep. Its maps are nil for any other.
type promises struct {
	// readOnly has the place where each such Param is declared.
	readOnly map[*ir.Value]site
	// accessSites has the place of each access to memory.
	accessSites map[*ir.Origin]site
}

func (l *lowerer) promiseReadOnly(param *ir.Value) {
	if l.readOnly == nil {
		l.promises = promises{map[*ir.Value]site{}, map[*ir.Origin]site{}}
	}
	l.readOnly[param] = l.here()
}

// noteOrigin keeps the current place, which a refusal needs in full.
func (l *lowerer) noteOrigin(o *ir.Origin) {
	if l.readOnly != nil {
		l.accessSites[o] = l.here()
	}
}

// checkReadOnly refuses a write that can reach a kernels.ReadOnly, and marks those that nothing else can change.
//
// A launch keeps their buffers apart from the other parameters'. It does not keep
// them apart from globals, and memory.Cast lets any global be a buffer of any type.
func (l *lowerer) checkReadOnly() {
	if l.readOnly == nil {
		return
	}
	unchanging := true
	for _, change := range l.Prune().GlobalChanges() {
		for _, start := range change.Of {
			if _, promised := l.readOnly[start]; promised {
				l.refuseWrite(change.By, start)
			}
		}
		if slices.ContainsFunc(change.Of, func(start *ir.Value) bool { return start.Op != ir.Param }) {
			unchanging = false
		}
	}
	for param := range l.readOnly {
		param.ReadOnly = unchanging
	}
}

func (l *lowerer) refuseWrite(write, param *ir.Value) {
	at, known := l.accessSites[write.Origin]
	if !known {
		at = l.readOnly[param]
	}
	l.must(l.errorAt(at, "this may write to %s, which is a kernels.ReadOnly: write to another slice, or make it a plain one", l.Names[param].Text))
}
