package images

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

const (
	coffHeaderSize  = 20
	coffSectionSize = 40
	coffSymbolSize  = 18
)

// coffHeaderAt finds the file header of a Windows object, library or program.
func coffHeaderAt(data []byte) (at uint64, ok bool) {
	const pointerAt = 0x3c
	if len(data) < pointerAt+4 {
		return 0, false
	}
	if bytes.HasPrefix(data, []byte("MZ")) {
		at = uint64(le.Uint32(data[pointerAt:]))
		header, ok := slice(data, at, 4+coffHeaderSize)
		return at + 4, ok && bytes.HasPrefix(header, []byte("PE\x00\x00"))
	}
	// An object has no magic number: only a machine, and no optional header.
	const amd64, arm64 = 0x8664, 0xaa64
	machine := le.Uint16(data)
	return 0, (machine == amd64 || machine == arm64) && le.Uint16(data[16:]) == 0
}

func isCOFF(data []byte) bool {
	_, ok := coffHeaderAt(data)
	return ok
}

func readCOFF(c *container, data []byte) error {
	at, _ := coffHeaderAt(data)
	header := data[at:]
	records, ok := table(data, at+coffHeaderSize+uint64(le.Uint16(header[16:])), uint64(le.Uint16(header[2:])), coffSectionSize)
	if !ok {
		return c.corrupt("its section table lies outside it")
	}
	var names []byte
	if symbolsAt := uint64(le.Uint32(header[8:])); symbolsAt != 0 {
		namesAt := symbolsAt + coffSymbolSize*uint64(le.Uint32(header[12:]))
		if names, ok = slice(data, namesAt, 4); ok {
			names, ok = slice(data, namesAt, uint64(le.Uint32(names)))
		}
		if !ok {
			return c.corrupt("its names lie outside it")
		}
	}
	var sections []hostSection
	for record := range slices.Chunk(records, coffSectionSize) {
		s := hostSection{name: tableName(strings.TrimRight(string(record[:8]), "\x00"), names, "\x00")}
		if offset := uint64(le.Uint32(record[20:])); offset != 0 {
			if s.data, ok = slice(data, offset, uint64(le.Uint32(record[16:]))); !ok {
				return c.corrupt("a section lies outside it")
			}
		}
		sections = append(sections, s)
	}
	return c.visitHostSections(sections)
}

// tableName resolves a name of the form /N, with which COFF files and
// archives point into a table of long names.
func tableName(name string, names []byte, terminators string) string {
	const longest = 256
	digits, indirect := strings.CutPrefix(name, "/")
	offset, err := strconv.Atoi(digits)
	if !indirect || err != nil || offset < 0 || offset >= len(names) {
		return name
	}
	long := names[offset:min(offset+longest, len(names))]
	if end := bytes.IndexAny(long, terminators); end >= 0 {
		long = long[:end]
	}
	return string(long)
}
