package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

// handle is a kernels.Group or Item, or the result of Items.
type handle uint8

const (
	theGroup handle = iota + 1
	theItem
	theItems
)

func (l *lowerer) handle(h handle) value {
	return value{l.reference(identity{form: builtinHandle, handle: h}, nil, nil, nil)}
}

// group is an item's view of its group.
type group struct {
	positions [ir.GroupCount + 1][3]*ir.Value
	global    [3]*ir.Value
	// rank numbers the items from 0 to below population, and leads is true for the first.
	rank, population, leads *ir.Value
	mailbox                 *ir.Object
	messages                []message
	// scratches has the memory of the collectives, by the calls that lead to each.
	scratches map[scratchKey]*ir.Object
	// items is nil outside item loops.
	items *itemLoop
}

type itemLoop struct {
	// life is that of an item's turn.
	life     *lifetime
	reporter reporter
	races
}

// anyGroupSize is more than any device allows along an axis.
const anyGroupSize = 1 << 15

func (l *lowerer) enterGroup() {
	l.rank, l.population = ir.Int(0), ir.Int(1)
	l.scratches = map[scratchKey]*ir.Object{}
	l.mailbox = &ir.Object{Name: ir.Name{Text: "a value that the group has read"}, Space: ir.Local, Align: 8}
	for axis, fixed := range l.Group {
		ask := func(p ir.Position, most int) *ir.Value { return l.Convert(l.Ask(p, axis, most), ir.I64, false) }
		size, local := ir.Int(fixed), ir.Int(0)
		if fixed == 0 {
			size = ask(ir.GroupSize, anyGroupSize)
		}
		if fixed != 1 {
			local = ask(ir.LocalID, int(size.Max)-1)
		}
		id := ask(ir.GroupID, 0)
		for p, v := range []*ir.Value{ir.LocalID: local, ir.GroupID: id, ir.GroupSize: size, ir.GroupCount: ask(ir.GroupCount, 0)} {
			l.positions[p][axis] = v
		}
		l.global[axis] = l.Binary(ir.Add, l.Binary(ir.Mul, id, size, false), local, false)
		l.rank = l.Binary(ir.Add, l.rank, l.Binary(ir.Mul, local, l.population, false), false)
		l.population = l.Binary(ir.Mul, l.population, size, false)
	}
	// No device has larger groups than one axis allows.
	l.population.Max = min(l.population.Max, anyGroupSize)
	l.rank.Max = min(l.rank.Max, anyGroupSize-1)
	l.leads = l.Compare(ir.Eq, l.rank, ir.Int(0), false)
}

// groupMethod does a method of Group or Item.
func (l *lowerer) groupMethod(name string, receiver leaf, args []value) []value {
	if len(receiver.withoutNil().choices) == 0 && l.Reachable() {
		l.refuse("this is a zero Group or Item")
	}
	l.notNil(receiver)
	axes := l.global
	switch name {
	case "Items":
		return []value{l.handle(theItems)}
	case "Indices":
		return l.support("Indices", l.handle(theGroup), args[0])
	case "RequireSize", "RequireSize3":
		l.requireSize(args)
		return nil
	case "Len":
		return []value{one(l.population)}
	case "Rank":
		return []value{one(l.rank)}
	case "ID", "ID3":
		axes = l.positions[ir.GroupID]
	case "Size", "Size3":
		axes = l.positions[ir.GroupSize]
	case "Count", "Count3":
		axes = l.positions[ir.GroupCount]
	case "Local", "Local3":
		axes = l.positions[ir.LocalID]
	case "Global", "Global3":
	default:
		l.refuse("this compiler is older than the method %s: use the hoist command of the module's own version", name)
	}
	if name[len(name)-1] != '3' {
		return []value{one(axes[0])}
	}
	return []value{one(axes[0]), one(axes[1]), one(axes[2])}
}

// requireSize gives the kernel that size of group, unless it has another.
func (l *lowerer) requireSize(args []value) {
	size, items := [3]int{1, 1, 1}, uint64(1)
	for axis, arg := range args {
		n := arg[0].v
		if n.Op != ir.Const || n.Bits < 1 || n.Bits > source.MaxGroupItems/items {
			l.refuse("a required size of group must be constants, for 1 to %d items", source.MaxGroupItems)
		}
		size[axis] = int(n.Bits)
		items *= n.Bits
	}
	switch {
	case l.stale || l.Group == size:
	case l.Group == [3]int{}:
		l.required = size
		l.learn()
	default:
		l.refuse("this requires groups of %s, and the kernel has %s", showGroup(size), showGroup(l.Group))
	}
}

func showGroup(size [3]int) string {
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2]), "x1"), "x1")
}

func (l *lowerer) barrier() { l.Op(ir.Barrier, ir.Void) }

// rangeItems runs the body once, since each item runs the kernel. An item that
// fails a check goes to the barrier, where its whole group returns.
func (l *lowerer) rangeItems(s *ast.RangeStmt, label types.Object) {
	if l.items != nil {
		l.refuse("an item loop cannot be inside another")
	}
	loop, end, failed := &itemLoop{}, new(ir.Label), l.NewVar(ir.Bool)
	l.Set(failed, ir.Truth(false))
	l.items = loop
	l.Within(ir.Items, func() {
		loop.races = newRaces(l.Region(), len(l.Code))
		l.iterate(func() {
			loop.life = l.life
			l.bindRange(s, []types.Type{l.itemType(s)}, func(int) value { return l.handle(theItem) })
			l.within(&target{label: label, next: end, items: true}, s.Body.List)
		})
		l.Jump(end)
		l.findRace()
		l.reportFailure(&loop.reporter, func() {
			l.Set(failed, ir.Truth(true))
			l.Jump(end)
		})
	})
	l.Mark(end)
	l.items = nil
	if loop.reporter.start != nil {
		l.If(l.Op(ir.Barrier, ir.Bool, l.Get(failed)), l.Return)
	} else {
		l.barrier()
	}
}

func (l *lowerer) itemType(s *ast.RangeStmt) types.Type {
	yield := l.typeOf(s.X).Underlying().(*types.Signature).Params().At(0).Type()
	return yield.Underlying().(*types.Signature).Params().At(0).Type()
}
