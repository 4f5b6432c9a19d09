package lower

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// budgets has the bytes that a kernel's variables may take. A group's is a little more than
// any GPU has, and whether a device has enough is checked when the kernel is built for it.
var budgets = map[ir.Type]struct {
	bytes int
	whose string
}{ir.Local: {256 << 10, "outside item loops"}, ir.Private: {16 << 10, "inside item loops"}}

func (l *lowerer) reserve(space ir.Type, bytes int) {
	l.used[space] += (bytes + 7) &^ 7
	if bytes < 0 || l.used[space] > budgets[space].bytes {
		l.refuse("arrays %s may take %d bytes in all, and this one makes it %d", budgets[space].whose, budgets[space].bytes, l.used[space])
	}
}
