package spirv

import (
	"errors"
	"slices"
	"strings"
)

// A section is a part of a module. Sections come in this order.
type section int

const (
	capabilities section = iota
	extensions
	setImports
	memoryModel
	entryPoints
	executionModes
	debugNames
	annotations
	declarations
	functions
)

// moduleSection returns the section of an instruction that belongs outside functions.
func moduleSection(in Inst) (section, bool) {
	switch in.Op {
	case opCapability:
		return capabilities, true
	case opExtension:
		return extensions, true
	case opExtInstImport:
		return setImports, true
	case opMemoryModel:
		return memoryModel, true
	case OpEntryPoint:
		return entryPoints, true
	case OpExecutionMode, OpExecutionModeId:
		return executionModes, true
	case opString, opSource, opSourceContinued, opSourceExtension, OpName, opMemberName, opModuleProcessed:
		return debugNames, true
	case OpDecorate, opMemberDecorate, opDecorationGroup, OpGroupDecorate, opGroupMemberDecorate,
		opDecorateId, opDecorateString, opMemberDecorateString:
		return annotations, true
	case opAsmTargetINTEL, opAsmINTEL:
		return declarations, true
	}
	return declarations, in.isType() || in.isConstant()
}

func (in Inst) isType() bool { return in.syntax != nil && in.syntax.isType }

func (in Inst) isConstant() bool { return in.syntax != nil && in.syntax.isConstant }

func (in Inst) isVariable() bool { return in.Op == OpVariable || in.Op == OpUntypedVariableKHR }

func isTerminator(op uint32) bool {
	return opBranch <= op && op <= opUnreachable || op == opAbortKHR
}

type extendedSet int

const (
	unknownSet extendedSet = iota
	openCLSet
	openCLDebugSet
	draftDebugSet
	nonSemanticSet
)

func (m *Module) extendedSet(id uint32) extendedSet {
	const longestName = 8 // words; enough to tell the sets apart
	in := m.Def(id)
	if in.Op != opExtInstImport {
		return unknownSet
	}
	switch name := String(in.Args[:min(len(in.Args), longestName)]); {
	case name == "OpenCL.std":
		return openCLSet
	case name == "OpenCL.DebugInfo.100":
		return openCLDebugSet
	case name == "SPIRV.debug", name == "DebugInfo":
		return draftDebugSet
	case strings.HasPrefix(name, "NonSemantic."):
		return nonSemanticSet
	}
	return unknownSet
}

// isRemark reports whether an instruction has no effect on the program, and
// so may stand between almost any two others.
func (m *Module) isRemark(in Inst) bool {
	switch in.Op {
	case opLine, opNoLine, opAliasDomainDeclINTEL, opAliasScopeDeclINTEL, opAliasScopeListDeclINTEL:
		return true
	case opExtInst, opExtInstWithForwardRefsKHR:
		set := m.extendedSet(in.Args[0])
		return set == openCLDebugSet || set == draftDebugSet || set == nonSemanticSet
	}
	return in.syntax == nil
}

// A position follows the nesting of sections, functions and blocks.
type position struct {
	section         section
	function, block uint32 // where the open ones start, or zero
	hasBlocks       bool
}

// readLayout checks each instruction's shape and place, and records what it defines.
func (m *Module) readLayout() error {
	if err := m.readFraming(); err != nil {
		return err
	}
	var p position
	models := 0
	for in := range m.All() {
		if in.syntax == nil {
			if !m.open || in.Op < firstVendorValue {
				return in.errorf("is not an instruction for kernels")
			}
			continue
		}
		if err := m.readOperands(in, nil); err != nil {
			return err
		}
		if err := m.advance(&p, in); err != nil {
			return err
		}
		if err := m.define(in, p); err != nil {
			return err
		}
		if in.Op == opMemoryModel {
			models++
		}
	}
	switch {
	case p.function != 0:
		return errors.New("truncated SPIR-V: it ends inside a function")
	case models != 1:
		return errors.New("corrupt or truncated SPIR-V: it needs exactly one OpMemoryModel")
	}
	return nil
}

// readFraming makes it safe to range over the instructions. It also finds out
// what kind of module this is, since the rest would call a shader corrupt.
func (m *Module) readFraming() error {
	for at := uint32(headerWords); at < uint32(len(m.words)); {
		size := m.words[at] >> 16
		if size == 0 || size > uint32(len(m.words))-at {
			return Inst{Op: m.words[at] & 0xffff, at: at}.errorf("has a length of %d words, which does not fit", size)
		}
		in := m.instAt(at)
		at = in.end
		if len(in.Args) == 0 {
			continue
		}
		switch in.Op {
		case opExtension:
			_, known := slices.BinarySearch(knownExtensions, String(in.Args))
			m.extended, m.open = true, m.open || !known
		case opMemoryModel:
			if in.Args[0] == addressing32 {
				return Err32Bit
			}
			if !slices.Equal(in.Args, []uint32{addressing64, memoryOpenCL}) {
				return ErrShader
			}
		}
	}
	return nil
}

func (m *Module) advance(p *position, in Inst) error {
	if m.isRemark(in) {
		if p.function != 0 && !p.hasBlocks && in.syntax != nil {
			return in.errorf("is among a function's parameters")
		}
		return nil
	}
	s, outside := moduleSection(in)
	if p.function == 0 && (in.isVariable() || in.Op == opUndef) {
		outside = true
	}
	switch {
	case outside:
		if s < p.section {
			return in.errorf("is out of order")
		}
		p.section = s
	case in.Op == OpFunction:
		if p.function != 0 {
			return in.errorf("is inside a function")
		}
		*p = position{section: functions, function: in.at}
	case p.function == 0:
		return in.errorf("is outside a function")
	case in.Op == OpFunctionParameter:
		if p.hasBlocks {
			return in.errorf("follows a block")
		}
	case in.Op == opLabel || in.Op == opFunctionEnd:
		if p.block != 0 {
			return in.errorf("follows an unterminated block")
		}
		p.block, p.hasBlocks = in.at, true
		if in.Op == opFunctionEnd {
			*p = position{section: functions}
		}
	case p.block == 0:
		return in.errorf("is outside a block")
	case isTerminator(in.Op):
		p.block = 0
	}
	return nil
}

func (m *Module) define(in Inst, p position) error {
	if !in.syntax.hasResult {
		return nil
	}
	if in.ID == 0 || in.ID >= m.bound() {
		return in.errorf("defines the id %d, which is out of bounds", in.ID)
	}
	if m.definition(in.ID).at != 0 {
		return in.errorf("defines the id %d again", in.ID)
	}
	d := definition{at: in.at}
	if in.Op != OpFunction {
		d.function, d.block = p.function, p.block
	}
	if in.ID < uint32(len(m.dense)) {
		m.dense[in.ID] = d
	} else {
		m.sparse[in.ID] = d
	}
	return nil
}
