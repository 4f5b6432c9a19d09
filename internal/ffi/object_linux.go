//go:build !hoist_nogpu && (amd64 || arm64)

package ffi

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// object is what the dynamic loader reads from an ELF file. Like the loader, and
// unlike elf.Open, it goes by the segments and needs no table of sections.
type object struct {
	path string
	// fault says why the file cannot be loaded, if that can be seen.
	fault error
	// needed names the libraries that it depends on, which are also looked for in
	// the folders of rpath and runpath.
	needed, rpath, runpath []string
	// bindsNow reports that it asks for its symbols to be bound as it is loaded.
	bindsNow bool
}

var (
	errNotELF    = errors.New("it is not an ELF library")
	errForeign   = errors.New("it is for another architecture")
	errTruncated = errors.New("it is truncated")
)

// native describes the libraries that this program can load.
var native = map[string]struct {
	machine elf.Machine
	triplet string
}{
	"amd64": {elf.EM_X86_64, "x86_64-linux-gnu"},
	"arm64": {elf.EM_AARCH64, "aarch64-linux-gnu"},
}[runtime.GOARCH]

func readObject(path string) object {
	o := object{path: path}
	o.fault = o.read()
	return o
}

func (o *object) read() error {
	file, err := os.Open(o.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	segments, err := readSegments(file)
	if err != nil {
		return err
	}
	size := uint64(info.Size())
	for _, s := range segments {
		if elf.ProgType(s.Type) == elf.PT_LOAD && s.Filesz > 0 && (s.Off > size || s.Filesz > size-s.Off) {
			return fmt.Errorf("%w: it has only %d bytes", errTruncated, size)
		}
	}
	return o.readDynamic(file, segments)
}

func readSegments(file io.ReaderAt) ([]elf.Prog64, error) {
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := file.ReadAt(magic, 0); err != nil || string(magic) != elf.ELFMAG {
		return nil, errNotELF
	}
	var header elf.Header64
	if !decodeAt(file, 0, &header) {
		return nil, errTruncated
	}
	class, machine := elf.Class(header.Ident[elf.EI_CLASS]), elf.Machine(header.Machine)
	if class != elf.ELFCLASS64 || machine != native.machine {
		return nil, fmt.Errorf("%w (%s, %s), and this program is for %s", errForeign, class, machine, runtime.GOARCH)
	}
	segments := make([]elf.Prog64, header.Phnum)
	if !decodeAt(file, header.Phoff, segments) {
		return nil, errTruncated
	}
	return segments, nil
}

// maxDynamicSize bounds what is read of a dynamic segment. Real ones have under a kilobyte.
const maxDynamicSize = 64 << 10

// readDynamic leaves out whatever it cannot read. It refuses a segment of zeros, which
// is what an interrupted copy leaves in a file that was given its full size first.
func (o *object) readDynamic(file io.ReaderAt, segments []elf.Prog64) error {
	var entries []elf.Dyn64
	for _, s := range segments {
		if elf.ProgType(s.Type) == elf.PT_DYNAMIC {
			entries = make([]elf.Dyn64, int(min(s.Filesz, maxDynamicSize))/binary.Size(elf.Dyn64{}))
			decodeAt(file, s.Off, entries)
		}
	}
	if len(entries) > 0 && elf.DynTag(entries[0].Tag) == elf.DT_NULL {
		return fmt.Errorf("%w: its end is blank", errTruncated)
	}
	values := map[elf.DynTag][]uint64{}
	for _, entry := range entries {
		tag := elf.DynTag(entry.Tag)
		if tag == elf.DT_NULL {
			break
		}
		values[tag] = append(values[tag], entry.Val)
	}
	for _, flags := range values[elf.DT_FLAGS] {
		o.bindsNow = elf.DynFlag(flags)&elf.DF_BIND_NOW != 0
	}
	if len(values[elf.DT_STRTAB]) == 0 {
		return nil
	}
	table := values[elf.DT_STRTAB][0]
	for _, offset := range values[elf.DT_NEEDED] {
		o.needed = append(o.needed, stringAt(file, segments, table+offset))
	}
	for _, offset := range values[elf.DT_RUNPATH] {
		o.runpath = splitFolders(stringAt(file, segments, table+offset), o.path)
	}
	if len(o.runpath) > 0 {
		return nil
	}
	for _, offset := range values[elf.DT_RPATH] {
		o.rpath = splitFolders(stringAt(file, segments, table+offset), o.path)
	}
	return nil
}

// stringAt returns the C string that the segments put at an address, or "".
func stringAt(file io.ReaderAt, segments []elf.Prog64, address uint64) string {
	for _, s := range segments {
		if elf.ProgType(s.Type) == elf.PT_LOAD && address >= s.Vaddr && address-s.Vaddr < s.Filesz {
			text := make([]byte, unix.PathMax)
			n, _ := file.ReadAt(text, int64(s.Off+address-s.Vaddr)) // which is short near the file's end
			text, _, _ = bytes.Cut(text[:n], []byte{0})
			return string(text)
		}
	}
	return ""
}

// decodeAt fills v from the file, and reports whether the file is long enough.
func decodeAt(file io.ReaderAt, offset uint64, v any) bool {
	data := make([]byte, binary.Size(v))
	if _, err := file.ReadAt(data, int64(offset)); err != nil {
		return false
	}
	_, err := binary.Decode(data, binary.LittleEndian, v)
	return err == nil
}
