package images

import "fmt"

// The layout of NVIDIA's fatbins, as the files that fatbinary writes show it.
const (
	fatbinMagic      = "\x50\xed\x55\xba"
	fatbinHeaderSize = 16
	fatbinEntrySize  = 64 // at least

	fatbinPTX   = 1
	fatbinCubin = 2

	fatbinLZ4  = 0x2000
	fatbinZstd = 0x8000
)

func readFatbin(c *container, data []byte) (uint64, error) {
	if len(data) < fatbinHeaderSize {
		return 0, c.corrupt("it ends in the header")
	}
	if version := le.Uint16(data[4:]); version != 1 {
		return 0, fmt.Errorf("a fatbin of version %d; only version 1 can be read", version)
	}
	headerSize, size := uint64(le.Uint16(data[6:])), le.Uint64(data[8:])
	rest, ok := slice(data, headerSize, size)
	if !ok || headerSize < fatbinHeaderSize {
		return 0, c.corrupt("it claims %d bytes", size)
	}
	for len(rest) > 0 {
		if len(rest) < fatbinEntrySize {
			return 0, c.corrupt("it ends in an entry's header")
		}
		payloadAt := uint64(le.Uint32(rest[4:]))
		payload, ok := slice(rest, payloadAt, le.Uint64(rest[8:]))
		if !ok || payloadAt < fatbinEntrySize {
			return 0, c.corrupt("an entry lies outside it")
		}
		if err := readFatbinEntry(c, rest[:payloadAt], payload); err != nil {
			return 0, err
		}
		rest = rest[payloadAt+uint64(len(payload)):]
	}
	return headerSize + size, nil
}

func readFatbinEntry(c *container, header, payload []byte) error {
	label := fmt.Sprint("sm_", le.Uint32(header[28:]))
	if kind := le.Uint16(header); kind != fatbinPTX && kind != fatbinCubin {
		return c.skip(label, "neither PTX nor cubin; compile without link-time optimization")
	}
	if flags := le.Uint64(header[40:]); flags&(fatbinLZ4|fatbinZstd) != 0 {
		method := lz4Codec
		if flags&fatbinZstd != 0 {
			method = zstdCodec
		}
		compressed, ok := slice(payload, 0, uint64(le.Uint32(header[16:])))
		if !ok {
			return c.corrupt("compressed data overruns its entry")
		}
		var err error
		if payload, err = c.decompress(method, compressed, le.Uint64(header[56:])); err != nil {
			return err
		}
	}
	return c.visitEntry(entry{label: label, data: payload, loadable: true})
}
