package images

import (
	"debug/elf"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/images/internal/elffile"
)

// NVIDIA does not document these values. They are those that ptxas writes and
// cuobjdump names.
const (
	cubinEntryFlag             = 0x10 // in a symbol's st_other
	cubinObject    elf.SymType = 13   // a variable in a relocatable cubin
	cubinSpaceMask             = 0xe0 // in its st_other
	cubinShared                = 0x40

	attributeMaxGroup   = 0x05
	attributeGroupSize  = 0x10
	attributeParam      = 0x17
	attributeLargeParam = 0x45 // in kernels with over 4 KiB of parameters
	compatArchSpecific  = 0x09
)

func parseCubin(f *elffile.File, data []byte) (*Image, error) {
	image := &Image{Format: Cubin, Data: data}
	symbols, err := f.Symbols()
	if err == nil {
		image.Arch, err = cubinArch(f)
	}
	if err != nil {
		return nil, err
	}
	sections := make(map[string]*elffile.Section, len(f.Sections))
	for i, s := range f.Sections {
		sections[s.Name] = &f.Sections[i]
	}
	unread := len(data) // bounds the work when kernels share their attributes
	for _, s := range symbols {
		isVariable := s.Type == elf.STT_OBJECT || s.Type == cubinObject
		switch {
		case s.Name == "" || s.Type != elf.STT_FUNC && !isVariable, isVariable && s.Other&cubinSpaceMask == cubinShared:
		case s.Section == nil:
			if s.Binding == elf.STB_GLOBAL && !isCUDABuiltin(s.Name) {
				image.Imports = append(image.Imports, strings.TrimPrefix(s.Name, kernelBodyPrefix))
			}
		case isVariable:
			if isCubinDataSection(s.Section.Name) && !isCompilerMade(s.Name) {
				image.Globals = append(image.Globals, Global{Name: s.Name, Size: int(min(s.Size, maxTypeSize))})
			}
		case s.Other&cubinEntryFlag != 0:
			info := sections[".nv.info."+s.Name]
			if info == nil || len(info.Data) > unread {
				return nil, fmt.Errorf("corrupt cubin: the kernel %.80q has no attributes of its own", s.Name)
			}
			unread -= len(info.Data)
			k, err := cubinKernel(s.Name, info.Data)
			if err != nil {
				return nil, fmt.Errorf("corrupt cubin: the kernel %.80q %w", s.Name, err)
			}
			// A linked kernel that uses shared memory of any kind has such a section.
			if sections[".nv.shared."+s.Name] != nil || f.Type != elf.ET_EXEC {
				k.DynamicLocal = MaybeUsed
			}
			image.Kernels = append(image.Kernels, k)
		case s.Binding != elf.STB_LOCAL && !isCompilerMade(s.Name) && !isCUDABuiltin(s.Name) && !strings.HasPrefix(s.Name, kernelBodyPrefix):
			image.Exports = append(image.Exports, s.Name)
		}
	}
	return image, nil
}

func isCubinDataSection(name string) bool {
	return strings.HasPrefix(name, ".nv.global") || name == ".nv.constant3"
}

func cubinArch(f *elffile.File) (string, error) {
	const (
		firstNewABI                      = 8
		oldArchSpecific, newArchSpecific = 0x800, 0x8
	)
	number, specific := f.Flags&0xff, f.Flags&oldArchSpecific != 0
	if f.ABIVersion >= firstNewABI {
		number, specific = f.Flags>>8&0xff, f.Flags&newArchSpecific != 0
	}
	if compat := f.Section(".nv.compat"); compat != nil {
		err := readAttributes(compat.Data, func(attribute byte, value []byte) {
			specific = specific || attribute == compatArchSpecific && len(value) > 0 && value[0] == 1
		})
		if err != nil {
			return "", fmt.Errorf("corrupt cubin: .nv.compat %w", err)
		}
	}
	if specific {
		return fmt.Sprintf("sm_%da", number), nil
	}
	return fmt.Sprint("sm_", number), nil
}

// readAttributes reads records of a format, an attribute and two bytes that
// are either the value or its length.
func readAttributes(data []byte, visit func(attribute byte, value []byte)) error {
	const sizedFormat = 4
	for len(data) > 0 {
		if len(data) < 4 {
			return errors.New("has a truncated attribute")
		}
		value, size := data[2:4], 4
		if data[0] == sizedFormat {
			if size += int(le.Uint16(value)); size > len(data) {
				return errors.New("has a truncated attribute")
			}
			value = data[4:size]
		}
		visit(data[1], value)
		data = data[size:]
	}
	return nil
}

func cubinKernel(name string, attributes []byte) (Kernel, error) {
	k, types := Kernel{Name: name}, map[int]*Type{}
	err := readAttributes(attributes, func(attribute byte, value []byte) {
		if len(value) != 12 {
			return
		}
		switch attribute {
		case attributeGroupSize:
			k.RequiredGroup = cubinGroup(value)
		case attributeMaxGroup:
			k.MaxGroup = cubinGroup(value)
		case attributeParam:
			bits := le.Uint32(value[8:])
			types[int(le.Uint16(value[4:]))] = cubinParamType(int(bits>>18), bits>>8&0xf)
		case attributeLargeParam:
			types[int(le.Uint16(value[4:]))] = cubinParamType(int(le.Uint16(value[8:])), uint32(value[11]&0xf))
		}
	})
	k.Params = make([]Param, len(types))
	for i := range k.Params {
		k.Params[i].Type = types[i]
	}
	if err == nil && slices.ContainsFunc(k.Params, func(p Param) bool { return p.Type == nil || p.Type.Size == 0 }) {
		err = errors.New("has a gap in its parameters")
	}
	return k, err
}

func cubinGroup(value []byte) (size [3]int) {
	for i := range size {
		size[i] = int(min(le.Uint32(value[4*i:]), math.MaxInt32))
	}
	return size
}

// cubinParamType takes the space that a .ptr parameter points to, or zero.
func cubinParamType(size int, space uint32) *Type {
	const shared, constant, generic = 2, 3, 5
	switch {
	case space == shared:
		return pointerType(Local)
	case constant <= space && space <= generic && size == 8:
		return pointerType(Pointer)
	}
	return bitsType(size)
}
