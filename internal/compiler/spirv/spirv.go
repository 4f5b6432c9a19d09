// Package spirv writes a module as SPIR-V 1.2 for OpenCL's execution
// environment, which is Level Zero's. Every pointer points to bytes.
package spirv

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// section is a part of the module, in the order that the format fixes.
type section []uint32

func (s *section) add(op uint32, operands ...uint32) {
	*s = append(append(*s, uint32(len(operands)+1)<<16|op), operands...)
}

// count returns the number of instructions.
func (s section) count() (n int) {
	for ; len(s) > 0; s = s[s[0]>>16:] {
		n++
	}
	return n
}

func text(s string) []uint32 {
	padded := append([]byte(s), make([]byte, 4-len(s)%4)...)
	words := make([]uint32, len(padded)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(padded[4*i:])
	}
	return words
}

type writer struct {
	capabilities                                  []uint32
	entries, modes, names, notes, declared, funcs section
	last                                          uint32
	// interned holds types and constants, by their text.
	interned map[string]uint32
	// ids has those of values, variables, labels and objects.
	ids      map[any]uint32
	openCL   uint32
	builtins [4]uint32
	source   *mapper

	// These are of the kernel being written.
	kernel          *ir.Kernel
	variables, code section
	inputs          []uint32
	// shuffles is set if it uses the hardware's, and slots once group memory stands in for them.
	shuffles bool
	slots    *ir.Object
}

func (w *writer) fresh() uint32 {
	w.last++
	return w.last
}

func (w *writer) id(of any) uint32 {
	if w.ids[of] == 0 {
		w.ids[of] = w.fresh()
	}
	return w.ids[of]
}

func (w *writer) need(capability uint32) {
	if !slices.Contains(w.capabilities, capability) {
		w.capabilities = append(w.capabilities, capability)
	}
}

// Emit returns the binary of m.
func Emit(m *ir.Module) []byte {
	w := &writer{interned: map[string]uint32{}, ids: map[any]uint32{}, capabilities: []uint32{capAddresses, capLinkage, capKernel, capInt64, capInt8}}
	w.openCL = w.fresh()
	w.source = newMapper()
	for _, g := range m.Globals {
		w.declareGlobal(g)
	}
	for _, k := range m.Kernels {
		w.writeKernel(k)
	}
	var sourceMap section
	for _, piece := range w.source.Encode() {
		sourceMap.add(opString, append([]uint32{w.fresh()}, text(piece)...)...)
	}
	out := section{magic, version12, 0, w.last + 1, 0}
	for _, c := range w.capabilities {
		out.add(opCapability, c)
	}
	if slices.Contains(w.capabilities, capSubgroupShuffle) {
		out.add(opExtension, text(subgroupExtension)...)
	}
	out.add(opExtInstImport, append([]uint32{w.openCL}, text("OpenCL.std")...)...)
	out.add(opMemoryModel, physical64, modelOpenCL)
	var data []byte
	for _, word := range slices.Concat(out, w.entries, w.modes, sourceMap, w.sourceLanguage(), w.names, w.notes, w.declared, w.funcs) {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

// sourceLanguage claims OpenCL C 2.0, from which drivers take the rules for
// program-scope variables and group operations.
func (w *writer) sourceLanguage() (s section) {
	s.add(opSource, languageOpenCL, 200000)
	return s
}

// intern declares a type, or with typeID a constant, once.
func (w *writer) intern(op, typeID uint32, operands ...uint32) uint32 {
	key := fmt.Sprint(op, typeID, operands)
	if w.interned[key] == 0 {
		w.interned[key] = w.fresh()
		head := []uint32{typeID, w.interned[key]}
		if typeID == 0 {
			head = head[1:]
		}
		w.declared.add(op, append(head, operands...)...)
	}
	return w.interned[key]
}

var storage = map[ir.Type]uint32{ir.Global: storageCrossWorkgroup, ir.Local: storageWorkgroup, ir.Private: storageFunction}

func (w *writer) integer(bytes int) uint32 {
	if bytes == 2 {
		w.need(capInt16)
	}
	return w.intern(opTypeInt, 0, uint32(8*bytes), 0)
}

func (w *writer) pointer(class, to uint32) uint32 { return w.intern(opTypePointer, 0, class, to) }

func (w *writer) typeOf(t ir.Type) uint32 {
	switch {
	case t == ir.Void:
		return w.intern(opTypeVoid, 0)
	case t == ir.Bool:
		return w.intern(opTypeBool, 0)
	case t.IsPointer():
		return w.pointer(storage[t], w.integer(1))
	case t.IsFloat():
		if t == ir.F64 {
			w.need(capFloat64)
		}
		return w.intern(opTypeFloat, 0, uint32(t.Bits()))
	}
	return w.integer(t.Bits() / 8)
}

func (w *writer) operand(v *ir.Value) uint32 {
	switch {
	case v.Op == ir.Address:
		return w.compute(opBitcast, w.typeOf(v.Type), w.id(v.Object))
	case v.Op != ir.Const:
		return w.id(v)
	case v.Type.IsPointer():
		return w.intern(opConstantNull, w.typeOf(v.Type))
	case v.Type == ir.Bool:
		return w.intern(opConstantFalse-uint32(v.Bits), w.typeOf(v.Type))
	case v.Type.Bits() == 32:
		return w.intern(opConstant, w.typeOf(v.Type), uint32(v.Bits))
	}
	return w.intern(opConstant, w.typeOf(v.Type), uint32(v.Bits), uint32(v.Bits>>32))
}

func (w *writer) word(n uint32) uint32 { return w.operand(ir.Constant(ir.I32, uint64(n))) }

// arrayOf returns the type of o, as integers of its alignment, and their size.
func (w *writer) arrayOf(o *ir.Object) (array uint32, elem int) {
	for elem = min(o.Align, 8); o.Size%elem != 0; {
		elem /= 2
	}
	return w.intern(opTypeArray, 0, w.integer(elem), w.operand(ir.Int(o.Size/elem))), elem
}

func (w *writer) declare(into *section, o *ir.Object, initializer ...uint32) {
	array, _ := w.arrayOf(o)
	into.add(opVariable, append([]uint32{w.pointer(storage[o.Space], array), w.id(o), storage[o.Space]}, initializer...)...)
	w.notes.add(opDecorate, w.id(o), decorationAlignment, uint32(o.Align))
	w.source.describe(w.id(o), o.Name)
}

func (w *writer) declareGlobal(g *ir.Object) {
	array, elem := w.arrayOf(g)
	if len(g.Data) == 0 {
		w.declare(&w.declared, g, w.intern(opConstantNull, array))
	} else {
		var parts []uint32
		for chunk := range slices.Chunk(slices.Concat(g.Data, make([]byte, g.Size-len(g.Data))), elem) {
			bits := binary.LittleEndian.Uint64(slices.Concat(chunk, make([]byte, 8)))
			parts = append(parts, w.intern(opConstant, w.integer(elem), []uint32{uint32(bits), uint32(bits >> 32)}[:(elem+3)/4]...))
		}
		w.declare(&w.declared, g, w.intern(opConstantComposite, array, parts...))
	}
	if g.Exported {
		w.names.add(opName, append([]uint32{w.id(g)}, text(g.Symbol)...)...)
		w.notes.add(opDecorate, slices.Concat([]uint32{w.id(g), decorationLinkage}, text(g.Symbol), []uint32{linkageExport})...)
	} else {
		w.notes.add(opDecorate, w.id(g), decorationConstant)
	}
}

func (w *writer) writeKernel(k *ir.Kernel) {
	w.kernel, w.variables, w.code, w.inputs = k, nil, nil, nil
	w.shuffles = w.hasLanes() && slices.ContainsFunc(k.Code, func(v *ir.Value) bool { return v.Op.Has(ir.Exchanges) })
	w.slots = nil
	for _, o := range k.Objects() {
		switch o.Space {
		case ir.Local:
			if !slices.Contains(k.Passed, o) {
				w.declare(&w.declared, o)
			}
		case ir.Private:
			w.declare(&w.variables, o)
		}
	}
	for _, v := range k.Code {
		w.instruction(v)
	}
	function, signature := w.fresh(), []uint32{w.typeOf(ir.Void)}
	params := w.parameters(k)
	for _, p := range params {
		signature = append(signature, p.typeID)
	}
	start := len(w.funcs)
	w.funcs.add(opFunction, signature[0], function, 0, w.intern(opTypeFunction, 0, signature...))
	for _, p := range params {
		w.declareParameter(p)
	}
	w.funcs.add(opLabel, w.fresh())
	w.funcs = append(w.funcs, w.variables...)
	w.source.endKernel(k.Name, w.funcs[start:].count(), w.code)
	w.funcs = append(w.funcs, w.code...)
	w.funcs.add(opFunctionEnd)

	w.entries.add(opEntryPoint, slices.Concat([]uint32{modelKernel, function}, text(k.Name), w.inputs)...)
	if k.Group[0] != 0 {
		w.modes.add(opExecutionMode, function, modeLocalSize, uint32(k.Group[0]), uint32(k.Group[1]), uint32(k.Group[2]))
	}
	if w.shuffles {
		w.modes.add(opExecutionMode, function, modeSubgroupSize, ir.Lanes)
	}
	// Fusing can be forbidden only for a whole kernel.
	if slices.ContainsFunc(k.Code, forbidsFusing) {
		w.modes.add(opExecutionMode, function, modeContractionOff)
	}
}

func forbidsFusing(v *ir.Value) bool {
	isProduct := func(v *ir.Value) bool { return v.Op == ir.Mul }
	return v.Rounded && (isProduct(v) || slices.ContainsFunc(v.Args, isProduct))
}

var builtins = [...]struct {
	number uint32
	name   string
}{
	ir.LocalID: {27, "LocalInvocationId"}, ir.GroupID: {26, "WorkgroupId"}, ir.GroupSize: {25, "WorkgroupSize"}, ir.GroupCount: {24, "NumWorkgroups"},
}

// builtin returns the variable of a position, and its type.
func (w *writer) builtin(p ir.Position) (variable, vector uint32) {
	vector = w.intern(opTypeVector, 0, w.integer(8), 3)
	if w.builtins[p] == 0 {
		variable = w.fresh()
		w.declared.add(opVariable, w.pointer(storageInput, vector), variable, storageInput)
		w.notes.add(opDecorate, variable, decorationBuiltIn, builtins[p].number)
		w.notes.add(opDecorate, variable, decorationConstant)
		w.notes.add(opDecorate, slices.Concat([]uint32{variable, decorationLinkage}, text("__spirv_BuiltIn"+builtins[p].name), []uint32{linkageImport})...)
		w.builtins[p] = variable
	}
	if !slices.Contains(w.inputs, w.builtins[p]) {
		w.inputs = append(w.inputs, w.builtins[p])
	}
	return w.builtins[p], vector
}
