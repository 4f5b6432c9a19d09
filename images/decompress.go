package images

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A codec is a compression method.
type codec struct {
	// bestRatio is the most that the method can shrink anything, so a larger
	// claim is refused before memory is set aside for it.
	bestRatio uint64
	decode    func(compressed, out []byte) (int, error)
}

var (
	zlibCodec = codec{1032, decodeZlib}
	zstdCodec = codec{32768, decodeZstd}
	lz4Codec  = codec{255, lz4.UncompressBlock}
)

const (
	// alwaysFits is how much a file may decompress to before the system is asked for room.
	alwaysFits = 16 << 20
	// parsingCopies is about how many times its size it takes to hold an image and parse it.
	parsingCopies = 4
)

// decompress returns exactly size bytes, which the container's entries may then claim.
func (c *container) decompress(method codec, compressed []byte, size uint64) ([]byte, error) {
	if size > maxDecompressed-c.decompressed {
		return nil, fmt.Errorf("a %s that decompresses to more than the limit of 1 GiB", c.kind)
	}
	if size > method.bestRatio*uint64(len(compressed)) {
		return nil, c.corrupt("%d compressed bytes cannot hold %d", len(compressed), size)
	}
	c.decompressed += size
	// The caller cannot tell this size from the input's, and Go ends the process when an allocation fails.
	if c.decompressed > alwaysFits && !hasRoom(parsingCopies*size) {
		return nil, fmt.Errorf("a %s that decompresses to %d bytes or more, which is too large for the memory "+
			"that the system allows this process: see ulimit -v and ulimit -d", c.kind, c.decompressed)
	}
	c.unclaimed += int(size) - len(compressed)
	out := make([]byte, size)
	n, err := method.decode(compressed, out)
	if err != nil {
		return nil, c.corrupt("cannot decompress it: %v", err)
	}
	if n != len(out) {
		return nil, c.corrupt("it decompresses to %d bytes instead of %d", n, size)
	}
	return out, nil
}

func decodeZstd(compressed, out []byte) (int, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
		zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(maxDecompressed))
	if err != nil {
		return 0, err
	}
	defer decoder.Close()
	decoded, err := decoder.DecodeAll(compressed, out[:0])
	copy(out, decoded) // the decoder may have moved to a buffer of its own
	return len(decoded), err
}

func decodeZlib(compressed, out []byte) (int, error) {
	r, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return 0, err
	}
	n, err := io.ReadFull(r, out)
	if err != nil {
		return n, err
	}
	// Reading on checks the stream's checksum.
	extra, err := io.CopyN(io.Discard, r, 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n + int(extra), err
}
