package ptx

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// passedMemory names the start of a launch's dynamic shared memory, where a kernel's Passed objects lie in order.
const passedMemory = "$passed"

// declarePassed declares passedMemory, if any of the kernels needs it.
func declarePassed(out *bytes.Buffer, kernels []*ir.Kernel) {
	if slices.ContainsFunc(kernels, func(k *ir.Kernel) bool { return len(k.Passed) > 0 }) {
		fmt.Fprintf(out, ".extern .shared .align %d .b8 %s[];\n", ir.PassedAlign, passedMemory)
	}
}

// declareObjects names the kernel's memory, and declares that of its groups and items.
func (w *writer) declareObjects(out *bytes.Buffer) {
	k := w.kernel
	offset := 0
	for _, o := range k.Passed {
		w.names[o] = fmt.Sprintf("%s+%d", passedMemory, offset)
		offset += o.Room()
	}
	for i, o := range k.Objects() {
		switch {
		case o.Space == ir.Global:
			w.names[o] = globalName(o)
		case !slices.Contains(k.Passed, o):
			w.names[o] = fmt.Sprintf("$%s_memory_%d", k.Name, i)
			fmt.Fprintf(out, "\t.%s .align %d .b8 %s[%d];\n", spaces[o.Space], o.Align, w.names[o], o.Size)
		}
	}
}
