package lower

import (
	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// rawPath is of a package that Go lets only Hoist import.
const rawPath = "github.com/hoist-gpu/hoist/internal/compiler/raw"

// raw does a function of that package.
func (l *lowerer) raw(c *closure, args []value) ([]value, bool) {
	pointer := func(address value) *ir.Value { return l.Op(ir.Pointer, ir.Global, address[0].v) }
	switch c.fn.Name() {
	case "At":
		l.needPlain(c.typeArgs[0], "the memory at an address")
		return []value{{{static: &place{typ: c.typeArgs[0], addr: pointer(args[0])}}}}, true
	case "CopyWide":
		if l.items == nil {
			l.refuse("CopyWide must be inside an item loop")
		}
		l.Op(ir.CopyWide, ir.Void, pointer(args[0]), pointer(args[1]))
		return nil, true
	}
	return nil, false
}
