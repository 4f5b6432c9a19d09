// Package elffile reads the sections, symbols and notes of a little-endian
// ELF file in memory.
//
// It stands in for debug/elf, which is not meant for untrusted input: that
// copies or inflates sections as large as they claim to be, and can take
// quadratic time over names.
package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
)

var le = binary.LittleEndian

// File is an ELF file whose sections all lie within it.
type File struct {
	Type       elf.Type
	Machine    elf.Machine
	ABIVersion byte
	Flags      uint32
	Wide       bool // ELF64
	Sections   []Section

	// nameBudget is how many more bytes of names may be read. Names can
	// overlap, so their total is not bounded by the file's size.
	nameBudget int64
}

// Section is a section and its content, which shares memory with the file.
type Section struct {
	Name string
	Type elf.SectionType
	Data []byte

	link uint32
}

// Symbol is an entry of the symbol table.
type Symbol struct {
	Name    string
	Type    elf.SymType
	Binding elf.SymBind
	Other   byte
	Size    uint64
	Section *Section // nil if the symbol is undefined or absolute
}

// Note is a record in a note section.
type Note struct {
	Owner string
	Type  uint32
	Data  []byte
}

var errTruncated = errors.New("truncated or corrupt ELF file")

// A cursor reads the fields of a record whose length has been checked.
type cursor struct {
	data []byte
	wide bool
}

func (c *cursor) take(n int) []byte {
	field := c.data[:n]
	c.data = c.data[n:]
	return field
}

func (c *cursor) half() uint16 { return le.Uint16(c.take(2)) }

func (c *cursor) word() uint32 { return le.Uint32(c.take(4)) }

func (c *cursor) address() uint64 {
	if c.wide {
		return le.Uint64(c.take(8))
	}
	return uint64(c.word())
}

func slice(data []byte, offset, size uint64) ([]byte, bool) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, false
	}
	return data[offset : offset+size : offset+size], true
}

// Parse reads the header and the section table.
func Parse(data []byte) (*File, error) {
	if len(data) < 64 {
		return nil, fmt.Errorf("%w: it ends in the header", errTruncated)
	}
	class := elf.Class(data[elf.EI_CLASS])
	if class != elf.ELFCLASS32 && class != elf.ELFCLASS64 || elf.Data(data[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, errors.New("an ELF file that is corrupt or big-endian")
	}
	f := &File{Wide: class == elf.ELFCLASS64, ABIVersion: data[elf.EI_ABIVERSION], nameBudget: 8 * int64(len(data))}
	c := cursor{data[elf.EI_NIDENT:], f.Wide}
	f.Type, f.Machine = elf.Type(c.half()), elf.Machine(c.half())
	c.word()    // version
	c.address() // entry point
	segmentsAt, sectionsAt := c.address(), c.address()
	f.Flags = c.word()
	c.half() // header size
	if _, ok := slice(data, segmentsAt, uint64(c.half())*uint64(c.half())); !ok {
		return nil, fmt.Errorf("%w: its program headers lie outside it", errTruncated)
	}
	if sectionsAt == 0 {
		return f, nil
	}
	return f, f.readSections(data, sectionsAt, uint64(c.half()), uint64(c.half()), uint32(c.half()))
}

type sectionHeader struct {
	name, kind, link uint32
	offset, size     uint64
}

func (f *File) sectionHeader(record []byte) (h sectionHeader) {
	c := cursor{record, f.Wide}
	h.name, h.kind = c.word(), c.word()
	c.address() // flags
	c.address() // load address
	h.offset, h.size, h.link = c.address(), c.address(), c.word()
	return h
}

func (f *File) readSections(data []byte, at, stride, count uint64, namesIndex uint32) error {
	outside := fmt.Errorf("%w: its section table lies outside it", errTruncated)
	first, ok := slice(data, at, stride)
	if !ok || stride < 40 || f.Wide && stride < 64 {
		return outside
	}
	// Numbers too large for the header are kept in the first record.
	if count == 0 {
		count = min(f.sectionHeader(first).size, uint64(len(data)))
	}
	if namesIndex == uint32(elf.SHN_XINDEX) {
		namesIndex = f.sectionHeader(first).link
	}
	table, ok := slice(data, at, count*stride)
	if !ok || uint64(namesIndex) >= count {
		return outside
	}
	f.Sections = make([]Section, count)
	for i := range count {
		h := f.sectionHeader(table[i*stride:])
		s := Section{Type: elf.SectionType(h.kind), link: h.link}
		if f.hasContent(s.Type) {
			if s.Data, ok = slice(data, h.offset, h.size); !ok {
				return fmt.Errorf("%w: section %d lies outside it", errTruncated, i)
			}
		}
		f.Sections[i] = s
	}
	for i := range count {
		var err error
		if f.Sections[i].Name, err = f.name(f.Sections[namesIndex].Data, f.sectionHeader(table[i*stride:]).name); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) hasContent(t elf.SectionType) bool {
	// Relocatable cubins have types of their own for zeroed global, local,
	// shared and reserved shared memory.
	if f.Machine == elf.EM_CUDA {
		switch t - elf.SHT_LOPROC {
		case 0x07, 0x09, 0x0a, 0x15:
			return false
		}
	}
	return t != elf.SHT_NULL && t != elf.SHT_NOBITS
}

func (f *File) name(table []byte, offset uint32) (string, error) {
	if offset == 0 {
		return "", nil
	}
	name, _, ended := bytes.Cut(table[min(uint64(offset), uint64(len(table))):], []byte{0})
	if f.nameBudget -= int64(len(name)); !ended || f.nameBudget < 0 {
		return "", fmt.Errorf("%w: its names overrun their table", errTruncated)
	}
	return string(name), nil
}

// Section returns the first section with the given name, or nil.
func (f *File) Section(name string) *Section {
	for i := range f.Sections {
		if f.Sections[i].Name == name {
			return &f.Sections[i]
		}
	}
	return nil
}

// Symbols reads the symbol table of an ELF64 file, if it has one.
func (f *File) Symbols() ([]Symbol, error) {
	table := f.Section(".symtab")
	if table == nil {
		return nil, nil
	}
	if len(table.Data)%elf.Sym64Size != 0 || uint64(table.link) >= uint64(len(f.Sections)) {
		return nil, fmt.Errorf("%w: its symbol table is malformed", errTruncated)
	}
	symbols := make([]Symbol, len(table.Data)/elf.Sym64Size)
	for i := range symbols {
		record := table.Data[i*elf.Sym64Size:]
		name, err := f.name(f.Sections[table.link].Data, le.Uint32(record))
		if err != nil {
			return nil, err
		}
		symbols[i] = Symbol{
			Name: name, Type: elf.ST_TYPE(record[4]), Binding: elf.ST_BIND(record[4]), Other: record[5], Size: le.Uint64(record[16:]),
		}
		if index := int(le.Uint16(record[6:])); index != 0 && index < len(f.Sections) {
			symbols[i].Section = &f.Sections[index]
		}
	}
	return symbols, nil
}

// Notes reads a note section, with the four-byte padding that is used
// whatever alignment the section claims.
func (s *Section) Notes() ([]Note, error) {
	var notes []Note
	for rest := s.Data; len(rest) > 0; {
		if len(rest) < 12 {
			return nil, fmt.Errorf("%w: a note ends in its header", errTruncated)
		}
		ownerSize, dataSize := uint64(le.Uint32(rest)), uint64(le.Uint32(rest[4:]))
		dataAt := 12 + (ownerSize+3)&^3
		data, ok := slice(rest, dataAt, dataSize)
		if !ok {
			return nil, fmt.Errorf("%w: a note overruns its section", errTruncated)
		}
		owner := bytes.TrimRight(rest[12:12+ownerSize], "\x00")
		notes = append(notes, Note{Owner: string(owner), Type: le.Uint32(rest[8:]), Data: data})
		rest = rest[min(dataAt+(dataSize+3)&^3, uint64(len(rest))):]
	}
	return notes, nil
}
