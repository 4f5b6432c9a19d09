package lower

import (
	"go/types"
	"regexp"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

var (
	atomicName       = regexp.MustCompile(`^(Add|And|Or|Swap|CompareAndSwap|Load|Store)(Int32|Int64|Uint32|Uint64|Uintptr)$`)
	atomicOperations = map[string]ir.Op{
		"Add": ir.AtomicAdd, "And": ir.AtomicAnd, "Or": ir.AtomicOr, "Swap": ir.AtomicSwap, "CompareAndSwap": ir.AtomicCAS,
		"Load": ir.AtomicOr, "Store": ir.AtomicSwap,
	}
)

// ownAtomics are those of package kernels.
var ownAtomics = map[string]atomicKind{
	"AtomicAdd": {ir.AtomicAdd, ir.Relaxed}, "AtomicMin": {ir.AtomicMin, ir.Relaxed}, "AtomicMax": {ir.AtomicMax, ir.Relaxed},
	"AtomicLoad": {ir.AtomicLoad, ir.Relaxed}, "AtomicStore": {ir.AtomicStore, ir.Relaxed},
	"LoadAcquire": {ir.AtomicLoad, ir.Acquire}, "StoreRelease": {ir.AtomicStore, ir.Release},
}

type atomicKind struct {
	op    ir.Op
	order ir.Order
}

// atomic does a function of sync/atomic, which its types' methods call.
func (l *lowerer) atomic(fn *types.Func, args []value) ([]value, bool) {
	match := atomicName.FindStringSubmatch(fn.Name())
	if match == nil {
		return nil, false
	}
	verb := match[1]
	t := literalType(fn.Signature().Params().At(0).Type())
	s := l.scalar(t)
	if verb == "Load" {
		args = append(args, l.zero(t))
	}
	old := l.atomicThrough(atomicKind{atomicOperations[verb], ir.Sequential}, t, args)
	switch verb {
	case "Store":
		return nil, true
	case "Add":
		old = l.Binary(ir.Add, old, args[1][0].v, s.signed)
	case "CompareAndSwap":
		old = l.Compare(ir.Eq, old, args[1][0].v, false)
	}
	return []value{one(old)}, true
}

// atomicThrough takes a pointer to a t, and then the operands. It returns the old value.
func (l *lowerer) atomicThrough(kind atomicKind, t types.Type, args []value) *ir.Value {
	s := l.scalar(t)
	var operands []*ir.Value
	for _, arg := range args[1:] {
		operands = append(operands, arg[0].v)
	}
	return l.use(l.pointee(l.notNil(args[0][0]), t), []slot{s}, func(p *place) value {
		addr := l.writable(p, "is used atomically")
		return l.forGroup(t, func() value { return one(l.atomicAccess(kind.op, kind.order, s, addr, operands...)) })
	})[0].v
}

// atomicAccess returns the old value, or zero for a store.
func (l *lowerer) atomicAccess(op ir.Op, order ir.Order, s slot, addr *ir.Value, operands ...*ir.Value) *ir.Value {
	if addr.Type == ir.Private {
		return l.privateAtomic(op, s, addr, operands)
	}
	v := &ir.Value{Op: op, Type: s.irType(), Args: append([]*ir.Value{addr}, operands...), Size: s.size, Order: order}
	bits := integerOf(s.size)
	switch {
	case op == ir.AtomicStore:
		v.Type, v.Args[1] = ir.Void, l.Bitcast(operands[0], bits)
		l.access(v)
		return ir.Constant(s.irType(), 0)
	case op == ir.AtomicLoad:
		v.Type = bits
		return l.Bitcast(l.access(v), s.irType())
	case op != ir.AtomicMin && op != ir.AtomicMax:
		return l.access(v)
	case s.kind == float:
		// No device has an instruction with Go's rules for NaN and -0.
		next := func(old *ir.Value) *ir.Value { return l.extreme(op == ir.AtomicMin, old, operands[0], s) }
		return l.Retry(addr, s.irType(), l.originHere(), next)
	}
	v.Signed = s.signed
	return l.access(v)
}

// privateAtomic is for an item's own memory, which has no atomics, and needs none.
func (l *lowerer) privateAtomic(op ir.Op, s slot, addr *ir.Value, operands []*ir.Value) *ir.Value {
	old := l.read(addr, s)
	if op == ir.AtomicLoad {
		return old
	}
	v := operands[len(operands)-1]
	switch op {
	case ir.AtomicAdd:
		v = l.Binary(ir.Add, old, v, false)
	case ir.AtomicAnd:
		v = l.Binary(ir.And, old, v, false)
	case ir.AtomicOr:
		v = l.Binary(ir.Or, old, v, false)
	case ir.AtomicMin, ir.AtomicMax:
		v = l.extreme(op == ir.AtomicMin, old, v, s)
	case ir.AtomicCAS:
		v = l.Select(l.Compare(ir.Eq, old, operands[0], false), v, old)
	}
	l.write(addr, s, v)
	return old
}
