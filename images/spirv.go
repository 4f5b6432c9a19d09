package images

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/images/internal/spirv"
)

func isSPIRV(data []byte) bool {
	return len(data) >= 4 && (binary.LittleEndian.Uint32(data) == spirv.Magic || binary.BigEndian.Uint32(data) == spirv.Magic)
}

func parseSPIRV(data []byte) (*Image, error) {
	if binary.BigEndian.Uint32(data) == spirv.Magic {
		data = slices.Clone(data)
		for word := range slices.Chunk(data, 4) {
			slices.Reverse(word)
		}
	}
	module, err := spirv.Decode(data)
	if err != nil {
		return nil, err
	}
	r := &spirvReader{
		Module: module,
		image:  &Image{Format: SPIRV, Version: fmt.Sprintf("%d.%d", module.Major, module.Minor), Data: data},
		notes:  map[uint32]spirvNotes{}, types: map[uint32]spirvType{},
		exported: map[string]uint32{}, signatures: map[uint32][]Param{},
	}
	for in := range module.All() {
		r.read(in)
	}
	r.describeKernels()
	return r.image, nil
}

// A spirvReader describes a module that has passed its checks.
type spirvReader struct {
	*spirv.Module
	image      *Image
	entries    []spirv.Inst
	modes      []spirv.Inst
	notes      map[uint32]spirvNotes
	types      map[uint32]spirvType
	exported   map[string]uint32 // functions
	signatures map[uint32][]Param
	// pointees is made when a parameter first needs it, since that reads all the code.
	pointees *spirv.Pointees
}

// spirvNotes is what names and decorations say about an id.
type spirvNotes struct {
	name, linkName, hostName     string
	specID, align                uint32
	hasSpecID, imported, builtin bool
	constant, packed, byValue    bool
}

func (r *spirvReader) read(in spirv.Inst) {
	switch in.Op {
	case spirv.OpEntryPoint:
		r.entries = append(r.entries, in)
	case spirv.OpExecutionMode, spirv.OpExecutionModeId:
		r.modes = append(r.modes, in)
	case spirv.OpName:
		n := r.notes[in.Args[0]]
		n.name = spirv.String(in.Args[1:])
		r.notes[in.Args[0]] = n
	case spirv.OpDecorate:
		n := r.notes[in.Args[0]]
		n.decorate(in.Args[1], in.Args[2:])
		r.notes[in.Args[0]] = n
	case spirv.OpGroupDecorate:
		for _, id := range in.Args[1:] {
			n := r.notes[id]
			n.inherit(r.notes[in.Args[0]])
			r.notes[id] = n
		}
	case spirv.OpSpecConstant, spirv.OpSpecConstantTrue, spirv.OpSpecConstantFalse:
		if n := r.notes[in.ID]; n.hasSpecID {
			r.image.Constants = append(r.image.Constants, Constant{ID: n.specID, Name: n.name, Type: r.typeOf(in.Type).Type})
		}
	case spirv.OpVariable, spirv.OpUntypedVariableKHR, spirv.OpFunction:
		r.readSymbol(in)
	default:
		r.readType(in)
	}
}

func (n *spirvNotes) decorate(decoration uint32, args []uint32) {
	switch decoration {
	case spirv.SpecID:
		n.specID, n.hasSpecID = args[0], true
	case spirv.CPacked:
		n.packed = true
	case spirv.BuiltIn:
		n.builtin = true
	case spirv.Constant:
		n.constant = true
	case spirv.Alignment:
		n.align = args[0]
	case spirv.FuncParamAttr:
		n.byValue = n.byValue || args[0] == spirv.ByVal
	case spirv.LinkageAttributes:
		n.linkName, n.imported = spirv.String(args), args[len(args)-1] == spirv.Import
	case spirv.HostAccess, spirv.HostAccessDraft:
		if len(args) > 1 {
			n.hostName = spirv.String(args[1:])
		}
	}
}

// inherit takes from a decoration group what several ids can share.
func (n *spirvNotes) inherit(group spirvNotes) {
	n.align = max(n.align, group.align)
	n.constant = n.constant || group.constant
	n.packed = n.packed || group.packed
	n.byValue = n.byValue || group.byValue
}

func (r *spirvReader) readSymbol(in spirv.Inst) {
	n := r.notes[in.ID]
	name := cmp.Or(n.hostName, n.linkName)
	switch {
	case name == "" || n.builtin:
	case n.imported:
		if !spirv.IsBuiltin(n.linkName) {
			r.image.Imports = append(r.image.Imports, strings.TrimPrefix(n.linkName, kernelBodyPrefix))
		}
	case in.Op == spirv.OpFunction:
		r.exported[name] = in.ID
		r.image.Exports = append(r.image.Exports, name)
	case (in.Args[0] == spirv.CrossWorkgroup || in.Args[0] == spirv.UniformConstant) && !strings.HasPrefix(name, "llvm."):
		g := Global{Name: name, ReadOnly: n.constant || in.Args[0] == spirv.UniformConstant}
		if pointer := r.Def(in.Type); pointer.Op == spirv.OpTypePointer {
			g.Type = r.typeOf(pointer.Args[1]).Type
		} else if len(in.Args) > 1 {
			g.Type = r.typeOf(in.Args[1]).Type
		}
		if g.Type != nil {
			g.Size = g.Type.Size
		}
		r.image.Globals = append(r.image.Globals, g)
	}
}

// kernelBodyPrefix starts the name of the function in which clang puts the
// body of an OpenCL kernel, so that other kernels can call it.
const kernelBodyPrefix = "__clang_ocl_kern_imp_"

func (r *spirvReader) describeKernels() {
	groupSizes := map[uint32][3]int{}
	for _, mode := range r.modes {
		if size, ok := r.groupSize(mode.Args[1], mode.Args[2:]); ok {
			groupSizes[mode.Args[0]] = size
		}
	}
	kernels := map[string]bool{}
	for _, entry := range r.entries {
		id, name := entry.Args[1], spirv.String(entry.Args[2:])
		kernels[name] = true
		r.image.Kernels = append(r.image.Kernels, Kernel{Name: name, Params: r.signature(id, name), RequiredGroup: groupSizes[id]})
	}
	r.image.Exports = slices.DeleteFunc(r.image.Exports, func(name string) bool {
		return kernels[strings.TrimPrefix(name, kernelBodyPrefix)]
	})
}

func (r *spirvReader) groupSize(mode uint32, args []uint32) (size [3]int, ok bool) {
	if mode != spirv.LocalSize && mode != spirv.LocalSizeID {
		return size, false
	}
	for i, arg := range args {
		n, known := uint64(arg), true
		if mode == spirv.LocalSizeID {
			n, known = r.Integer(arg)
		}
		if !known {
			return size, false
		}
		size[i] = int(min(n, math.MaxInt32))
	}
	return size, true
}

func (r *spirvReader) signature(function uint32, name string) []Param {
	if params, ok := r.signatures[function]; ok {
		return params
	}
	declared := r.Params(r.Def(function))
	// llvm-spirv wraps each kernel around an exported function of the same
	// name, which has the parameters' names.
	named := declared
	if body, ok := r.exported[name]; ok {
		if params := r.Params(r.Def(body)); len(params) == len(declared) {
			named = params
		}
	}
	params := make([]Param, len(declared))
	for i, p := range declared {
		params[i] = Param{Name: cmp.Or(r.notes[p.ID].name, r.notes[named[i].ID].name), Type: r.paramType(p)}
	}
	r.signatures[function] = params
	return params
}
