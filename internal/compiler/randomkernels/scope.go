package randomkernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes one kernel, and the declarations that it needs.
type generator struct {
	*rand.Rand
	name, decls string
	names       int
	// budget is the number of statements and calls that are left.
	budget int
	// risks is the number of checks that may yet be left to fail.
	risks int
	// mayOutlive is set if a round of a loop may keep the storage of an earlier one.
	mayOutlive bool
	// group is the size of the kernel's groups.
	group [3]int
	// mayFail is set if it has any risks, whatever the trial.
	mayFail bool
	// checked is set unless the kernel's directive leaves out the checks.
	checked bool
	// unrolls and fastMath are set if it has those features.
	unrolls, fastMath bool
	// phases and trials count those that it has so far.
	phases, trials int
	// loneTrials has those in which only one item or group can fail.
	loneTrials []int
	// params follow the parameters that every kernel has, and args has a value for each.
	params string
	args   []any

	favourites, floats, structs []*typ
	helpers                     []*function
	features                    []feature
	tables                      []variable
	scope
}

// scope is what a block changes, and its end restores.
type scope struct {
	vars []variable
	// itemVars has each kernels.ItemVar, with the type of its values.
	itemVars []variable
	closures []*function
	targets  []*target
	nesting  int
	// sink returns the uint64 that a value is mixed into, so that it counts.
	sink func() string
	// leave returns a statement that ends the function, or the item's work.
	leave func() string
	// inKernel is set where in and id are declared, and wholeGroup where an item loop can start.
	inKernel, wholeGroup, generic bool
}

// variable is any text that can be read, such as v, (*p) or tile[rank].
type variable struct {
	name     string
	typ      *typ
	readOnly bool
	// alias is set if it may be the memory of another variable too.
	alias bool
	// shared is set if it has an element for each item.
	shared bool
}

// target is a loop or a switch.
type target struct {
	label        string
	isLoop, used bool
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// risky reports whether to leave out a guard.
func (g *generator) risky() bool {
	if g.risks == 0 || !g.chance(25) {
		return false
	}
	g.risks--
	return true
}

// enter starts a scope, which its result ends.
func (g *generator) enter() func() {
	outer := g.scope
	g.vars, g.closures, g.targets = slices.Clone(g.vars), slices.Clone(g.closures), slices.Clone(g.targets)
	g.itemVars = slices.Clone(g.itemVars)
	g.nesting++
	return func() { g.scope = outer }
}

func (g *generator) declare(v variable) string {
	g.vars = append(g.vars, v)
	return v.name
}

// last returns the variable that was declared last.
func (g *generator) last() variable { return g.vars[len(g.vars)-1] }

// define returns a statement that declares a variable. If that is a slice, nothing else may refer to its elements.
func (g *generator) define(t *typ, value string) string {
	return g.declare(variable{name: g.fresh("v"), typ: t}) + " := " + value + "\n"
}

// defineTwo is define for the results of a call.
func (g *generator) defineTwo(first, second *typ, call string) string {
	return g.declare(variable{name: g.fresh("v"), typ: first}) + ", " + g.define(second, call)
}

// definePointer is define for a pointer to a t that nothing else refers to.
func (g *generator) definePointer(t *typ, value string) string {
	name := g.fresh("p")
	g.declare(variable{name: "(*" + name + ")", typ: t})
	return name + " := " + value + "\n"
}

// place returns a variable, or a part of one, of a type that is wanted. Its type is nil if there is none.
func (g *generator) place(wanted func(*typ) bool, writable bool, depth int) variable {
	fit := slices.DeleteFunc(slices.Clone(g.vars), func(v variable) bool { return writable && v.readOnly || !v.typ.holds(wanted) })
	if len(fit) == 0 {
		return variable{}
	}
	// Recent variables are likelier, so that results build on each other.
	return g.part(fit[max(g.IntN(len(fit)), g.IntN(len(fit)))], wanted, depth)
}

func (g *generator) part(v variable, wanted func(*typ) bool, depth int) variable {
	for !wanted(v.typ) {
		if v.typ.kind != structure {
			v.name, v.typ = v.name+"["+g.index(v, depth)+"]", v.typ.elem
		} else if i := g.IntN(len(v.typ.fields)); v.typ.fields[i].holds(wanted) {
			v.name, v.typ = fmt.Sprint(v.name, ".F", i), v.typ.fields[i]
		}
	}
	return v
}

// index returns one into an array or a slice. It is a constant if depth is negative.
func (g *generator) index(v variable, depth int) string {
	n, t := v.typ.length, g.integerType()
	// The constants below must fit the index's type.
	long := n+2 > math.MaxInt8
	if long {
		t = tUint32
	}
	switch {
	case depth < 0 || g.chance(40):
		return fmt.Sprint(g.IntN(max(n, 1)))
	case g.risky():
		return fmt.Sprintf("%s %% %d", g.expr(t, depth-1), n+1+g.IntN(2))
	case v.typ.kind == slice:
		return fmt.Sprintf("uint(%s) %% uint(len(%s))", g.expr(t, depth-1), v.name)
	case n&(n-1) == 0:
		return fmt.Sprintf("%s & %d", g.expr(t, depth-1), n-1)
	case long || g.chance(40):
		return fmt.Sprintf("max(min(%s, %d), 0)", g.expr(t, depth-1), n-1)
	}
	return fmt.Sprintf("%s %% %d", g.expr(pick(g.Rand, unsigned...), depth-1), n)
}

// mix makes a scalar count in the result. No later mix hides a difference.
func (g *generator) mix(text string, t *typ) string {
	switch t.kind {
	case boolean:
		text = "lib.Pick[uint64](" + text + ", 1, 0)"
	case float:
		text = fmt.Sprintf("lib.Bits%d(%s)", t.bits, text)
	case complexNumber:
		return g.mix("real("+text+")", t.component()) + g.mix("imag("+text+")", t.component())
	default:
		text = tUint64.of(text)
	}
	return fmt.Sprintf("%[1]s = %[1]s*33 + %s\n", g.sink(), text)
}

// observe mixes in the variables from the first on, which also counts as using them.
func (g *generator) observe(first int) string {
	var text strings.Builder
	for _, v := range g.vars[first:] {
		seen := map[string]bool{}
		for range 3 {
			if p := g.part(v, (*typ).isScalar, -1); !seen[p.name] {
				seen[p.name] = true
				text.WriteString(g.mix(p.name, p.typ))
			}
		}
	}
	return text.String()
}
