package lower

import (
	"go/types"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/report"
)

// checks is how a kernel reports what would be a panic.
type checks struct {
	// record is where it says which of its reasons it failed for.
	record  *ir.Value
	reasons map[uint32]string
	// codes has the keys of reasons, in the order of the code.
	codes []uint32
	// failures counts the places that can fail.
	failures int
	// ofGroup takes those outside item loops.
	ofGroup reporter
}

// reporter is the code that the failures of one item loop, or of the group, share.
type reporter struct {
	start *ir.Label
	// what has a failure's code, and its form in the high half.
	what, x, y *ir.Var
}

// failure is a way to fail. x and y are nil unless the form has bounds.
type failure struct {
	reason, stack string
	form          uint32
	x, y          *ir.Value
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// check fails unless ok, in a kernel that has checks.
func (l *lowerer) check(ok *ir.Value, reason string) {
	l.require(ok, failure{reason: "runtime error: " + reason})
}

// checkBound is check for x < limit or x <= limit, where a negative x is too large.
func (l *lowerer) checkBound(x bound, op ir.Op, limit *ir.Value, reason string, kind report.Bounds) {
	f := failure{reason: "runtime error: " + reason, form: uint32(kind), x: x.Value, y: limit}
	if x.signed {
		f.form |= report.SignedX
	}
	l.require(l.Compare(op, x.Value, limit, false), f)
}

func (l *lowerer) require(ok *ir.Value, f failure) {
	if ok.Is(1) || !l.Reachable() || l.IsSupport(l.frame.pkg) {
		return
	}
	if f.stack == "" {
		f.stack = l.stack(l.here())
	}
	if l.kernel.Unchecked {
		assumed := &ir.Value{Op: ir.Assume, Args: []*ir.Value{ok}, Origin: &ir.Origin{Stack: f.stack, Reason: f.reason, Form: f.form}}
		if f.x != nil {
			assumed.Args = append(assumed.Args, f.x, f.y)
		}
		l.Emit(assumed)
		return
	}
	pass, fail := new(ir.Label), new(ir.Label)
	l.Branch(ok, pass, fail)
	l.failAt(fail, f)
	l.Mark(pass)
}

// fail reports the current line, even in a kernel that has no checks, and ends the group's work.
func (l *lowerer) fail(reason string) {
	if l.Reachable() {
		start := new(ir.Label)
		l.Jump(start)
		l.failAt(start, failure{reason: reason, stack: l.stack(l.here())})
	}
}

func (l *lowerer) failAt(start *ir.Label, f failure) {
	l.failures++
	r := &l.ofGroup
	if l.items != nil {
		r = &l.items.reporter
		f.form |= report.ByItem
	}
	if r.start == nil {
		*r = reporter{new(ir.Label), l.NewVar(ir.I64), l.NewVar(ir.I64), l.NewVar(ir.I64)}
	}
	if f.x == nil {
		f.x, f.y = ir.Int(0), ir.Int(0)
	}
	l.Within(ir.Failure, func() {
		l.Mark(start)
		l.Set(r.what, ir.Constant(ir.I64, uint64(f.form)<<32|uint64(l.codeOf(f.reason+"\n"+f.stack))))
		l.Set(r.x, f.x)
		l.Set(r.y, f.y)
		l.Jump(r.start)
	})
}

// codeOf adds to the reasons. A graph's kernels report to one place, so the code tells the kernel too.
func (l *lowerer) codeOf(reason string) uint32 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(l.Root.PkgPath + "." + l.Name + "\n" + reason))
	code := h.Sum32()
	for !report.IsCode(code) || l.reasons[code] != "" && l.reasons[code] != reason {
		code++
	}
	if l.reasons == nil {
		l.reasons = map[uint32]string{}
	}
	if l.reasons[code] == "" {
		l.reasons[code] = reason
		l.codes = append(l.codes, code)
	}
	return code
}

// dropProvedChecks forgets each reason whose code is no longer in the kernel.
func (l *lowerer) dropProvedChecks() {
	left := map[uint32]bool{}
	for _, v := range l.Code {
		for _, arg := range v.Args {
			if arg.Op == ir.Const {
				left[uint32(arg.Bits)] = true
			}
		}
	}
	l.codes = slices.DeleteFunc(l.codes, func(code uint32) bool { return !left[code] })
	maps.DeleteFunc(l.reasons, func(code uint32, _ string) bool { return !left[code] })
}

// reportFailure builds r's code, if anything leads there. then says where it goes on.
func (l *lowerer) reportFailure(r *reporter, then func()) {
	if r.start == nil {
		return
	}
	l.Within(ir.Failure, func() {
		l.Mark(r.start)
		what := l.Get(r.what)
		code := l.Convert(what, ir.I32, false)
		l.If(l.claimRecord(code), func() { l.fillRecord(what, l.Get(r.x), l.Get(r.y)) })
		then()
	})
}

// launchHasFailed returns whether any item of any group has reported a failure.
func (l *lowerer) launchHasFailed() *ir.Value {
	state := l.forGroup(types.Typ[types.Uint32], func() value {
		return one(l.access(&ir.Value{Op: ir.Poll, Type: ir.I32, Args: []*ir.Value{l.record}, Size: 4}))
	})[0].v
	notBare := l.Compare(ir.Ne, state, word(report.Bare), false)
	return l.Binary(ir.And, notBare, l.Compare(ir.Lt, state, ir.Constant(ir.I32, report.OpenWithoutAtomics), false), false)
}

func recordWord(offset int) slot { return slot{kind: integer, size: 4, offset: offset} }

// claimRecord returns whether this item is the first to fail, and the record has room for more than its code.
func (l *lowerer) claimRecord(code *ir.Value) *ir.Value {
	// An atomic in the host's memory is slow, and millions of items may fail.
	state := l.read(l.record, recordWord(report.Code))
	is := func(v *ir.Value, wanted uint64) *ir.Value {
		return l.Compare(ir.Eq, v, ir.Constant(ir.I32, wanted), false)
	}
	return l.ifElse(is(state, report.Open), []slot{boolSlot}, func() value {
		return one(is(l.atomicAccess(ir.AtomicCAS, ir.Relaxed, recordWord(0), l.record, state, code), report.Open))
	}, func() value {
		l.If(is(state, report.Bare), func() { l.write(l.record, recordWord(report.Code), code) })
		return one(is(state, report.OpenWithoutAtomics))
	})[0].v
}

// fillRecord asks for the item's position anew, so that no register is kept for it.
func (l *lowerer) fillRecord(what, x, y *ir.Value) {
	var words []*ir.Value
	for _, v := range []*ir.Value{what, x, y} {
		words = append(words, l.Convert(v, ir.I32, false), l.Convert(l.Binary(ir.Shr, v, word(32), false), ir.I32, false))
	}
	for _, p := range []ir.Position{ir.GroupID, ir.LocalID} {
		for axis := range 3 {
			words = append(words, l.Ask(p, axis, 0))
		}
	}
	words = append(words, l.Ask(ir.GroupSize, 0, 0))
	sum := word(0)
	for i, v := range words {
		l.write(l.record, recordWord(4*i), v)
		sum = l.Binary(ir.Mul, l.Binary(ir.Add, sum, v, false), word(report.Mix), false)
	}
	l.write(l.record, recordWord(report.Checksum), sum)
}
