package ptx

import (
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// atomics has each update's name, and whether it takes bits and not a number.
var atomics = map[ir.Op]struct {
	name   string
	ofBits bool
}{
	ir.AtomicAdd: {name: "add"}, ir.AtomicMin: {name: "min"}, ir.AtomicMax: {name: "max"},
	ir.AtomicAnd: {"and", true}, ir.AtomicOr: {"or", true}, ir.AtomicSwap: {"exch", true}, ir.AtomicCAS: {"cas", true},
}

var orders = [...]string{ir.Relaxed: "relaxed", ir.Acquire: "acquire", ir.Release: "release", ir.Sequential: "relaxed"}

func (w *writer) atomic(v *ir.Value) {
	if v.Type == ir.F32 && v.Args[0].Type == ir.Global {
		w.addKeepingSubnormals(v)
	} else {
		w.atomicInstruction(v)
	}
}

func (w *writer) atomicInstruction(v *ir.Value) {
	scope := "cta"
	if v.Args[0].Type == ir.Global {
		scope = "gpu"
	}
	operands := []string{w.address(v.Args[0], 0)}
	for _, arg := range v.Args[1:] {
		operands = append(operands, w.operand(arg))
	}
	all := strings.Join(operands, ", ")
	fence := func() {
		if v.Order == ir.Sequential {
			w.line("fence.sc.%s", scope)
		}
	}
	fence()
	switch update := atomics[v.Op]; {
	case v.Op == ir.AtomicLoad:
		w.line("ld.%s.%s.%s.b%d %s, %s", orders[v.Order], scope, space(v), 8*v.Size, w.operand(v), all)
	case v.Op == ir.AtomicStore:
		w.line("st.%s.%s.%s.b%d %s", orders[v.Order], scope, space(v), 8*v.Size, all)
	case update.ofBits:
		w.line("atom.%s.%s.b%d %s, %s", space(v), update.name, 8*v.Size, w.operand(v), all)
	default:
		w.line("atom.%s.%s.%s %s, %s", space(v), update.name, numberType(v.Type, v.Signed), w.operand(v), all)
	}
	fence()
}

// addKeepingSubnormals works around the hardware's addition of float32 in global
// memory, which flushes them. That changes nothing unless the addend is tiny:
// a larger one absorbs a subnormal, and cannot cancel to one.
func (w *writer) addKeepingSubnormals(v *ir.Value) {
	const tiny = 0x1p-100
	addr, addend := v.Args[0], v.Args[1]
	native := *v
	code, old := ir.Expand(v, func(b *ir.Builder) *ir.Value {
		result, large, small, end := b.NewVar(ir.F32), new(ir.Label), new(ir.Label), new(ir.Label)
		b.Branch(b.Compare(ir.Lt, b.Op(ir.Abs, ir.F32, addend), ir.Float(ir.F32, tiny), false), small, large)
		b.Mark(small)
		b.Set(result, b.RetryAdd(addr, addend, nil))
		b.Jump(end)
		b.Mark(large)
		b.Set(result, b.Emit(&native))
		b.Mark(end)
		return b.Get(result)
	})
	for _, part := range code {
		if part == &native {
			w.atomicInstruction(part)
		} else {
			w.instruction(part)
		}
	}
	w.plain(v, "mov.f32", old)
}
