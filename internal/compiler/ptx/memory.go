package ptx

import (
	"fmt"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// address returns the operand for so many bytes after p.
func (w *writer) address(p *ir.Value, bytes int) string {
	const reach = 1 << 23
	if p.Op == ir.Offset && p.Args[1].Op == ir.Const && p.Args[1].Bits+reach < 2*reach {
		bytes += int(p.Args[1].SignedBits())
		p = p.Args[0]
	}
	if bytes == 0 {
		return "[" + w.operand(p) + "]"
	}
	return fmt.Sprintf("[%s+%d]", w.operand(p), bytes)
}

// space returns the words for the memory of an access.
func space(v *ir.Value) string {
	if v.Constant {
		return "global.nc"
	}
	return spaces[v.Args[0].Type]
}

func list(registers []string) string { return "{" + strings.Join(registers, ", ") + "}" }

func (w *writer) access(v *ir.Value) {
	sized := func(t ir.Type) string {
		if t.IsFloat() {
			return registerTypes[t]
		}
		return fmt.Sprint(numberType(t, v.Signed)[:1], 8*v.Size)
	}
	switch v.Op {
	case ir.Load:
		w.line("ld.%s.%s %s, %s", space(v), sized(v.Type), w.operand(v), w.address(v.Args[0], 0))
	case ir.Store:
		w.line("st.%s.%s %s, %s", space(v), sized(v.Args[1].Type), w.address(v.Args[0], 0), w.operand(v.Args[1]))
	case ir.Poll:
		w.line("ld.volatile.global.u32 %s, %s", w.operand(v), w.address(v.Args[0], 0))
	case ir.CopyWide:
		words := list([]string{w.fresh(ir.I32), w.fresh(ir.I32), w.fresh(ir.I32), w.fresh(ir.I32)})
		w.line("ld.global.v4.b32 %s, %s", words, w.address(v.Args[1], 0))
		w.line("st.global.v4.b32 %s, %s", w.address(v.Args[0], 0), words)
	default:
		w.wide(v)
	}
}

// partOf names the register of one of a LoadWide's numbers.
type partOf struct {
	*ir.Value
	index int
}

func (w *writer) part(v *ir.Value, index int) string {
	if v.Size == 8 {
		return w.register(partOf{v, index}, ir.I64)
	}
	return w.register(partOf{v, index}, ir.I32)
}

// wide makes one access if the address is aligned for it, and otherwise one for each number.
func (w *writer) wide(v *ir.Value) {
	parts := make([]string, v.Bits)
	for i := range parts {
		if v.Op == ir.LoadWide {
			parts[i] = w.part(v, i)
		} else {
			parts[i] = w.operand(v.Args[2+i])
		}
	}
	witness := v.Args[1]
	if witness.Is(0) {
		w.together(v, parts)
		return
	}
	low, misaligned, end := w.fresh(ir.I32), w.fresh(ir.Bool), new(ir.Label)
	w.line("cvt.u32.u64 %s, %s", low, w.operand(witness))
	w.line("and.b32 %s, %[1]s, %d", low, len(parts)*v.Size-1)
	w.line("setp.ne.u32 %s, %s, 0", misaligned, low)
	apart := new(ir.Label)
	w.line("@%s bra %s", misaligned, w.label(apart))
	w.together(v, parts)
	w.line("bra %s", w.label(end))
	w.mark(apart)
	for i, part := range parts {
		w.move(v, fmt.Sprint("b", 8*v.Size), part, i*v.Size)
	}
	w.mark(end)
}

// move writes the load or the store of a wide access, or of some of it.
func (w *writer) move(v *ir.Value, kind, registers string, offset int) {
	if v.Op == ir.LoadWide {
		w.line("ld.%s.%s %s, %s", space(v), kind, registers, w.address(v.Args[0], offset))
	} else {
		w.line("st.%s.%s %s, %s", space(v), kind, w.address(v.Args[0], offset), registers)
	}
}

// together makes an aligned access. Bytes and halves go as whole words.
func (w *writer) together(v *ir.Value, parts []string) {
	if v.Size >= 4 {
		w.move(v, fmt.Sprintf("v%d.b%d", len(parts), 8*v.Size), list(parts), 0)
		return
	}
	bits, perWord := 8*v.Size, 4/v.Size
	words := make([]string, len(parts)/perWord)
	for i := range words {
		words[i] = w.fresh(ir.I32)
	}
	for i := 0; i < len(parts) && v.Op == ir.StoreWide; i++ {
		if word := words[i/perWord]; i%perWord == 0 {
			w.line("mov.b32 %s, %s", word, parts[i])
		} else {
			w.line("bfi.b32 %s, %s, %[1]s, %[3]d, %d", word, parts[i], i%perWord*bits, bits)
		}
	}
	if len(words) == 1 {
		w.move(v, "b32", words[0], 0)
	} else {
		w.move(v, fmt.Sprintf("v%d.b32", len(words)), list(words), 0)
	}
	for i := 0; i < len(parts) && v.Op == ir.LoadWide; i++ {
		w.line("bfe.u32 %s, %s, %d, %d", parts[i], words[i/perWord], i%perWord*bits, bits)
	}
}
