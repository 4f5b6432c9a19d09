// Package spirv decodes and checks SPIR-V kernel modules.
//
// The checks exist because Intel's compiler ends the process on malformed
// input. They stop short of the specification wherever real compilers do:
// pointers to different types are interchangeable, blocks may come in any
// order, and capabilities need not be declared.
package spirv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
)

// Magic is the first word of a module.
const Magic = 0x07230203

const headerWords = 5

// Errors for modules that are well formed, but not for a 64-bit compute device.
var (
	ErrShader = errors.New("a SPIR-V shader for Vulkan or OpenGL, not a kernel module; " +
		"write the kernel in OpenCL C and compile it with clang --target=spirv64v1.2")
	Err32Bit = errors.New("SPIR-V with 32-bit pointers; compile it again with clang --target=spirv64v1.2")
)

// Module is a checked SPIR-V module.
type Module struct {
	Major, Minor int

	words   []uint32
	grammar *grammar
	// The bound in the header is a mere claim, so ids beyond the module's
	// length in words go to a map instead of sizing the slice.
	dense  []definition
	sparse map[uint32]definition

	extended bool // some extension is declared
	// open is set by an extension that is newer than the grammar. Its
	// instructions are let through, and may define any id.
	open bool
}

// A definition is where an id is defined. Places are word offsets, and zero
// stands for none.
type definition struct{ at, function, block uint32 }

// Inst is one instruction.
type Inst struct {
	Op       uint32
	Type, ID uint32   // the result's, or zero
	Args     []uint32 // the operands after Type and ID

	at, end uint32
	syntax  *syntax // nil for an unknown instruction
}

// Decode checks a little-endian module.
func Decode(data []byte) (*Module, error) {
	if len(data) <= 4*headerWords || len(data)%4 != 0 {
		return nil, fmt.Errorf("truncated SPIR-V: %d bytes are not a header and whole words", len(data))
	}
	m := &Module{words: make([]uint32, len(data)/4), grammar: loadGrammar()}
	for i := range m.words {
		m.words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	for _, step := range []func() error{m.readHeader, m.readLayout, m.checkInstructions} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Module) readHeader() error {
	const universalBound = 0x3fffff
	version, bound := m.words[1], m.bound()
	m.Major, m.Minor = int(version>>16), int(version>>8&0xff)
	switch {
	case m.words[0] != Magic:
		return errors.New("corrupt SPIR-V: wrong magic number")
	case m.Major != 1 || m.Minor > 6 || version&0xff != 0:
		return fmt.Errorf("SPIR-V of unknown version %#08x; versions 1.0 to 1.6 can be loaded", version)
	case bound > max(universalBound, uint32(len(m.words))):
		return fmt.Errorf("corrupt SPIR-V: the header claims %d ids", bound)
	case m.words[4] != 0:
		return errors.New("corrupt SPIR-V: the header's reserved word is not zero")
	}
	m.dense = make([]definition, min(bound, uint32(len(m.words))))
	m.sparse = map[uint32]definition{}
	return nil
}

func (m *Module) bound() uint32 { return m.words[3] }

func (m *Module) definition(id uint32) definition {
	if id < uint32(len(m.dense)) {
		return m.dense[id]
	}
	return m.sparse[id]
}

// instAt needs the instruction's length to have been checked.
func (m *Module) instAt(at uint32) Inst {
	in := Inst{Op: m.words[at] & 0xffff, at: at, end: at + m.words[at]>>16}
	in.Args = m.words[at+1 : in.end : in.end]
	if in.syntax = lookup(m.grammar.core, in.Op); in.syntax == nil {
		return in
	}
	if in.syntax.hasType && len(in.Args) > 0 {
		in.Type, in.Args = in.Args[0], in.Args[1:]
	}
	if in.syntax.hasResult && len(in.Args) > 0 {
		in.ID, in.Args = in.Args[0], in.Args[1:]
	}
	return in
}

// All ranges over the instructions in order.
func (m *Module) All() iter.Seq[Inst] {
	return func(yield func(Inst) bool) {
		for at := uint32(headerWords); at < uint32(len(m.words)); {
			in := m.instAt(at)
			if !yield(in) {
				return
			}
			at = in.end
		}
	}
}

// Def returns the instruction that defines id, or the zero Inst.
func (m *Module) Def(id uint32) Inst {
	if at := m.definition(id).at; at != 0 {
		return m.instAt(at)
	}
	return Inst{}
}

// Params returns the parameters of a function.
func (m *Module) Params(function Inst) []Inst {
	var params []Inst
	for in := m.instAt(function.end); in.Op != opLabel && in.Op != opFunctionEnd; in = m.instAt(in.end) {
		if in.Op == OpFunctionParameter {
			params = append(params, in)
		}
	}
	return params
}

// Integer returns the value of an integer constant. A specialization
// constant has none yet.
func (m *Module) Integer(id uint32) (value uint64, ok bool) {
	switch in := m.Def(id); {
	case m.Def(in.Type).Op != OpTypeInt:
		return 0, false
	case in.Op == opConstant && len(in.Args) == 1:
		return uint64(in.Args[0]), true
	case in.Op == opConstant && len(in.Args) == 2:
		return uint64(in.Args[0]) | uint64(in.Args[1])<<32, true
	default:
		return 0, in.Op == opConstantNull
	}
}

// String reads the string at the start of a checked instruction's operands.
func String(words []uint32) string {
	text := make([]byte, 0, 64)
	for _, word := range words {
		for range 4 {
			if byte(word) == 0 {
				return string(text)
			}
			text = append(text, byte(word))
			word >>= 8
		}
	}
	return string(text)
}

func (in Inst) errorf(format string, args ...any) error {
	name := fmt.Sprint("opcode ", in.Op)
	if in.syntax != nil {
		name = in.syntax.name
	}
	return fmt.Errorf("corrupt or truncated SPIR-V: %s at byte %d %s", name, 4*uint64(in.at), fmt.Sprintf(format, args...))
}
