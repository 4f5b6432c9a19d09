package lower

import (
	"go/types"
	"math/bits"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

const subgroupPath = source.KernelsPath + "/subgroup"

// kernelsFunction does one of package kernels, unless it is compiled from its source.
func (l *lowerer) kernelsFunction(c choice, args []value) ([]value, bool) {
	name := c.fn.Name()
	if kind, ok := ownAtomics[name]; ok {
		old := l.atomicThrough(kind, c.typeArgs()[0], args)
		if kind.op == ir.AtomicStore {
			return nil, true
		}
		return []value{one(old)}, true
	}
	var v *ir.Value
	switch name {
	case "PerItem":
		l.needGroup(c.fn)
		return []value{l.perItem(c.typeArgs()[0])}, true
	case "WaitWhile":
		return l.supportFor(name, c.typeArgs(), []value{{l.notNil(args[1][0])}, args[2]}), true
	case "Sum", "Min", "Max", "Reduce", "ExclusiveScan", "InclusiveScan", "ExclusiveScanFunc", "Broadcast":
		return l.collective("Group"+name, c, args), true
	case "Any":
		l.needGroup(c.fn)
		v = l.vote(args[1][0], true)
	case "All":
		l.needGroup(c.fn)
		v = l.Not(l.vote(args[1][0], false))
	case "ToFloat16":
		v = l.Emit(&ir.Value{Op: ir.ToHalf, Type: ir.I32, Args: []*ir.Value{args[0][0].v}, Max: 1<<16 - 1})
	case "DotInt8x4", "DotUint8x4":
		operands := []*ir.Value{args[0][0].v, args[1][0].v, args[2][0].v}
		v = l.Emit(&ir.Value{Op: ir.Dot4, Type: ir.I32, Args: operands, Signed: name == "DotInt8x4"})
	}
	return []value{one(v)}, v != nil
}

// subgroupFunction passes a subgroup.Split on as its group and its size.
func (l *lowerer) subgroupFunction(c choice, args []value) ([]value, bool) {
	if c.fn.Name() == "OfSize" {
		if size := args[1][0].v; size.Op == ir.Const && (size.Bits > ir.Lanes || bits.OnesCount64(size.Bits) != 1) {
			l.refuse("a sub-group has 1, 2, 4, 8, 16 or 32 items, and not %d", size.SignedBits())
		}
	}
	if c.fn.Signature().Results().Len() > 0 {
		return nil, false
	}
	group, shift := args[0][:1], args[0][1].v
	if len(group[0].withoutNil().choices) == 0 && l.Reachable() {
		l.refuse("this is a zero Split: make it with subgroup.Of")
	}
	size := l.Binary(ir.Shl, ir.Int(1), shift, false)
	return l.collective("Subgroup"+c.fn.Name(), c, slices.Concat([]value{group, one(size)}, args[1:])), true
}

func (l *lowerer) needGroup(fn *types.Func) {
	if l.items != nil {
		l.refuse("%s.%s is for the whole group, so it cannot be inside an item loop: call it between two", fn.Pkg().Name(), fn.Name())
	}
}

// collective calls the GPU's form of c, which has that name.
func (l *lowerer) collective(name string, c choice, args []value) []value {
	l.needGroup(c.fn)
	for _, t := range c.typeArgs() {
		if l.count(t); !plain(t) {
			l.refuse("items can exchange only numbers and bools, and %s holds more", l.show(t))
		}
	}
	// The code that follows has no checks of its own.
	params := l.Support(name).Signature().Params()
	for i, arg := range args {
		if source.IsOfKernels(params.At(i).Type(), "ItemVar") {
			args[i] = value{l.usableItemVar(arg[0])}
		}
	}
	return l.supportFor(name, c.typeArgs(), args)
}

// primitive does one of the functions that package support is built on.
func (l *lowerer) primitive(c choice, args []value) ([]value, bool) {
	var v *ir.Value
	switch c.fn.Name() {
	case "surely":
		v = ir.Truth(args[0][0].v.Is(1))
	case "shuffle":
		lane := l.Convert(args[1][0].v, ir.I32, false)
		var out value
		for _, x := range args[0] {
			out = append(out, leaf{v: l.shuffle(x.v, lane)})
		}
		return []value{out}, true
	case "ballot":
		v = l.Op(ir.Ballot, ir.I32, args[0][0].v)
	case "match":
		v = l.Op(ir.Match, ir.I32, args[0][0].v)
	case "scratch":
		return []value{l.scratch(c.typeArgs()[0], args[0][0].v)}, true
	case "callable":
		l.supportCheck(l.Not(l.is(args[0][0], nilShape)), "runtime error: invalid memory address or nil pointer dereference")
		return nil, true
	case "goOn":
		if !args[0][0].v.Is(1) && l.Reachable() {
			l.refuse("an item cannot end the loop for the others, which run at the same time: always return true")
		}
		return nil, true
	case "launchHasFailed":
		v = l.launchHasFailed()
	}
	return []value{one(v)}, v != nil
}

// supportCheck is a check in package support, which has none otherwise.
func (l *lowerer) supportCheck(ok *ir.Value, reason string) {
	l.If(l.Not(ok), func() { l.fail(reason) })
}

// shuffle moves a number of any type, 32 bits at a time.
func (l *lowerer) shuffle(x, lane *ir.Value) *ir.Value {
	switch x.Type {
	case ir.Bool:
		return l.Compare(ir.Ne, l.shuffle(l.Select(x, word(1), word(0)), lane), word(0), false)
	case ir.F32:
		return l.Bitcast(l.shuffle(l.Bitcast(x, ir.I32), lane), ir.F32)
	case ir.F64:
		return l.Bitcast(l.shuffle(l.Bitcast(x, ir.I64), lane), ir.F64)
	case ir.I64:
		low := l.shuffle(l.Convert(x, ir.I32, false), lane)
		high := l.shuffle(l.Convert(l.Binary(ir.Shr, x, word(32), false), ir.I32, false), lane)
		return l.Binary(ir.Or, l.Binary(ir.Shl, l.Convert(high, ir.I64, false), word(32), false), l.Convert(low, ir.I64, false), false)
	}
	// A bound on x may hold only for this item, so the result has none.
	return l.Op(ir.Shuffle, ir.I32, x, lane)
}

type scratchKey struct {
	path *callPath
	size int
}

// scratch returns n elements of the group's memory, which start unspecified.
func (l *lowerer) scratch(elem types.Type, n *ir.Value) value {
	const mostRuns = source.MaxGroupItems / ir.Lanes
	l.supportCheck(l.Compare(ir.Le, n, ir.Int(mostRuns), false), "on a GPU, a collective takes a group of at most 1024 items")
	key := scratchKey{l.pathHere(), max(1, int(min(n.Max, mostRuns))*sizeOf(elem))}
	if l.scratches[key] == nil {
		o := &ir.Object{Name: ir.Name{Text: "a collective's partial results", Element: sizeOf(elem)}, Space: ir.Local, Size: key.size, Align: 16}
		l.reserve(ir.Local, o.Room())
		l.reused += o.Room()
		l.scratches[key] = o
	}
	return value{l.pointerTo(&place{addr: ir.AddressOf(l.scratches[key])}), {v: n}, {v: n}}
}
