package images

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/internal/fusing"
)

// The layout of LLVM's offload binaries.
const (
	offloadMagic      = "\x10\xff\x10\xad"
	offloadHeaderSize = 32
	offloadEntrySize  = 40

	offloadMetadataOnly = 1 // a flag of version 2

	offloadObject = 1
	offloadCubin  = 3
	offloadPTX    = 5
	offloadSPIRV  = 6

	keyTriple         = "triple"
	keyArch           = "arch"
	keyCompileOptions = "compile-opts"
	keyLinkOptions    = "link-opts"
)

func readOffloadBinary(c *container, data []byte) (uint64, error) {
	if len(data) < offloadHeaderSize {
		return 0, c.corrupt("it ends in the header")
	}
	version, size, entriesAt, count := le.Uint32(data[4:]), le.Uint64(data[8:]), le.Uint64(data[16:]), le.Uint64(data[24:])
	switch version {
	case 1:
		count = 1 // the field holds the entry's size
	case 2:
	default:
		return 0, fmt.Errorf("an offload binary of version %d; versions 1 and 2 can be read", version)
	}
	data, ok := slice(data, 0, size)
	if !ok || size < offloadHeaderSize {
		return 0, c.corrupt("it claims %d bytes", size)
	}
	records, ok := table(data, entriesAt, count, offloadEntrySize)
	if !ok {
		return 0, c.corrupt("its entries lie outside it")
	}
	for record := range slices.Chunk(records, offloadEntrySize) {
		if err := readOffloadEntry(c, data, record, version); err != nil {
			return 0, err
		}
	}
	return size, nil
}

func readOffloadEntry(c *container, data, record []byte, version uint32) error {
	kind, flags := le.Uint16(record), le.Uint32(record[4:])
	values, err := readOffloadStrings(c, data, le.Uint64(record[8:]), le.Uint64(record[16:]), version)
	if err != nil {
		return err
	}
	label := strings.TrimSpace(values[keyTriple] + " " + values[keyArch])
	if version == 2 && flags&offloadMetadataOnly != 0 {
		return c.skip(label, "metadata with no code")
	}
	image, ok := slice(data, le.Uint64(record[24:]), le.Uint64(record[32:]))
	if !ok {
		return c.corrupt("an image lies outside it")
	}
	if values[keyTriple] == fusing.Triple {
		return c.count() // These are second forms of the file's Go kernels, which only the engine reads.
	}
	return c.visitEntry(entry{
		label: label, data: image, arch: values[keyArch],
		compileOptions: values[keyCompileOptions], linkOptions: values[keyLinkOptions],
		loadable: isLoadableTriple(values[keyTriple]) || offloadCubin <= kind && kind <= offloadSPIRV,
	})
}

// readOffloadStrings returns the values of the keys that Hoist knows.
func readOffloadStrings(c *container, data []byte, at, count uint64, version uint32) (map[string]string, error) {
	stride := 8 + 8*uint64(version) // version 2 adds the value's length
	records, ok := table(data, at, count, stride)
	if !ok {
		return nil, c.corrupt("a string table lies outside it")
	}
	if err := c.claim(len(records)); err != nil {
		return nil, err
	}
	values := map[string]string{}
	for record := range slices.Chunk(records, int(stride)) {
		keyAt, valueAt := le.Uint64(record), le.Uint64(record[8:])
		if keyAt >= uint64(len(data)) || valueAt > uint64(len(data)) {
			return nil, c.corrupt("a string lies outside it")
		}
		for _, key := range [...]string{keyTriple, keyArch, keyCompileOptions, keyLinkOptions} {
			if _, seen := values[key]; seen || !bytes.HasPrefix(data[keyAt:], []byte(key+"\x00")) {
				continue
			}
			var value []byte
			if version == 1 {
				value, _, ok = bytes.Cut(data[valueAt:], []byte{0})
			} else {
				value, ok = slice(data, valueAt, le.Uint64(record[16:]))
			}
			if !ok {
				return nil, c.corrupt("a string overruns it")
			}
			if len(value) > maxOptionsSize {
				return nil, errOptionsSize
			}
			values[key] = string(bytes.TrimRight(value, "\x00"))
		}
	}
	return values, nil
}
