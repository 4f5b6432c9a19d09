// Package ptx writes a module as PTX.
package ptx

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

var (
	registerTypes = [...]string{ir.Bool: "pred", ir.I32: "b32", ir.I64: "b64", ir.F32: "f32", ir.F64: "f64", ir.Global: "b64", ir.Local: "b64", ir.Private: "b64"}
	spaces        = map[ir.Type]string{ir.Global: "global", ir.Local: "shared", ir.Private: "local"}
)

// Emit returns the text of m, for Volta and every later architecture.
func Emit(m *ir.Module) []byte {
	var out bytes.Buffer
	out.WriteString(".version 7.0\n.target sm_70\n.address_size 64\n\n")
	for _, g := range m.Globals {
		if g.Exported {
			out.WriteString(".visible ")
		}
		fmt.Fprintf(&out, ".global .align %d .b8 %s[%d]", g.Align, globalName(g), g.Size)
		if len(g.Data) > 0 {
			fmt.Fprintf(&out, " = {%s}", strings.ReplaceAll(strings.Trim(fmt.Sprint(g.Data), "[]"), " ", ", "))
		}
		out.WriteString(";\n")
	}
	declarePassed(&out, m.Kernels)
	for _, k := range m.Kernels {
		w := &writer{kernel: k.WithoutAssumptions(), names: map[any]string{}}
		w.writeKernel(&out)
	}
	return out.Bytes()
}

// globalName marks a table as the compiler's own with a dollar.
func globalName(g *ir.Object) string {
	if g.Exported {
		return g.Symbol
	}
	return "$" + g.Symbol
}

// writer writes one kernel.
type writer struct {
	kernel *ir.Kernel
	body   bytes.Buffer
	// names has those of values, variables, labels and objects.
	names     map[any]string
	registers [len(registerTypes)]int
	// flag is the AddCarry or SubBorrow that set the carry flag last, if that is known.
	flag     *ir.Value
	usesHalf bool
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.body, "\t"+format+";\n", args...) }

func (w *writer) writeKernel(out *bytes.Buffer) {
	k := w.kernel
	var params []string
	for i, p := range k.Params {
		kind := registerTypes[p.Type]
		if p.Type.IsPointer() {
			kind = "u64 .ptr ." + spaces[p.Type] + " .align 1"
		}
		params = append(params, fmt.Sprintf("\n\t.param .%s %s_param_%d", kind, k.Name, i))
		w.line("ld.param.%s %s, [%s_param_%d]", registerTypes[p.Type], w.operand(p), k.Name, i)
	}
	fmt.Fprintf(out, "\n.visible .entry %s(%s)\n", k.Name, strings.Join(params, ","))
	if k.Group[0] != 0 {
		fmt.Fprintf(out, ".reqntid %d, %d, %d\n", k.Group[0], k.Group[1], k.Group[2])
	}
	if k.Registers != 0 {
		fmt.Fprintf(out, ".maxnreg %d\n", min(k.Registers, mostRegisters(k.Group)))
	}
	out.WriteString("{\n")
	w.declareObjects(out)
	code := failuresLast(k.Code)
	for i, v := range code {
		// A jump to the next line is left out.
		if v.Op != ir.Jump || i+1 == len(code) || code[i+1].Labels[0] != v.Labels[0] {
			w.instruction(v)
		}
	}
	for t, n := range w.registers {
		if n > 0 {
			fmt.Fprintf(out, "\t.reg .%s %%%c<%d>;\n", registerTypes[t], registerLetters[t], n)
		}
	}
	if w.usesHalf {
		fmt.Fprintf(out, "\t.reg .b16 %s;\n", w.half())
	}
	out.Write(w.body.Bytes())
	out.WriteString("}\n")
}

// mostRegisters returns those that an item can have in a group of that size, if it is known.
func mostRegisters(group [3]int) int {
	// Each of a unit's four schedulers has its own registers, and hands them out 8 at a time.
	const ofAScheduler, schedulers, step = 16384, 4, 8
	warps := (max(1, group[0]*group[1]*group[2]) + ir.Lanes - 1) / ir.Lanes
	return ofAScheduler / ((warps + schedulers - 1) / schedulers) / ir.Lanes &^ (step - 1)
}

// failuresLast moves the blocks that report a failed check out of the usual path.
func failuresLast(code []*ir.Value) (usual []*ir.Value) {
	var failures []*ir.Value
	to := &usual
	for _, v := range code {
		if v.Op == ir.Mark {
			to = &usual
			if v.Region.In(ir.Failure) {
				to = &failures
			}
		}
		*to = append(*to, v)
	}
	return append(usual, failures...)
}

const registerLetters = "_prlfdgsm"

func (w *writer) fresh(t ir.Type) string {
	w.registers[t]++
	return fmt.Sprintf("%%%c%d", registerLetters[t], w.registers[t]-1)
}

func (w *writer) register(of any, t ir.Type) string {
	if w.names[of] == "" {
		w.names[of] = w.fresh(t)
	}
	return w.names[of]
}

func (w *writer) label(l *ir.Label) string {
	if w.names[l] == "" {
		w.names[l] = fmt.Sprintf("$L%d", len(w.names))
	}
	return w.names[l]
}

func (w *writer) mark(l *ir.Label) {
	fmt.Fprintf(&w.body, "%s:\n", w.label(l))
	w.flag = nil
}

// half returns the one register of 16 bits, which conversions pass through.
func (w *writer) half() string {
	w.usesHalf = true
	return "%h"
}

// operand returns a register. ptxas folds constants, and not every instruction takes one.
func (w *writer) operand(v *ir.Value) string {
	if v.Op != ir.Const && v.Op != ir.Address {
		return w.register(v, v.Type)
	}
	r := w.fresh(v.Type)
	switch {
	case v.Op == ir.Address:
		w.line("mov.u64 %s, %s", r, w.names[v.Object])
	case v.Type == ir.F32:
		w.line("mov.f32 %s, 0f%08X", r, v.Bits)
	case v.Type == ir.F64:
		w.line("mov.f64 %s, 0d%016X", r, v.Bits)
	default:
		w.line("mov.%s %s, %#x", registerTypes[v.Type], r, v.Bits)
	}
	return r
}
