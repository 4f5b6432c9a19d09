package images

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hoist-gpu/hoist/images/internal/elffile"
	"github.com/hoist-gpu/hoist/images/internal/spirv"
	"github.com/hoist-gpu/hoist/images/internal/zeinfo"
	"github.com/hoist-gpu/hoist/internal/intelarch"
)

const (
	machineIntelGT elf.Machine = 205

	// symbolTableKernel is a dummy that Intel's compiler adds to carry functions and globals.
	symbolTableKernel = "Intel_Symbol_Table_Void_Program"
)

func parseZebin(f *elffile.File, data []byte) (*Image, error) {
	image := &Image{Format: Zebin, Data: data}
	for _, read := range []func(*elffile.File, *Image) error{readZebinArch, readZebinKernels, readZebinSymbols} {
		if err := read(f, image); err != nil {
			return nil, fmt.Errorf("corrupt zebin: %w", err)
		}
	}
	refineFromSource(f, image)
	return image, nil
}

func readZebinArch(f *elffile.File, image *Image) error {
	const familyNote, ipVersionNote = 1, 6
	// The first zebins had the product family for their machine.
	image.Arch = intelarch.FromProductFamily(uint32(f.Machine))
	section := f.Section(".note.intelgt.compat")
	if section == nil {
		return nil
	}
	notes, err := section.Notes()
	for _, note := range notes {
		switch {
		case !strings.EqualFold(note.Owner, "IntelGT") || len(note.Data) != 4:
		case note.Type == familyNote:
			image.Arch = cmp.Or(image.Arch, intelarch.FromProductFamily(le.Uint32(note.Data)))
		case note.Type == ipVersionNote:
			image.Arch = cmp.Or(intelarch.FromIPVersion(le.Uint32(note.Data)), image.Arch)
		}
	}
	return err
}

func readZebinKernels(f *elffile.File, image *Image) error {
	section := f.Section(".ze_info")
	if section == nil {
		return errors.New("it has no .ze_info section")
	}
	info, err := zeinfo.Parse(string(section.Data))
	if err != nil {
		return err
	}
	image.Version = strings.Clone(info.Get("version").Text())
	declared := map[string]*zeinfo.Node{}
	for _, node := range info.Get("kernels_misc_info").Items() {
		declared[node.Get("name").Text()] = node.Get("args_info")
	}
	code := map[string]bool{}
	for _, s := range f.Sections {
		code[s.Name] = true
	}
	unread := len(section.Data) // bounds the parameters, whose indices may leave gaps
	for _, node := range info.Get("kernels").Items() {
		k := Kernel{Name: strings.Clone(node.Get("name").Text())}
		if k.Name == symbolTableKernel {
			continue
		}
		if !code[".text."+k.Name] && !code[".text"] {
			return fmt.Errorf("the kernel %.80q has no code", k.Name)
		}
		if size := node.Get("execution_env").Get("required_work_group_size").Ints(); len(size) == 3 && slices.Min(size) > 0 {
			k.RequiredGroup = [3]int(size)
		}
		if k.Params, err = zebinParams(node.Get("payload_arguments").Items(), declared[k.Name].Items(), unread); err != nil {
			return fmt.Errorf("the kernel %.80q %w", k.Name, err)
		}
		delete(declared, k.Name)
		unread -= len(k.Params)
		image.Kernels = append(image.Kernels, k)
	}
	return nil
}

// zebinParams merges the pieces of arguments that the code reads with the
// declarations, which alone tell of unused parameters and of padding.
func zebinParams(pieces, declarations []*zeinfo.Node, limit int) ([]Param, error) {
	params := []Param{}
	at := func(index int) *Param {
		if index < 0 || index >= limit {
			return nil
		}
		for len(params) <= index {
			params = append(params, Param{Type: bitsType(0)})
		}
		return &params[index]
	}
	errIndex := errors.New("has an argument with a bad index")
	for _, piece := range pieces {
		kind := piece.Get("arg_type").Text()
		if kind != "arg_bypointer" && kind != "arg_byvalue" {
			continue
		}
		p := at(piece.Get("arg_index").Int())
		switch space := piece.Get("addrspace").Text(); {
		case p == nil:
			return nil, errIndex
		case kind == "arg_byvalue":
			p.Type = bitsType(max(p.Type.Size, max(piece.Get("source_offset").Int(), 0)+piece.Get("size").Int()))
		case space == "local":
			p.Type = pointerType(Local)
		case space == "image" || space == "sampler" || piece.Get("is_pipe").Text() == "true":
			p.Type = opaqueType()
		default:
			p.Type = pointerType(Pointer)
		}
	}
	for _, declaration := range declarations {
		p := at(declaration.Get("index").Int())
		if p == nil {
			return nil, errIndex
		}
		p.Name = strings.Clone(declaration.Get("name").Text())
		if p.Type.Kind == Bits {
			p.Type = cmp.Or(declaredType(declaration), p.Type)
		}
	}
	return params, nil
}

// declaredType reads a type_name such as "float;4", or returns nil.
func declaredType(declaration *zeinfo.Node) *Type {
	name, digits, _ := strings.Cut(declaration.Get("type_name").Text(), ";")
	size, err := strconv.ParseUint(digits, 10, 30)
	switch {
	case err != nil || size == 0:
		return nil
	case declaration.Get("address_qualifier").Text() == "__local":
		return pointerType(Local)
	case strings.HasSuffix(name, "*"):
		return pointerType(Pointer)
	}
	t := bitsType(int(size))
	switch strings.TrimPrefix(name, "u") {
	case "char", "short", "int", "long":
		t.Kind = Int
	case "half", "float", "double":
		t.Kind = Float
	}
	return t
}

func readZebinSymbols(f *elffile.File, image *Image) error {
	symbols, err := f.Symbols()
	kernels := map[string]bool{symbolTableKernel: true}
	for _, k := range image.Kernels {
		kernels[k.Name] = true
	}
	for _, s := range symbols {
		switch {
		case s.Name == "" || s.Binding == elf.STB_LOCAL || isIntelBuiltin(s.Name):
		case s.Section == nil:
			image.Imports = append(image.Imports, strings.TrimPrefix(s.Name, kernelBodyPrefix))
		case s.Type == elf.STT_OBJECT && s.Section.Name != ".data.const.string":
			readOnly := strings.HasSuffix(s.Section.Name, "const")
			image.Globals = append(image.Globals, Global{Name: s.Name, Size: int(min(s.Size, maxTypeSize)), ReadOnly: readOnly})
		case s.Type == elf.STT_FUNC && !kernels[strings.TrimPrefix(s.Name, kernelBodyPrefix)]:
			image.Exports = append(image.Exports, s.Name)
		}
	}
	return err
}

// isIntelBuiltin reports whether a symbol is a matter between Intel's compiler and driver.
func isIntelBuiltin(name string) bool {
	return name == "__OptDisable" || strings.HasPrefix(name, "__INTEL_") || strings.HasPrefix(name, "INTEL_PATCH_") ||
		name == "__SubDeviceID" || spirv.IsBuiltin(name)
}

// refineFromSource takes the fuller types of the SPIR-V that a binary was
// compiled from, where it was kept. The driver does not need it, so SPIR-V
// that cannot be read is passed over.
func refineFromSource(f *elffile.File, image *Image) {
	section := f.Section(".spv")
	if section == nil || !isSPIRV(section.Data) {
		return
	}
	source, err := parseSPIRV(section.Data)
	if err != nil {
		return
	}
	signatures := map[string][]Param{}
	for _, k := range source.Kernels {
		signatures[k.Name] = k.Params
	}
	for i, k := range image.Kernels {
		params, ok := signatures[k.Name]
		delete(signatures, k.Name)
		if !ok || len(params) < len(k.Params) {
			continue
		}
		image.Kernels[i].Params = params
	}
}
