package images

import (
	"bytes"
	"crypto/fips140"
	"crypto/md5"
	"fmt"
	"strings"
)

const (
	bundleMagic           = "__CLANG_OFFLOAD_BUNDLE__"
	compressedBundleMagic = "CCOB"
)

// readBundle reads what clang-offload-bundler writes.
func readBundle(c *container, data []byte) (uint64, error) {
	const recordSize = 24
	at := uint64(len(bundleMagic) + 8)
	if uint64(len(data)) < at {
		return 0, c.corrupt("it ends in the header")
	}
	end := at
	for range le.Uint64(data[len(bundleMagic):]) {
		record, ok := slice(data, at, recordSize)
		if !ok {
			return 0, c.corrupt("it ends in the list of entries")
		}
		offset, size := le.Uint64(record), le.Uint64(record[8:])
		id, hasID := slice(data, at+recordSize, le.Uint64(record[16:]))
		content, hasContent := slice(data, offset, size)
		if !hasID || !hasContent {
			return 0, c.corrupt("an entry lies outside it")
		}
		if err := c.visitBundled(string(id), content); err != nil {
			return 0, err
		}
		at += recordSize + uint64(len(id))
		end = max(end, at, offset+size)
	}
	return end, nil
}

// visitBundled takes an entry whose id is of the form kind-triple-target.
func (c *container) visitBundled(id string, data []byte) error {
	kind, triple, _ := strings.Cut(id, "-")
	if kind != "host" {
		return c.visitEntry(entry{label: id, data: data, loadable: isLoadableTriple(triple)})
	}
	if len(data) <= 1 { // a mere placeholder
		return c.count()
	}
	return c.skip(id, "host code")
}

func readCompressedBundle(c *container, data []byte) (uint64, error) {
	const (
		longestHeader = 32
		hashSize      = 8
	)
	if len(data) < longestHeader {
		return 0, c.corrupt("it ends in the header")
	}
	var total, size, hashAt uint64
	switch version := le.Uint16(data[4:]); version {
	case 1:
		total, size, hashAt = uint64(len(data)), uint64(le.Uint32(data[8:])), 12
	case 2:
		total, size, hashAt = uint64(le.Uint32(data[8:])), uint64(le.Uint32(data[12:])), 16
	case 3:
		total, size, hashAt = le.Uint64(data[8:]), le.Uint64(data[16:]), 24
	default:
		return 0, fmt.Errorf("a compressed bundle of version %d; versions 1 to 3 can be read", version)
	}
	methods, method := []codec{zlibCodec, zstdCodec}, int(le.Uint16(data[6:]))
	if method >= len(methods) {
		return 0, c.corrupt("it names the unknown compression method %d", method)
	}
	if total > uint64(len(data)) || total < hashAt+hashSize {
		return 0, c.corrupt("it claims %d bytes", total)
	}
	content, err := c.decompress(methods[method], data[hashAt+hashSize:total], size)
	if err != nil {
		return 0, err
	}
	if !fips140.Enforced() { // where MD5 would panic
		if sum := md5.Sum(content); !bytes.Equal(sum[:hashSize], data[hashAt:hashAt+hashSize]) {
			return 0, c.corrupt("its content does not match its checksum")
		}
	}
	return total, c.visitEntry(entry{label: "content", data: content, loadable: true})
}
