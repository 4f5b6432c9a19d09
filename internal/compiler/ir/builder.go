package ir

import (
	"math"
	"slices"
)

// Builder appends to a kernel, folding what it can. It drops what cannot be reached.
type Builder struct {
	Kernel
	dead   bool
	known  facts
	region *Region
	size   int
	work   int
}

// Size counts the instructions so far that a kernel runs when nothing fails.
func (b *Builder) Size() int { return b.size }

// Work is Size without the moves and jumps, most of which the optimizer removes.
func (b *Builder) Work() int { return b.work }

// Reachable reports whether the next instruction can run.
func (b *Builder) Reachable() bool { return !b.dead }

func (t Type) mask() uint64 { return math.MaxUint64 >> (64 - t.Bits()) }

// Emit appends v as it is.
func (b *Builder) Emit(v *Value) *Value {
	if v.Max == 0 {
		v.Max = v.Type.mask()
	}
	v.Region = b.region
	if b.dead {
		return v
	}
	b.Code = append(b.Code, v)
	if v.Op != Assume && !v.Region.In(Failure) {
		b.size++
		if v.Op != Get && v.Op != Set && v.Op != Jump && v.Op != Mark {
			b.work++
		}
	}
	return v
}

// Op appends an operation that is not folded.
func (b *Builder) Op(op Op, t Type, args ...*Value) *Value {
	return b.Emit(&Value{Op: op, Type: t, Args: args})
}

// Constant returns the value of type t with those bits. A pointer can only be null.
func Constant(t Type, bits uint64) *Value {
	bits &= t.mask()
	return &Value{Op: Const, Type: t, Bits: bits, Max: bits}
}

// AddressOf returns a pointer to o.
func AddressOf(o *Object) *Value { return &Value{Op: Address, Type: o.Space, Object: o} }

// Int returns an I64.
func Int(n int) *Value { return Constant(I64, uint64(n)) }

// Truth returns a Bool.
func Truth(b bool) *Value {
	if b {
		return Constant(Bool, 1)
	}
	return Constant(Bool, 0)
}

// Is reports whether v is the constant with those bits.
func (v *Value) Is(bits uint64) bool { return v.Op == Const && v.Bits == bits&v.Type.mask() }

// AddParam appends a parameter.
func (b *Builder) AddParam(t Type) *Value {
	v := &Value{Op: Param, Type: t, Bits: uint64(len(b.Params)), Max: t.mask()}
	b.Params = append(b.Params, v)
	return v
}

// NewVar returns a register that belongs to the current region.
func (b *Builder) NewVar(t Type) *Var { return &Var{Type: t, Region: b.region} }

// Known returns the constant that a variable is known to have, or nil.
func (b *Builder) Known(v *Var) *Value {
	for _, k := range b.known {
		if k.of == v {
			return Constant(v.Type, k.least)
		}
	}
	return nil
}

// GetUpTo reads a variable. most bounds it, unless it is 0.
func (b *Builder) GetUpTo(v *Var, most uint64) *Value {
	if known := b.Known(v); known != nil {
		return known
	}
	return b.Emit(&Value{Op: Get, Type: v.Type, Var: v, Max: most})
}

// Get reads a variable.
func (b *Builder) Get(v *Var) *Value { return b.GetUpTo(v, 0) }

// Set writes one.
func (b *Builder) Set(v *Var, to *Value) {
	b.Emit(&Value{Op: Set, Var: v, Args: []*Value{to}})
	b.known = b.known.without(func(f fact) bool { return f.of == v })
	if to.Op == Const && !b.region.In(Failure) {
		b.known = b.known.with(fact{of: v, least: to.Bits, most: to.Bits})
	}
}

// Loop builds a region whose body may jump back to top. No other label may be jumped back to.
func (b *Builder) Loop(body func(top *Label)) {
	top := new(Label)
	b.Jump(top)
	b.Within(Loop, func() {
		b.Mark(top)
		b.known = b.known.without(func(f fact) bool { return f.of != nil })
		body(top)
	})
}

// Mark places l, and falls into it. If nothing has jumped to l, and nothing
// falls into it, what follows is unreachable.
func (b *Builder) Mark(l *Label) {
	b.Jump(l)
	b.dead = !l.reached
	if l.reached {
		b.known, l.known = l.known, nil
		b.Emit(&Value{Op: Mark, Labels: []*Label{l}})
	}
}

// Jump goes to l.
func (b *Builder) Jump(l *Label) { b.leave(&Value{Op: Jump, Labels: []*Label{l}}) }

// Return ends the item.
func (b *Builder) Return() { b.leave(&Value{Op: Return}) }

// Branch goes to yes or no.
func (b *Builder) Branch(cond *Value, yes, no *Label) {
	switch {
	case cond.Is(1):
		b.Jump(yes)
	case cond.Is(0):
		b.Jump(no)
	default:
		b.leave(&Value{Op: Branch, Args: []*Value{cond}, Labels: []*Label{yes, no}})
	}
}

func (b *Builder) leave(v *Value) {
	for i, l := range v.Labels {
		known := b.known
		if v.Op == Branch {
			known = known.given(v.Args[0], i == 0)
		}
		switch {
		case b.dead:
		case l.reached:
			l.known = l.known.without(func(f fact) bool { return !slices.Contains(known, f) })
		default:
			l.reached, l.known = true, known
		}
	}
	b.Emit(v)
	b.dead = true
}

// If builds then, to run only if cond is true.
func (b *Builder) If(cond *Value, then func()) {
	if cond.Is(0) {
		return
	}
	yes, end := new(Label), new(Label)
	b.Within(Conditional, func() {
		b.Branch(cond, yes, end)
		b.Mark(yes)
		then()
	})
	b.Mark(end)
}

// Count builds a loop over the I64s from, from+step and so on, below limit.
func (b *Builder) Count(from, limit, step *Value, body func(i *Value)) {
	counter := b.NewVar(I64)
	b.Set(counter, from)
	b.Loop(func(top *Label) {
		i := b.Get(counter)
		b.If(b.Compare(Lt, i, limit, true), func() {
			body(i)
			b.Set(counter, b.Binary(Add, i, step, true))
			b.Jump(top)
		})
	})
}

// Ask returns a position along an axis, as an I32. most bounds it, unless it is 0.
func (b *Builder) Ask(p Position, axis, most int) *Value {
	return b.Emit(&Value{Op: Builtin, Type: I32, Bits: 3*uint64(p) + uint64(axis), Max: uint64(most)})
}

// Word returns an I32.
func Word(n int) *Value { return Constant(I32, uint64(n)) }

// Expand returns the instructions that build makes to stand in for v, and their result.
func Expand(v *Value, build func(*Builder) *Value) (code []*Value, result *Value) {
	b := &Builder{region: v.Region}
	result = build(b)
	return b.Code, result
}
