package lower

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// budgets has the bytes that a kernel's variables may take. Every GPU gives a group 48 KiB.
var budgets = map[ir.Type]struct {
	bytes int
	whose string
}{ir.Local: {48 << 10, "outside item loops"}, ir.Private: {16 << 10, "inside item loops"}}

func (l *lowerer) reserve(space ir.Type, bytes int) {
	l.used[space] += (bytes + 7) &^ 7
	if bytes < 0 || l.used[space] > budgets[space].bytes {
		l.refuse("arrays %s may take %d bytes in all, and this one makes it %d", budgets[space].whose, budgets[space].bytes, l.used[space])
	}
}
