package fusing

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

// Triple marks the offload binary that holds the archive of a file's fused
// entries. It is the last in the file, and package images passes over it.
//
// For each module, the archive has the name of its kernel, that of its format, and
// a zstd frame. Each of the three follows its 32-bit size.
const Triple = "hoist-fused"

// The layout of an offload binary of version 1 whose only string is its triple.
const (
	magic     = "\x10\xff\x10\xad\x01\x00\x00\x00"
	sizeAt    = 8
	entryAt   = 32
	entrySize = 40
	stringsAt = entryAt + entrySize
	keyAt     = stringsAt + 16
	key       = "triple\x00"
	names     = key + Triple + "\x00"
	archiveAt = (keyAt + len(names) + 7) &^ 7
	lengthAt  = stringsAt - 8 // of the archive
)

// maxModule is the size of the largest input that package images takes.
const maxModule = 1 << 30

var le = binary.LittleEndian

// Module is a kernel's fused entry in one format, with the tables that it reads.
type Module struct {
	Kernel, Format string
	Data           []byte
}

// Append adds an archive of the modules, if there are any, to a file from images.Pack.
// Equal modules give equal bytes.
func Append(file []byte, modules []Module) ([]byte, error) {
	if len(modules) == 0 {
		return file, nil
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedBetterCompression))
	if err != nil {
		return nil, err
	}
	var archive []byte
	for _, m := range modules {
		for _, field := range [][]byte{[]byte(m.Kernel), []byte(m.Format), encoder.EncodeAll(m.Data, nil)} {
			archive = le.AppendUint32(archive, uint32(len(field)))
			archive = append(archive, field...)
		}
	}
	return append(file, wrap(archive)...), encoder.Close()
}

// wrap returns the offload binary of an archive.
func wrap(archive []byte) []byte {
	const noKind, stringCount = 0, 1
	out := make([]byte, (archiveAt+len(archive)+7)&^7)
	copy(out, magic)
	header := []int{len(out), entryAt, entrySize, noKind, stringsAt, stringCount, archiveAt, len(archive), keyAt, keyAt + len(key)}
	for i, number := range header {
		le.PutUint64(out[sizeAt+8*i:], uint64(number))
	}
	copy(out[keyAt:], names)
	copy(out[archiveAt:], archive)
	return out
}

var errDamaged = errors.New("the archive of fused entries is missing or damaged")

// Extract returns the Data of one of the modules that Append added to a file. It decompresses no other.
func Extract(file []byte, kernel, format string) ([]byte, error) {
	for archive := unwrap(file); len(archive) > 0; {
		var fields [3][]byte
		for i := range fields {
			if len(archive) < 4 || uint64(le.Uint32(archive)) > uint64(len(archive)-4) {
				return nil, errDamaged
			}
			end := 4 + int(le.Uint32(archive))
			fields[i], archive = archive[4:end], archive[end:]
		}
		if string(fields[0]) == kernel && string(fields[1]) == format {
			return decompress(fields[2])
		}
	}
	return nil, errDamaged
}

// unwrap returns a file's archive, or nil.
func unwrap(file []byte) []byte {
	for len(file) >= archiveAt && bytes.HasPrefix(file, []byte(magic)) {
		size := le.Uint64(file[sizeAt:])
		if size < uint64(archiveAt) || size > uint64(len(file)) {
			return nil
		}
		rest, length := file[archiveAt:size], le.Uint64(file[lengthAt:])
		if bytes.HasPrefix(file[keyAt:], []byte(names)) && length <= uint64(len(rest)) {
			return rest[:length]
		}
		file = file[size:]
	}
	return nil
}

func decompress(frame []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxModule))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	data, err := decoder.DecodeAll(frame, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return data, nil
}
