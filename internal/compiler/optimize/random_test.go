package optimize

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

var programs = flag.Int("programs", 1500, "the number of random programs to optimize")

// edges are the numbers around which a wrong proof is likeliest to show.
var edges = []int64{0, 1, 2, 4, 8, 255, math.MaxInt32, 1 << 32, 1 << 48, 1 << 56, 1 << 62, math.MaxInt64}

func number(r *rand.Rand) uint64 {
	if r.IntN(3) > 0 {
		return r.Uint64N(12)
	}
	n := edges[r.IntN(len(edges))] + r.Int64N(5) - 2
	if r.IntN(4) == 0 {
		n = -n
	}
	return uint64(n)
}

const (
	integerParams = 3
	lengthParams  = 2
	longest       = 1 << 48
)

// author writes a random program of one item, with arithmetic, branches, loops, checks and stores.
type author struct {
	ir.Builder
	*rand.Rand
	out             *ir.Value
	values, lengths []*ir.Value
	vars            []*ir.Var
	reporter        ir.Label
	failed          *ir.Var
}

func write(seed uint64) *ir.Kernel {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 1))}
	for range integerParams {
		a.values = append(a.values, a.AddParam(ir.I64))
	}
	for range lengthParams {
		n := a.AddParam(ir.I64)
		n.Max = longest
		a.values, a.lengths = append(a.values, n), append(a.lengths, n)
	}
	a.out, a.failed = a.AddParam(ir.Global), a.NewVar(ir.I64)
	for range 2 {
		a.vars = append(a.vars, a.NewVar(ir.I64))
		a.Set(a.vars[len(a.vars)-1], a.operand())
	}
	a.statements(3)
	a.Return()
	a.Within(ir.Failure, func() {
		a.Mark(&a.reporter)
		a.store(ir.Int(-1), a.Get(a.failed))
	})
	return a.Prune()
}

func (a *author) operand() *ir.Value {
	switch a.IntN(4) {
	case 0:
		return ir.Constant(ir.I64, number(a.Rand))
	case 1:
		return a.values[a.IntN(len(a.values))]
	}
	return a.values[len(a.values)-1-a.IntN(3)]
}

func (a *author) length() *ir.Value {
	if a.IntN(3) == 0 {
		return ir.Int(16)
	}
	return a.lengths[a.IntN(len(a.lengths))]
}

func (a *author) signed() bool { return a.IntN(3) > 0 }

func (a *author) condition() *ir.Value {
	op := []ir.Op{ir.Lt, ir.Lt, ir.Le, ir.Le, ir.Eq, ir.Ne}[a.IntN(6)]
	x, y := a.operand(), a.operand()
	if a.IntN(6) == 0 {
		x, y = a.Convert(x, ir.I32, false), a.Convert(y, ir.I32, false)
	}
	return a.Compare(op, x, y, a.signed())
}

func (a *author) expression() *ir.Value {
	x, y, signed := a.operand(), a.operand(), a.signed()
	if a.IntN(4) == 0 {
		x, y = a.Convert(x, ir.I32, false), a.Convert(y, ir.I32, false)
	}
	op := []ir.Op{ir.Add, ir.Add, ir.Add, ir.Sub, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr, ir.Div, ir.Rem, ir.Select}[a.IntN(14)]
	switch op {
	case ir.Select:
		return a.Convert(a.Select(a.Compare(ir.Lt, x, y, signed), x, y), ir.I64, a.signed())
	case ir.Shl, ir.Shr:
		y = a.Binary(ir.And, a.Convert(y, ir.I32, false), ir.Word(x.Type.Bits()-1), false)
	case ir.Div, ir.Rem:
		y = a.Binary(ir.Add, a.Binary(ir.And, y, ir.Constant(y.Type, 1<<30-1), false), ir.Constant(y.Type, 1), false)
	}
	return a.Convert(a.Binary(op, x, y, signed), ir.I64, a.signed())
}

func (a *author) store(index, v *ir.Value) {
	a.Emit(&ir.Value{Op: ir.Store, Args: []*ir.Value{a.Element(a.out, index, 8), v}, Size: 8})
}

func (a *author) check(op ir.Op, index, length *ir.Value) {
	pass, fail := new(ir.Label), new(ir.Label)
	a.Branch(a.Compare(op, index, length, false), pass, fail)
	a.Within(ir.Failure, func() {
		a.Mark(fail)
		a.Set(a.failed, a.Binary(ir.Xor, index, ir.Int(a.IntN(1<<30)), false))
		a.Jump(&a.reporter)
	})
	a.Mark(pass)
}

func (a *author) statements(depth int) {
	outer, outerLengths := len(a.values), len(a.lengths)
	for range 2 + a.IntN(6) {
		variable := a.vars[a.IntN(len(a.vars))]
		switch kind := a.IntN(12); {
		case kind < 4:
			a.values = append(a.values, a.expression())
		case kind == 4:
			a.values = append(a.values, a.Get(variable))
		case kind == 5:
			a.Set(variable, a.expression())
		case kind == 6 && a.IntN(2) == 0:
			a.If(a.condition(), func() { a.Set(variable, a.expression()) })
			a.values = append(a.values, a.Get(variable))
		case kind == 6:
			a.store(a.operand(), a.expression())
		case kind == 7 && a.IntN(2) == 0:
			a.reslice()
		case kind == 7:
			base, length := a.operand(), a.length()
			if a.IntN(3) == 0 {
				base = a.Convert(a.Convert(base, ir.I32, false), ir.I64, a.signed())
			}
			index := base
			for range 1 + a.IntN(4) {
				a.check(ir.Lt, index, length)
				a.store(index, a.operand())
				index = a.Binary(ir.Add, base, ir.Int(a.IntN(6)-1), false)
			}
		case depth == 0:
		case kind == 8:
			a.either(depth)
		case kind < 11:
			a.If(a.condition(), func() { a.statements(depth - 1) })
		default:
			a.loop(depth)
		}
	}
	a.store(ir.Int(0), a.values[len(a.values)-1])
	a.values, a.lengths = a.values[:outer], a.lengths[:outerLengths]
}

// reslice writes the checks of x[i:], and of some uses of that.
func (a *author) reslice() {
	start, length := a.operand(), a.length()
	a.check(ir.Le, start, length)
	rest := a.Binary(ir.Sub, length, start, true)
	rest.Max = min(rest.Max, longest)
	for range a.IntN(3) {
		a.check([]ir.Op{ir.Lt, ir.Le}[a.IntN(2)], ir.Int(a.IntN(5)), rest)
	}
	a.values, a.lengths = append(a.values, rest), append(a.lengths, rest)
}

// either writes an if statement with && or ||, whose second part and whose else compute the same.
func (a *author) either(depth int) {
	second, yes, no, end := new(ir.Label), new(ir.Label), new(ir.Label), new(ir.Label)
	if a.IntN(2) == 0 {
		a.Branch(a.condition(), second, no)
	} else {
		a.Branch(a.condition(), yes, second)
	}
	x, y := a.operand(), a.operand()
	a.Mark(second)
	a.Branch(a.Compare(ir.Lt, a.Binary(ir.Sub, x, y, true), a.operand(), true), yes, no)
	a.Mark(yes)
	a.statements(depth - 1)
	a.Jump(end)
	a.Mark(no)
	a.store(ir.Int(1), a.Binary(ir.Div, a.Binary(ir.Sub, x, y, true), ir.Int(3), true))
	a.Mark(end)
}

func (a *author) loop(depth int) {
	counter, limit, step, down := a.NewVar(ir.I64), a.operand(), a.operand(), a.IntN(4) == 0
	a.Set(counter, a.operand())
	a.Loop(func(top *ir.Label) {
		i := a.Get(counter)
		low, high, op := i, limit, ir.Add
		if down {
			low, high, op = limit, i, ir.Sub
		}
		a.If(a.Compare([]ir.Op{ir.Lt, ir.Le}[a.IntN(2)], low, high, a.signed()), func() {
			a.values = append(a.values, i)
			a.statements(depth - 1)
			a.values = a.values[:len(a.values)-1]
			a.Set(counter, a.Binary(op, i, step, true))
			a.Jump(top)
		})
	})
}

// mostStores ends a run. Every loop has a store.
const mostStores = 60

// run returns the address and the value of each store.
func run(k *ir.Kernel, args []uint64) (stores [][2]uint64) {
	marks, held := map[*ir.Label]int{}, map[any]*ir.Value{}
	for i, v := range k.Code {
		if v.Op == ir.Mark {
			marks[v.Labels[0]] = i
		}
	}
	for i, p := range k.Params {
		held[p] = ir.Constant(ir.I64, args[i])
	}
	for at := 0; len(stores) < mostStores; at++ {
		v := k.Code[at]
		operands := make([]*ir.Value, len(v.Args))
		for i, arg := range v.Args {
			if operands[i] = held[arg]; isConstant(arg) {
				operands[i] = arg
			}
		}
		switch v.Op {
		case ir.Mark:
		case ir.Return:
			return stores
		case ir.Jump:
			at = marks[v.Labels[0]]
		case ir.Branch:
			at = marks[v.Labels[1-operands[0].Bits]]
		case ir.Set:
			held[v.Var] = operands[0]
		case ir.Get:
			held[v] = held[v.Var]
		case ir.Store:
			stores = append(stores, [2]uint64{operands[0].Bits, operands[1].Bits})
		case ir.Offset:
			held[v] = ir.Constant(ir.I64, operands[0].Bits+operands[1].Bits)
		default:
			held[v] = v.With(operands)
		}
	}
	return stores
}

func count(k *ir.Kernel, matches func(*ir.Value) bool) (n int) {
	for _, v := range k.Code {
		if matches(v) {
			n++
		}
	}
	return n
}

func TestRandomProgramsStoreAndFailAsBefore(t *testing.T) {
	isBranch := func(v *ir.Value) bool { return v.Op == ir.Branch && !v.Region.In(ir.Failure) }
	branchesBefore, branchesAfter := 0, 0
	for seed := range uint64(*programs) {
		before, after := write(seed), write(seed)
		Kernel(after)
		branchesBefore += count(before, isBranch)
		branchesAfter += count(after, isBranch)
		r := rand.New(rand.NewPCG(seed, 2))
		for range 12 {
			args := make([]uint64, len(before.Params))
			for i, p := range before.Params {
				args[i] = min(number(r), p.Max)
			}
			require.Equal(t, run(before, args), run(after, args), "program %d, with %v", seed, args)
		}
	}
	assert.Less(t, branchesAfter, branchesBefore, "nothing was proved")
}
