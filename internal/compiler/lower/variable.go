package lower

import (
	"go/ast"
	"go/token"
	"go/types"
)

// home is where a variable has to live.
type home uint8

const (
	nowhere home = iota // it never changes
	inRegisters
	inMemory
)

// maxRegisters is the size from which a plain variable is in memory in any case.
const maxRegisters = 64

// origin is what makes a variable. All the variables of one origin have one home.
type origin struct {
	// by is a *types.Var, the ast.Node of a literal or a call, an intrinsic, or the
	// *callPath of a call of PerItem. It is nil for a temporary.
	by  any
	typ types.Type
	// within is set if the variable is part of the first value of a package's variable.
	within initializer
}

func (o origin) name() string {
	switch by := o.by.(type) {
	case *types.Var:
		return by.Name()
	case *ast.CompositeLit:
		return "a literal"
	case *callPath:
		return "the variable of PerItem"
	case *ast.CallExpr:
		return "the memory for " + types.ExprString(by.Fun)
	}
	return "a temporary copy"
}

// habits is what attempts have found out about the variables of one origin.
type habits struct {
	home home
	// why completes a sentence about one that is in memory.
	why string
	// shown is set for a function's result that something points to.
	shown bool
}

func (l *lowerer) habitsOf(o origin) *habits {
	if l.variables[o] == nil {
		l.variables[o] = new(habits)
	}
	return l.variables[o]
}

// callPath is the calls that lead to a frame.
type callPath struct {
	caller *callPath
	at     token.Pos
}

type pathOrigin struct {
	path   *callPath
	origin origin
}

// historyOf keeps apart the calls of a function, whose arguments may point to different things.
func (l *lowerer) historyOf(o origin) *history {
	key := pathOrigin{l.frame.path, o}
	if l.histories[key] == nil {
		l.histories[key] = new(history)
	}
	return l.histories[key]
}

// pathHere returns that of a call at the current position.
func (l *lowerer) pathHere() *callPath {
	path := callPath{l.frame.path, l.pos}
	if l.paths[path] == nil {
		l.paths[path] = &path
	}
	return l.paths[path]
}

// variable is one that is not in memory.
type variable struct {
	origin origin
	typ    types.Type
	first  value
	cells  []*cell // nil if it never changes
	inItem bool
	// captured is set once a closure shares it.
	captured bool
	life     *lifetime
	// born counts the loops that had begun when it was made.
	born int
}

// declare makes a variable, which is zero if init is nil.
func (l *lowerer) declare(obj *types.Var, init value) {
	l.frame.vars[obj] = l.newVariable(obj, l.resolve(obj.Type()), init)
}

func (l *lowerer) originOf(by any, t types.Type) origin {
	if l.starting.of != nil {
		l.starting.made++
	}
	return origin{by: by, typ: l.canonical(t), within: l.starting}
}

func (l *lowerer) newVariable(by any, t types.Type, init value) *place {
	o := l.originOf(by, t)
	known := l.habitsOf(o)
	if l.isLarge(t) {
		return l.allocate(o, t, init, "has more than 64 numbers")
	}
	if known.home == inMemory {
		return l.allocate(o, t, init, known.why)
	}
	if init == nil {
		init = l.zero(t)
	}
	v := &variable{origin: o, typ: t, first: init, inItem: l.items != nil, life: l.life, born: l.begun}
	if known.home == inRegisters {
		v.cells = l.newCells(l.slots(t), l.life, l.historyOf(o))
		l.setCells(v.cells, init)
		l.registered[o] = append(l.registered[o], v)
	}
	return &place{typ: t, of: v, life: l.life}
}

func (l *lowerer) isLarge(t types.Type) bool { return l.count(t) > maxRegisters && plain(t) }

// temporary returns a place that holds v, and is only read.
func (l *lowerer) temporary(t types.Type, v value) *place {
	return &place{typ: t, of: &variable{typ: t, first: v}}
}

// move notes that the variables of o need a better home, which the next attempt gives them.
func (l *lowerer) move(o origin, to home, why string) {
	if o.within.of != nil {
		l.refuse("this would change %s, which a device cannot do", o.within.of.Name())
	}
	if known := l.habitsOf(o); known.home < to {
		known.home, known.why = to, why
		l.learn()
	}
}

// needMemory ends the attempt, since v is not in memory.
func (l *lowerer) needMemory(v *variable, why string) {
	if !plain(v.typ) {
		l.refuse("%s %s, so it can hold only numbers and bools", v.origin.name(), why)
	}
	l.move(v.origin, inMemory, why)
	l.refuse("%s needs an address", v.origin.name())
}
