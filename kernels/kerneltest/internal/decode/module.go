package decode

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/sourcemap"
)

// Module is a parsed module. It never changes, so its methods may be called concurrently.
type Module struct {
	// Globals lists the variables that live as long as the module.
	Globals []Global

	entries     map[string]uint32
	functions   map[uint32]*function
	types       map[uint32]*dataType
	constants   map[uint32]instruction
	variables   map[uint32]variable
	names       map[uint32]string
	sets        map[uint32]string // of extended instructions
	decorations map[uint32][]decoration
	// subgroupSizes has the size that an entry point requires, by its function.
	subgroupSizes map[uint32]int
	// specialized has the values that the user gave to specialization constants.
	specialized map[uint32][]byte
	source      *sourcemap.Map
}

// Global is a variable of a module.
type Global struct {
	// Name is empty unless the host can look it up.
	Name string
	Size int
	// Data is its first value, or nil if that is zero.
	Data     []byte
	ReadOnly bool
}

type instruction struct {
	op uint32
	// args has every operand, with the result's type and id first if there is a result.
	args []uint32
}

// decoration is the number of a decoration, and then its operands.
type decoration []uint32

// variable is one that is declared outside functions.
type variable struct {
	pointer *dataType
	// global is its index in Globals, if it is there.
	global int
}

// refusal is the value of a panic that ends the decoding of what is not supported.
type refusal string

func refuse(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

// catch turns a panic into an error. One that is no refusal comes from a module
// that breaks a rule which package images does not enforce.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = fmt.Errorf("%w: kerneltest cannot run SPIR-V that %s", devices.ErrUnsupported, cause)
	default:
		*err = fmt.Errorf("%w: kerneltest cannot decode the SPIR-V: %v", devices.ErrBadImage, cause)
	}
}

// Parse reads a module, with the given values for its specialization constants.
func Parse(data []byte, specialized map[uint32][]byte) (_ *Module, err error) {
	defer catch(&err)
	m := &Module{
		entries: map[string]uint32{}, functions: map[uint32]*function{}, types: map[uint32]*dataType{},
		constants: map[uint32]instruction{}, variables: map[uint32]variable{}, names: map[uint32]string{},
		sets: map[uint32]string{}, decorations: map[uint32][]decoration{}, specialized: specialized,
		subgroupSizes: map[uint32]int{},
	}
	var texts []string
	for rest := split(data); len(rest) > 0; {
		length := 1
		switch in := rest[0]; in.op {
		case opFunction:
			length = m.addFunction(rest)
		case opString:
			texts = append(texts, text(in.args[1:]))
		default:
			m.declare(in)
		}
		rest = rest[length:]
	}
	m.source, err = sourcemap.Decode(texts)
	if err != nil {
		return nil, fmt.Errorf("%w: its source map cannot be read: %w", devices.ErrBadImage, err)
	}
	return m, nil
}

// split returns the instructions of a module.
func split(data []byte) (all []instruction) {
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	for rest := words[headerWords:]; len(rest) > 0; {
		length := rest[0] >> 16
		all = append(all, instruction{op: rest[0] & 0xffff, args: rest[1:length:length]})
		rest = rest[length:]
	}
	return all
}

// text returns the string at the start of words.
func text(words []uint32) string {
	var data []byte
	for _, word := range words {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	before, _, _ := strings.Cut(string(data), "\x00")
	return before
}

// declare takes an instruction from outside functions. One that it does not
// know is refused only when a kernel uses its result.
func (m *Module) declare(in instruction) {
	switch in.op {
	case opEntryPoint:
		m.entries[text(in.args[2:])] = in.args[1]
	case opExecutionMode:
		if in.args[1] == modeSubgroupSize {
			m.subgroupSizes[in.args[0]] = int(in.args[2])
		}
	case opName:
		m.names[in.args[0]] = text(in.args[1:])
	case opExtInstImport:
		m.sets[in.args[0]] = text(in.args[1:])
	case opDecorate:
		m.decorations[in.args[0]] = append(m.decorations[in.args[0]], in.args[1:])
	case opGroupDecorate:
		for _, id := range in.args[1:] {
			m.decorations[id] = append(m.decorations[id], m.decorations[in.args[0]]...)
		}
	case opTypeVoid, opTypeBool, opTypeInt, opTypeFloat, opTypeVector, opTypeArray, opTypeStruct, opTypePointer, opTypeForwardPointer:
		m.declareType(in)
	case opUndef, opConstantTrue, opConstantFalse, opConstant, opConstantComposite, opConstantNull,
		opSpecConstantTrue, opSpecConstantFalse, opSpecConstant, opSpecConstantComposite, opSpecConstantOp:
		m.constants[in.args[1]] = in
	case opVariable:
		m.declareVariable(in)
	}
}

// decorated returns the operands of a decoration of id, and whether it has that.
func (m *Module) decorated(id, number uint32) ([]uint32, bool) {
	for _, d := range m.decorations[id] {
		if d[0] == number {
			return d[1:], true
		}
	}
	return nil, false
}

// linkName returns the name by which other modules know id, or "".
func (m *Module) linkName(id uint32) (name string, imported bool) {
	operands, ok := m.decorated(id, decorationLinkage)
	if !ok {
		return "", false
	}
	return text(operands), operands[len(operands)-1] == linkageImport
}

// maxVariable bounds the size of a variable. The compiler of Go kernels has the same limit.
const maxVariable = 256 << 20

func (m *Module) declareVariable(in instruction) {
	id, pointer := in.args[1], m.typeAt(in.args[0])
	m.variables[id] = variable{pointer: pointer, global: len(m.Globals)}
	name, imported := m.linkName(id)
	if imported || pointer.storage == storageInput || pointer.storage == storageWorkgroup {
		return
	}
	if name == "" {
		name = m.names[id]
	}
	_, constant := m.decorated(id, decorationConstant)
	g := Global{Name: name, Size: pointer.elem.size, ReadOnly: constant || pointer.storage == storageUniformConstant}
	if g.Size > maxVariable {
		refuse("has a variable of more than %d MiB", maxVariable>>20)
	}
	if len(in.args) > 3 && m.constants[in.args[3]].op != opConstantNull {
		g.Data = make([]byte, g.Size)
		m.writeConstant(g.Data, in.args[3])
	}
	m.Globals = append(m.Globals, g)
}
