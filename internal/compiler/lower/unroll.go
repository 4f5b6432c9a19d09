package lower

import (
	"go/ast"
	"go/types"
	"math"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

// NVIDIA's assembler unrolls nothing, and unrolling removes checks and keeps
// small arrays in registers.
const (
	// A range of up to maxUnrolled steps is unrolled whole. If that, with the ranges
	// inside it, makes more than maxCopies of a body, it may take at most maxWork.
	maxUnrolled = 32
	maxCopies   = 64
	maxWork     = 3000
	// Another range takes stride steps at a time, if its body is short.
	stride    = 8
	shortBody = 100
	// maxPeeled bounds the instructions of a for statement, or of a range outside item loops, that is unrolled.
	maxPeeled = 2000
	// failureSize is what the way out of a check counts as.
	failureSize = 4
)

// loopSite is a loop in one call of its function.
type loopSite struct {
	path *callPath
	body *ast.BlockStmt
}

// extent is how much has been built.
type extent struct{ code, work, memory int }

func (l *lowerer) extent() extent {
	return extent{l.Size() + failureSize*l.failures, l.Work() + failureSize*l.failures, l.used[ir.Local] + l.used[ir.Private] - l.reused}
}

// outgrows reports whether more than limit instructions, or any memory, came after from.
func (l *lowerer) outgrows(from extent, limit int) bool {
	now := l.extent()
	return now.code-from.code > limit || now.memory > from.memory
}

// roll has later attempts leave a loop as it is. A stale attempt may have wrong constants, so it proves nothing.
func (l *lowerer) roll(body *ast.BlockStmt) {
	if !l.stale || l.onlyRolled {
		l.rolled[body], l.stale, l.onlyRolled = true, true, true
	}
}

// keepRange is roll for a range of a constant length.
func (l *lowerer) keepRange(s *ast.RangeStmt) {
	if !l.stale || l.onlyRolled {
		l.kept[loopSite{l.frame.path, s.Body}] = true
		l.stale, l.onlyRolled = true, true
	}
}

// keepingConstants calls build, after which each cell that was a constant and has not been
// set is known to be that again. An inner loop, or a long body, makes the builder forget.
func (l *lowerer) keepingConstants(cells []*cell, build func()) {
	start, before := len(l.Code), make([]*ir.Value, len(cells))
	for i, c := range cells {
		before[i] = l.Known(c.reg)
	}
	build()
	for i, c := range cells {
		if before[i] != nil && c.setAt <= start && l.Known(c.reg) == nil {
			l.Set(c.reg, before[i])
		}
	}
}

func (l *lowerer) hint(loop ast.Stmt) source.Unroll {
	hint, err := l.UnrollHint(l.frame.pkg, loop)
	l.must(err)
	return hint
}

func (l *lowerer) needNoHint(s *ast.RangeStmt) {
	if l.hint(s) != source.NoHint {
		l.refuse("an item loop, or a range over a function or a string, cannot be unrolled")
	}
}

func (l *lowerer) refuseUnrolling() {
	l.refuse("to be unrolled whole, a loop needs a constant number of steps, at most %d, and a constant start: give //hoist:unroll a number", source.MaxUnroll)
}

// unrolls reports whether a range of n steps is to be unrolled whole.
func (l *lowerer) unrolls(s *ast.RangeStmt, n *ir.Value) bool {
	switch hint := l.hint(s); {
	case hint == source.Whole:
		if n.Op != ir.Const || n.Bits > source.MaxUnroll {
			l.refuseUnrolling()
		}
		return true
	case hint != source.NoHint:
		return n.Op == ir.Const && n.Bits <= uint64(hint)
	case n.Op != ir.Const || n.Bits > maxUnrolled:
		return false
	}
	outerFirst := l.copies*int(n.Bits) <= maxCopies && l.items != nil
	innerFirst := !l.kept[loopSite{l.frame.path, s.Body}]
	l.orderMatters = l.orderMatters || outerFirst != innerFirst
	if l.outerFirst {
		return outerFirst
	}
	return innerFirst
}

// repeat runs bind and the body for each i from 0 to below n.
func (l *lowerer) repeat(n *ir.Value, signed bool, label types.Object, s *ast.RangeStmt, bind func(i *ir.Value)) {
	end := new(ir.Label)
	once := func(i *ir.Value) {
		if next := new(ir.Label); l.Reachable() {
			l.iterate(func() {
				bind(i)
				l.within(&target{label: label, end: end, next: next}, s.Body.List)
			})
			l.Mark(next)
		}
	}
	if signed && n.Op == ir.Const && n.SignedBits() < 0 {
		n = ir.Constant(n.Type, 0)
	}
	if l.unrolls(s, n) {
		l.repeatUnrolled(n, s, once)
	} else {
		l.repeatRolled(n, signed, s, once)
	}
	l.endLoop(end)
}

// repeatUnrolled gives up once the code grows too large. The loops inside have
// been unrolled by then, so they are the ones that stay so.
func (l *lowerer) repeatUnrolled(n *ir.Value, s *ast.RangeStmt, once func(i *ir.Value)) {
	outer, beside := l.copies, l.innerCopies
	l.copies *= int(n.Bits)
	l.innerCopies = 1
	free := l.hint(s) == source.NoHint && !l.outerFirst
	copies, start := int(n.Bits), l.extent()
	for i := range n.Bits {
		once(ir.Constant(n.Type, i))
		if free && n.Bits > 1 && l.isTooLarge(start, l.innerCopies*copies, int(i+1), copies) {
			l.keepRange(s)
			copies = 1
			break
		}
	}
	l.copies = outer
	l.innerCopies = max(beside, l.innerCopies*copies)
}

// isTooLarge judges a range of which some steps have been unrolled since start.
func (l *lowerer) isTooLarge(start extent, copies, done, steps int) bool {
	if l.items == nil {
		return l.outgrows(start, maxPeeled)
	}
	now := l.extent()
	return copies > maxCopies && (now.memory > start.memory || (now.work-start.work)*steps/done > maxWork)
}

func (l *lowerer) repeatRolled(n *ir.Value, signed bool, s *ast.RangeStmt, once func(i *ir.Value)) {
	if n.Max <= math.MaxInt32 {
		n = l.Convert(n, ir.I32, false)
	}
	most := n.Max - 1
	if signed {
		most = min(most, 1<<(n.Type.Bits()-1)-1)
	}
	hint := l.hint(s)
	counter := l.NewVar(n.Type)
	l.Set(counter, ir.Constant(n.Type, 0))
	steps := func(count uint64) {
		limit, limitIsSigned := l.lastStart(n, signed, count)
		l.loop(func(top *ir.Label) {
			l.If(l.Compare(ir.Lt, l.Get(counter), limit, limitIsSigned), func() {
				i, start := l.GetUpTo(counter, max(most, count-1)-(count-1)), l.extent()
				for k := range count {
					once(l.Binary(ir.Add, i, ir.Constant(n.Type, k), false))
					if count > 1 && hint == source.NoHint && l.outgrows(start, shortBody*int(k+1)) {
						l.roll(s.Body)
						break
					}
				}
				l.Set(counter, l.Binary(ir.Add, i, ir.Constant(n.Type, count), false))
				l.Jump(top)
			})
		})
	}
	count := uint64(hint)
	if hint == source.NoHint && l.items != nil && !l.rolled[s.Body] {
		count = stride
	}
	if count > 1 && most >= count {
		steps(count)
		if n.Op == ir.Const && n.Bits%count == 0 || l.stale {
			return
		}
	}
	steps(1)
}

// lastStart returns what a counter is below as long as count steps are left before n, and whether that is signed.
func (l *lowerer) lastStart(n *ir.Value, signed bool, count uint64) (*ir.Value, bool) {
	if count == 1 {
		return n, signed
	}
	rest := ir.Constant(n.Type, count-1)
	if n.NonNegative() {
		return l.Binary(ir.Sub, n, rest, true), true
	}
	return l.Binary(ir.Sub, l.extreme(false, n, rest, slot{kind: integer, signed: signed}), rest, signed), signed
}
