package randomkernels

import (
	"slices"
)

// feature is a part of Go that only some kernels use. Each kernel has a few, so
// that they meet often, and so that a difference points to its cause.
//
// Any of the functions may be nil, and returns nothing if it has nothing to work on.
type feature struct {
	name      string
	statement func(g *generator) string
	// compound returns a statement with blocks of random statements inside.
	compound func(g *generator) string
	// phase returns statements for the whole group, which have item loops of their own.
	phase func(g *generator) string
	// once is set if a group must not run the phase twice.
	once bool
	// often is set if it tests a proof of the optimizer's, and so more kernels have it.
	often bool
	// integer and condition return operands, as expr does.
	integer   func(g *generator, t *typ, depth int) string
	condition func(g *generator, depth int) string
}

const (
	// Complex is the feature whose results Go defines only where it does not fuse, as on amd64 below v3.
	Complex   = "complex"
	rounds    = "rounds"
	tables    = "tables"
	unroll    = "unroll"
	halving   = "halving"
	registers = "registers"
	fastMath  = "fastmath"
	generic   = "generic"
	readOnly  = "readonly"
	large     = "large"
)

var features = []feature{
	{name: "storage", statement: (*generator).freshStorage},
	{name: rounds, compound: (*generator).storageLoop},
	{name: "library", statement: (*generator).libraryStatement, integer: (*generator).libraryInteger, condition: (*generator).libraryCondition},
	{name: "shifts", statement: (*generator).shiftStatement, integer: (*generator).untypedShift, condition: (*generator).shiftCondition},
	{name: "order", statement: (*generator).orderStatement},
	{name: "division", statement: (*generator).guardedDivision, condition: (*generator).divisionCondition},
	{name: "copy", statement: (*generator).copyStatement},
	{name: "literals", statement: (*generator).literalStatement, compound: (*generator).literalLoop, integer: (*generator).literalElement},
	{name: "variadic", statement: (*generator).variadicStatement, integer: (*generator).variadicCall},
	{name: "nil", statement: (*generator).nilStatement},
	{name: "endian", statement: (*generator).endianStatement, integer: (*generator).endianRead},
	{name: tables, statement: (*generator).tableStatement},
	{name: "strings", statement: (*generator).stringStatement, condition: (*generator).stringCondition},
	{name: "interfaces", statement: (*generator).interfaceStatement},
	{name: "errors", statement: (*generator).errorStatement, compound: (*generator).errorBranch},
	{name: "iterators", compound: (*generator).iteratorLoop},
	{name: Complex, statement: (*generator).complexStatement},
	{name: "peritem", phase: (*generator).perItemPhase},
	{name: "collectives", phase: (*generator).collectivePhase},
	{name: "subgroups", phase: (*generator).subgroupPhase},
	{name: "indices", phase: (*generator).indicesPhase},
	{name: "sizes", phase: (*generator).sizesPhase},
	{name: "atomics", phase: (*generator).atomicPhase},
	{name: "chain", phase: (*generator).chainPhase, once: true},
	{name: "wide", phase: (*generator).widePhase},
	{name: "halves", statement: (*generator).halfStatement},
	{name: "dots", statement: (*generator).dotStatement, integer: (*generator).dotProduct},
	{name: "carries", statement: (*generator).carryStatement},
	{name: halving, statement: (*generator).halvingStatement},
	{name: unroll, compound: (*generator).unrolledLoop},
	{name: registers},
	{name: fastMath},
	{name: generic},
	{name: "structs", phase: (*generator).structPhase},
	{name: readOnly},
	{name: large},
	{name: "bounds", phase: (*generator).boundsPhase, often: true},
	{name: "ranges", statement: (*generator).rangeStatement, often: true},
	{name: "barriers", phase: (*generator).barrierPhase, often: true},
}

// Features returns the names of the parts of Go that only some kernels use.
func Features() []string { return namesOf(features) }

func namesOf(features []feature) (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

// chooseFeatures gives the kernel of that number two features in turn, so that a short run has them all, and a few at random.
func (g *generator) chooseFeatures(number int) {
	chosen := append(g.Perm(len(features))[:g.IntN(5)], number%len(features), (number+len(features)/2)%len(features))
	for i, f := range features {
		if slices.Contains(chosen, i) || f.often && g.chance(15) {
			g.features = append(g.features, f)
		}
	}
	if g.has(Complex) || g.has(halving) {
		// These divide floats, which fastmath makes inexact.
		g.features = slices.DeleteFunc(g.features, func(f feature) bool { return f.name == fastMath })
	}
	g.unrolls, g.fastMath = g.has(unroll), g.has(fastMath)
}

func (g *generator) has(name string) bool { return slices.Contains(namesOf(g.features), name) }

// anyFeature returns one of the kernel's that can write here, or one that writes nothing.
func (g *generator) anyFeature() feature {
	fit := slices.DeleteFunc(slices.Clone(g.features), func(f feature) bool {
		return f.statement == nil && f.compound == nil && (f.phase == nil || f.once || !g.wholeGroup)
	})
	if len(fit) == 0 {
		return feature{}
	}
	return pick(g.Rand, fit...)
}

func (g *generator) featureStatement() string {
	switch f := g.anyFeature(); {
	case f.compound != nil && g.mayNest() && (f.statement == nil || g.chance(35)):
		return f.compound(g)
	case f.statement != nil:
		return f.statement(g)
	case f.phase != nil && g.mayNest():
		return g.phase(f)
	}
	return ""
}

func (g *generator) featureOperand(t *typ, depth int) string {
	switch f := g.anyFeature(); {
	case t.kind == integer && f.integer != nil:
		return f.integer(g, t, depth)
	case t.kind == boolean && f.condition != nil:
		return f.condition(g, depth)
	}
	return ""
}
