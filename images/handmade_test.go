package images

// Builders of the inputs that no packaged tool writes.

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

func appendUint64s(out []byte, values ...int) []byte {
	for _, v := range values {
		out = le.AppendUint64(out, uint64(v))
	}
	return out
}

type offloadEntry struct {
	flags uint32
	texts []string // keys and values in turn
	data  []byte
}

func offloadV2(entries ...offloadEntry) []byte {
	base := offloadHeaderSize + offloadEntrySize*len(entries)
	var records, rest []byte
	for _, e := range entries {
		var table []byte
		for pair := range slices.Chunk(e.texts, 2) {
			at := base + len(rest)
			table = appendUint64s(table, at, at+len(pair[0])+1, len(pair[1]))
			rest = append(rest, pair[0]+"\x00"+pair[1]+"!"...) // only its length ends a value
		}
		records = le.AppendUint32(le.AppendUint32(records, 0), e.flags)
		records = appendUint64s(records, base+len(rest), len(e.texts)/2, base+len(rest)+len(table), len(e.data))
		rest = append(append(rest, table...), e.data...)
	}
	header := appendUint64s(le.AppendUint32([]byte(offloadMagic), 2), base+len(rest), offloadHeaderSize, len(entries))
	return slices.Concat(header, records, rest)
}

func wrapperNote(kind uint32, text string) []byte {
	note := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, 19), uint32(len(text))), kind)
	note = append(note, wrapperOwner+"\x00\x00"+text...)
	return append(note, make([]byte, -len(note)&3)...)
}

// wrapperELF32 wraps parts, which are keyed by the end of their section's name.
func wrapperELF32(notes []byte, suffixes []string, parts ...[]byte) []byte {
	const headerSize = 52
	names, sections := []byte{0}, []elf.Section32{{}}
	var content []byte
	add := func(name string, kind elf.SectionType, data []byte) {
		sections = append(sections, elf.Section32{
			Name: uint32(len(names)), Type: uint32(kind), Off: uint32(headerSize + len(content)), Size: uint32(len(data)),
		})
		names, content = append(names, name+"\x00"...), append(content, data...)
	}
	add(".note.inteloneompoffload", elf.SHT_NOTE, notes)
	for i, part := range parts {
		add(wrapperSectionPrefix+suffixes[i], elf.SHT_PROGBITS, part)
	}
	add("", elf.SHT_STRTAB, append(slices.Clone(names), 0))
	header := elf.Header32{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 1, 1, 1}, Shoff: uint32(headerSize + len(content)),
		Shentsize: 40, Shnum: uint16(len(sections)), Shstrndx: uint16(len(sections) - 1),
	}
	out, _ := binary.Append(nil, le, header)
	out, _ = binary.Append(append(out, content...), le, sections)
	return out
}

// zlibBundleV1 compresses as the first bundlers did.
func zlibBundleV1(content []byte) []byte {
	sum := md5.Sum(content)
	out := bytes.NewBuffer(append(le.AppendUint32([]byte(compressedBundleMagic+"\x01\x00\x00\x00"), uint32(len(content))), sum[:8]...))
	w := zlib.NewWriter(out)
	_, _ = w.Write(content)
	_ = w.Close()
	return out.Bytes()
}

// A spirvModule is assembled an instruction at a time.
type spirvModule []uint32

func newSPIRVModule() spirvModule {
	return spirvModule{0x07230203, 0x00010200, 0, 0x3fffff, 0}.op(17, 6).op(17, 4).op(14, 2, 2)
}

func (m spirvModule) op(code uint32, operands ...uint32) spirvModule {
	return append(append(m, uint32(len(operands)+1)<<16|code), operands...)
}

func (m spirvModule) entryPoint(function uint32, name string) spirvModule {
	return m.op(15, append([]uint32{6, function}, spirvString(name)...)...)
}

// emptyFunction adds a function with one parameter. It takes three ids.
func (m spirvModule) emptyFunction(id, void, signature, paramType uint32) spirvModule {
	return m.op(54, void, id, 0, signature).op(55, paramType, id+1).op(248, id+2).op(253).op(56)
}

func (m spirvModule) bytes() []byte {
	out, _ := binary.Append(nil, le, []uint32(m))
	return out
}

func spirvString(text string) (words []uint32) {
	for word := range slices.Chunk(append([]byte(text), make([]byte, 4-len(text)%4)...), 4) {
		words = append(words, le.Uint32(word))
	}
	return words
}

// manySPIRVKernels makes a module whose kernels each call the one before.
func manySPIRVKernels(n int) []byte {
	const void, float, pointer, signature, first, ids = 1, 2, 3, 4, 5, 6
	m := newSPIRVModule()
	for i := range n {
		m = m.entryPoint(uint32(first+ids*i), fmt.Sprint("kernel", i))
	}
	m = m.op(19, void).op(22, float, 32).op(32, pointer, 5, float).op(33, signature, void, pointer)
	for i := range n {
		id := uint32(first + ids*i)
		m = m.op(54, void, id, 0, signature).op(55, pointer, id+1).op(248, id+2).op(61, float, id+3, id+1)
		m = m.op(249, id+4).op(248, id+4).op(62, id+1, id+3)
		if i > 0 {
			m = m.op(57, void, id+5, id-ids, id+1)
		}
		m = m.op(253).op(56)
	}
	return m.bytes()
}

const ptxHeader = ".version 8.0\n.target sm_90\n.address_size 64\n"

// manyPTXKernels makes a module whose kernels reach an extern __shared__
// array through ever longer chains of calls.
func manyPTXKernels(n int) []byte {
	var b strings.Builder
	b.WriteString(ptxHeader + ".extern .shared .b8 dynamic[];\n.func f0() { st.shared.b8 [dynamic], 0; ret; }\n")
	for i := range n {
		fmt.Fprintf(&b, ".func f%d() { call f%d; ret; }\n", i+1, i)
		fmt.Fprintf(&b, ".entry kernel%d(.param .u64 p) {\n.reg .b64 %%rd<2>;\nld.param.u64 %%rd0, [p];\n"+
			"cvta.to.global.u64 %%rd1, %%rd0;\ncall f%d;\nret;\n}\n", i, i+1)
	}
	return []byte(b.String())
}
