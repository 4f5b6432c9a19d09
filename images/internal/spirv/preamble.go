package spirv

import "math/bits"

// preambleProblem checks what comes before the types: entry points, names
// and decorations.
func (c *checker) preambleProblem(in Inst) string {
	switch in.Op {
	case opExtInstImport:
		return unless(c.extendedSet(in.ID) != unknownSet, "names an instruction set that is not for kernels")
	case OpEntryPoint:
		return c.entryPointProblem(in)
	case OpExecutionMode, OpExecutionModeId:
		if in.Args[1] == LocalSize && min(in.Args[2], in.Args[3], in.Args[4]) == 0 {
			return "requires an empty group"
		}
		return unless(c.Def(in.Args[0]).Op == OpFunction, "names no function")
	case opMemberName, opMemberDecorate, opMemberDecorateString:
		t := c.Def(in.Args[0])
		return unless(t.Op == OpTypeStruct && (in.Args[1] < uint32(len(t.Args)) || c.extended), "names no member of a struct")
	case OpGroupDecorate, opGroupMemberDecorate:
		if c.imported[in.Args[0]] {
			for _, id := range in.Args[1:] {
				c.imported[id] = true
			}
		}
		return unless(c.Def(in.Args[0]).Op == opDecorationGroup, "names no decoration group")
	case OpDecorate:
		return c.decorationProblem(c.Def(in.Args[0]), in.Args[1], in.Args[2:])
	}
	return ""
}

func (c *checker) entryPointProblem(in Inst) string {
	function, name := c.Def(in.Args[1]), String(in.Args[2:])
	switch {
	case in.Args[0] != modelKernel:
		return "is not a kernel"
	case function.Op != OpFunction:
		return "names no function"
	case c.Def(function.Type).Op != opTypeVoid:
		return "names a function that returns a value"
	case name == "" || c.kernels[name]:
		return "has an empty or repeated name"
	}
	c.kernels[name] = true
	c.flow.entries[function.ID] = true
	for _, id := range in.Args[2+len(name)/4+1:] {
		if !c.Def(id).isVariable() || c.definition(id).function != 0 {
			return "lists something other than a global variable"
		}
	}
	return ""
}

func (c *checker) decorationProblem(target Inst, decoration uint32, args []uint32) string {
	const misplaced = "decorates the wrong kind of id"
	exempt := target.Op == opDecorationGroup || target.syntax == nil
	switch decoration {
	case LinkageAttributes:
		c.imported[target.ID] = args[len(args)-1] == Import
		return unless(exempt || target.isVariable() || target.Op == OpFunction, misplaced)
	case BuiltIn:
		if target.Op == OpVariable && !c.suitsBuiltIn(args[0], target) {
			return "makes a variable a built-in of another type"
		}
		return unless(exempt || target.isVariable(), misplaced)
	case FuncParamAttr:
		if args[0] == ByVal && !exempt && !c.isPointerType(target.Type) {
			return "passes something other than a pointer's target by value"
		}
		return unless(exempt || target.Op == OpFunctionParameter || target.Op == OpFunction, misplaced)
	case SpecID:
		return unless(exempt || target.isConstant(), misplaced)
	case CPacked:
		return unless(exempt || target.Op == OpTypeStruct, misplaced)
	case Alignment:
		return unless(validAlignment(args[0]), "has an alignment that is not a power of two")
	}
	return ""
}

// suitsBuiltIn runs before the types are checked, so it relies only on their syntax.
func (c *checker) suitsBuiltIn(builtIn uint32, variable Inst) bool {
	const (
		numWorkgroups, globalInvocationID, globalSize, globalOffset = 24, 28, 31, 33
		subgroupLocalInvocationID                                   = 41
	)
	t := c.Def(c.pointee(variable.Type))
	switch {
	case builtIn >= firstVendorValue:
		return true
	case numWorkgroups <= builtIn && builtIn <= globalInvocationID, globalSize <= builtIn && builtIn <= globalOffset:
		return t.Op == OpTypeVector && c.Def(t.Args[0]).Op == OpTypeInt || t.Op == OpTypeArray
	}
	return numWorkgroups <= builtIn && builtIn <= subgroupLocalInvocationID && t.Op == OpTypeInt
}

func (c *checker) isPointerType(id uint32) bool {
	op := c.Def(id).Op
	return op == OpTypePointer || op == OpTypeUntypedPointerKHR
}

// validAlignment takes zero, which compilers write for the natural alignment.
func validAlignment(n uint32) bool { return bits.OnesCount32(n) <= 1 && n <= 1<<29 }
