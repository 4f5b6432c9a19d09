package spirv

import "strings"

// debugOperands gives a letter for each operand of the instructions in
// OpenCL.DebugInfo.100: n for a number, i for any id, and for ids of one kind
// s (string), c (constant), d (debug instruction), f (source file), t (type),
// p (parent), b (function or block), v (local variable), e (expression) or
// o (operation). Those after a ? are optional, and one before a * repeats.
//
// Compilers disagree on the instructions that are left out, and add operands
// of their own at the end of these.
var debugOperands = map[uint32]string{
	1: "nnfn", 2: "scn", 3: "tnn", 4: "tn", 5: "t?c*", 6: "tn", 7: "stfnnp", 8: "nt?t*",
	9: "stfnnpcn?i*", 10: "snfnnpscn?d*", 11: "stfnnpccn", 13: "tt", 14: "d?d*",
	18: "stfnnpsin?d", 19: "stfnnpsn", 20: "stfnnpsnni?d", 21: "fnnp?s", 22: "fnp", 23: "b?d", 25: "nb?d",
	26: "stfnnpn", 28: "vie", 29: "vie", 30: "n", 31: "?o*", 35: "s?s",
}

// debugProblem checks debug information, which Intel's compiler follows
// without looking.
func (c *checker) debugProblem(in Inst) string {
	if in.Op != opExtInst || c.extendedSet(in.Args[0]) != openCLDebugSet {
		return ""
	}
	const scope, noScope, declare, value, lastInstruction = 23, 24, 28, 29, 36
	if n := in.Args[1]; n == scope || n == noScope {
		c.flow.inDebugScope = n == scope
	}
	operands := in.Args[2:]
	required, optional, _ := strings.Cut(debugOperands[in.Args[1]], "?")
	switch {
	case in.Args[1] > lastInstruction && !c.extended:
		return "names an unknown debug instruction"
	case len(operands) < len(required):
		return "has too few operands"
	case (in.Args[1] == declare || in.Args[1] == value) && !c.flow.inDebugScope:
		return "has debug information outside any scope"
	}
	kinds, repeats := strings.CutSuffix(required+optional, "*")
	for i, id := range operands {
		if i >= len(kinds) && !repeats {
			break
		}
		if kind := kinds[min(i, len(kinds)-1)]; kind != 'n' && (id == in.ID || !c.suitsDebugOperand(id, kind)) {
			return "has debug information that refers to the wrong kind of id"
		}
	}
	return ""
}

func (c *checker) suitsDebugOperand(id uint32, kind byte) bool {
	const (
		none, unit, firstType, lastType       = 0, 1, 2, 17
		declaration, lastBlock, variable      = 19, 22, 26
		template                              = 14 // of a function too
		operation, expression, source, module = 30, 31, 35, 36
	)
	target := c.Def(id)
	switch {
	case target.at == 0:
		return c.open || id == 0 // which llvm-spirv writes for what it lacks
	case kind == 'i':
		return true
	case target.Op != opExtInst || c.extendedSet(target.Args[0]) != openCLDebugSet:
		return kind == 's' && target.Op == opString || kind == 'c' && target.isConstant() || kind == 't' && target.Op == opTypeVoid
	}
	n := target.Args[1]
	isType := firstType <= n && n <= lastType
	switch kind {
	case 's':
		return n == none
	case 'f':
		return n == none || n == source
	case 't':
		return n == none || isType || n > module
	case 'p':
		return n == none || n == unit || isType || declaration <= n && n <= lastBlock || n >= source
	case 'b':
		return n == unit || n == template || declaration <= n && n <= lastBlock
	case 'v':
		return n == variable
	case 'e':
		return n == expression
	case 'o':
		return n == operation
	}
	return true
}
