package images

import (
	"debug/elf"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/images/internal/elffile"
)

const (
	elfMagic = elf.ELFMAG

	sectionLLVMOffloading elf.SectionType = 0x6fff4c0b
	sectionPatchTokens    elf.SectionType = 0xff000005
	sectionSPIRV          elf.SectionType = 0xff000009
)

// visitELF tells apart the many things that come as ELF files.
func (w *walker) visitELF(data []byte, from origin) error {
	f, err := elffile.Parse(data)
	if err != nil {
		return err
	}
	var image *Image
	switch has := func(match func(elffile.Section) bool) bool { return slices.ContainsFunc(f.Sections, match) }; {
	case f.Machine == elf.EM_AMDGPU:
		return errAMDCode
	case has(isWrapperSection):
		return readWrapper(w.open("ELF wrapper", data, from), f)
	case has(func(s elffile.Section) bool { return s.Type == sectionPatchTokens }):
		return errPatchTokens
	case f.Machine != elf.EM_CUDA && f.Machine != machineIntelGT && f.Section(".ze_info") == nil:
		return readHostELF(w.open("host file", data, from), f)
	case !f.Wide:
		return wrongKind("a 32-bit GPU binary; compile it again with 64-bit addresses")
	case f.Machine == elf.EM_CUDA:
		image, err = parseCubin(f, data)
	default:
		image, err = parseZebin(f, data)
	}
	return w.add(image, from, err)
}

func readHostELF(c *container, f *elffile.File) error {
	sections := make([]hostSection, len(f.Sections))
	for i, s := range f.Sections {
		// ocloc puts the SPIR-V of a binary for several devices in such a section.
		sections[i] = hostSection{s.Name, s.Data, s.Type == sectionLLVMOffloading || s.Type == sectionSPIRV}
	}
	return c.visitHostSections(sections)
}

// A hostSection is a section of a host object or library.
type hostSection struct {
	name        string
	data        []byte
	typedAsCode bool
}

// deviceSectionPrefixes start the names of sections with device code. Windows
// executables keep only eight bytes of a name.
var deviceSectionPrefixes = []string{".llvm.of", ".nv_fatb", "__nv_relfatbin"}

func (c *container) visitHostSections(sections []hostSection) error {
	found := false
	for _, s := range sections {
		named := slices.ContainsFunc(deviceSectionPrefixes, func(prefix string) bool { return strings.HasPrefix(s.name, prefix) })
		var err error
		if id, bundled := strings.CutPrefix(s.name, bundleMagic); bundled {
			found, err = true, c.visitBundled(id, s.data)
		} else if named || s.typedAsCode {
			found, err = true, c.visitEntry(entry{label: s.name, data: s.data, loadable: true})
		}
		if err != nil {
			return err
		}
	}
	if !found {
		return errHostCode
	}
	return nil
}
