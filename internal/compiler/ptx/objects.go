package ptx

import (
	"bytes"
	"fmt"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// declareObjects names the kernel's memory, and declares that of its groups and items.
func (w *writer) declareObjects(out *bytes.Buffer) {
	k := w.kernel
	for i, o := range k.Objects() {
		if w.names[o] = globalName(o); o.Space != ir.Global {
			w.names[o] = fmt.Sprintf("$%s_memory_%d", k.Name, i)
			fmt.Fprintf(out, "\t.%s .align %d .b8 %s[%d];\n", spaces[o.Space], o.Align, w.names[o], o.Size)
		}
	}
}
