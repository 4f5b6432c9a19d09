package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// block is instructions that run one after another.
type block struct {
	// region is that of its label.
	region *ir.Region
	// phis have an operand for each of from.
	phis, code []*ir.Value
	// end is a Jump, Branch or Return. Its labels are stale, and to has its targets.
	end      *ir.Value
	from, to []*block
	index    int
}

// fails reports whether b runs only once a check has failed.
func (b *block) fails() bool { return b.region.In(ir.Failure) }

// isRejoinedBy reports whether a failed item comes from p to b, to wait there for the end of its group.
func (b *block) isRejoinedBy(p *block) bool { return p.fails() && !b.fails() }

// isLoopedBy reports whether p jumps back to b.
func (b *block) isLoopedBy(p *block) bool { return p.index >= b.index }

// each calls f for all of b's instructions.
func (b *block) each(f func(*ir.Value)) {
	for _, v := range b.phis {
		f(v)
	}
	for _, v := range b.code {
		f(v)
	}
	f(b.end)
}

// graph is a kernel's blocks. Only the jump that closes a loop leads to an earlier one.
type graph struct {
	blocks []*block
	// group is the kernel's fixed size, or zeros.
	group [3]int
}

func newGraph(k *ir.Kernel) *graph {
	g, marked := &graph{group: k.Group}, map[*ir.Label]*block{}
	b := new(block)
	for _, v := range k.Code {
		switch {
		case v.Op == ir.Mark:
			b.region = v.Region
			marked[v.Labels[0]] = b
		case v.Op.Has(ir.Leaves):
			b.end = v
			g.blocks = append(g.blocks, b)
			b = new(block)
		default:
			b.code = append(b.code, v)
		}
	}
	for _, b := range g.blocks {
		for _, l := range b.end.Labels {
			link(b, marked[l])
		}
	}
	g.number()
	return g
}

func (g *graph) number() {
	for i, b := range g.blocks {
		b.index = i
	}
}

func link(from, to *block) {
	from.to = append(from.to, to)
	to.from = append(to.from, from)
}

// unlink removes the i-th way out of b.
func unlink(b *block, i int) {
	next := b.to[i]
	b.to = slices.Delete(b.to, i, i+1)
	way := slices.Index(next.from, b)
	next.from = slices.Delete(next.from, way, way+1)
	for _, phi := range next.phis {
		phi.Args = slices.Delete(phi.Args, way, way+1)
	}
}

// takeOnly turns b's Branch into a Jump along one of its two ways.
func (b *block) takeOnly(way int) {
	unlink(b, 1-way)
	b.end = &ir.Value{Op: ir.Jump, Region: b.end.Region}
}

// absorb appends the block that b jumps to, which has no other way in.
func (b *block) absorb(next *block) {
	b.code = append(b.code, next.code...)
	b.end, b.to = next.end, next.to
	for _, after := range next.to {
		after.from[slices.Index(after.from, next)] = b
	}
	next.from, next.to = nil, nil
}

// dropUnlinked removes the blocks that nothing leads to, which lead nowhere themselves.
func (g *graph) dropUnlinked() {
	entry := g.blocks[0]
	g.blocks = slices.DeleteFunc(g.blocks, func(b *block) bool { return len(b.from) == 0 && b != entry })
	g.number()
}

// replacements says what stands for each value that is gone.
type replacements map[*ir.Value]*ir.Value

func (r replacements) of(v *ir.Value) *ir.Value {
	for r[v] != nil {
		v = r[v]
	}
	return v
}

func (r replacements) applyTo(v *ir.Value) {
	for i, arg := range v.Args {
		v.Args[i] = r.of(arg)
	}
}

func (g *graph) replace(r replacements) {
	for _, b := range g.blocks {
		b.each(r.applyTo)
	}
}

// rewrite offers each instruction to edit, in order, with a builder for what goes in its place.
// edit returns what stands for the instruction, or nil to keep it after what was built.
// Operands change only at the end. The result is whether anything was replaced.
func (g *graph) rewrite(edit func(b *block, v *ir.Value, out *ir.Builder) *ir.Value) bool {
	r := replacements{}
	for _, b := range g.blocks {
		code := make([]*ir.Value, 0, len(b.code))
		for _, v := range b.code {
			built, result := ir.Expand(v, func(out *ir.Builder) *ir.Value { return edit(b, v, out) })
			code = append(code, built...)
			if result == nil || result == v {
				code = append(code, v)
			} else {
				r[v] = result
			}
		}
		b.code = code
	}
	g.replace(r)
	return len(r) > 0
}

// gone is what an edit returns to remove an instruction that has no result.
var gone = new(ir.Value)

func (g *graph) removeUnused() {
	used := map[*ir.Value]bool{}
	var work []*ir.Value
	for _, b := range g.blocks {
		b.each(func(v *ir.Value) {
			if !v.Op.Has(ir.Removable) {
				work = append(work, v)
			}
		})
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, arg := range v.Args {
			if !used[arg] {
				used[arg] = true
				work = append(work, arg)
			}
		}
	}
	unused := func(v *ir.Value) bool { return v.Op.Has(ir.Removable) && !used[v] }
	for _, b := range g.blocks {
		b.phis = slices.DeleteFunc(b.phis, unused)
		b.code = slices.DeleteFunc(b.code, unused)
	}
}

// code ends the graph. Each phi gets a variable, which every way to its block sets.
func (g *graph) code() (code []*ir.Value) {
	labels := make([]ir.Label, len(g.blocks))
	for _, b := range g.blocks {
		for _, phi := range b.phis {
			variable := &ir.Var{Type: phi.Type}
			for i, from := range b.from {
				from.code = append(from.code, &ir.Value{Op: ir.Set, Var: variable, Args: []*ir.Value{phi.Args[i]}, Region: from.end.Region})
			}
			phi.Op, phi.Var, phi.Args = ir.Get, variable, nil
		}
	}
	for i, b := range g.blocks {
		if i > 0 {
			code = append(code, &ir.Value{Op: ir.Mark, Labels: []*ir.Label{&labels[i]}, Region: b.region})
		}
		b.end.Labels = nil
		for _, next := range b.to {
			b.end.Labels = append(b.end.Labels, &labels[next.index])
		}
		b.each(func(v *ir.Value) { code = append(code, v) })
	}
	return code
}
