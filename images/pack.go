package images

import (
	"errors"
	"fmt"
	"strings"
)

var packedTargets = map[Format]struct {
	kind   uint16
	triple string
}{
	SPIRV: {offloadSPIRV, "spirv64-intel"},
	Zebin: {offloadObject, "spirv64-intel"},
	PTX:   {offloadPTX, "nvptx64-nvidia-cuda"},
	Cubin: {offloadCubin, "nvptx64-nvidia-cuda"},
}

// Pack writes images as one file, from which [Parse] reads them back in
// order with their options. The file is a run of LLVM offload binaries of
// version 1, so LLVM's tools can unpack it. Equal images give equal bytes.
func Pack(images ...*Image) ([]byte, error) {
	if len(images) == 0 {
		return nil, errors.New("no images to pack")
	}
	var packed []byte
	for i, image := range images {
		if err := checkPackable(image); err != nil {
			return nil, fmt.Errorf("cannot pack image %d: %w", i, err)
		}
		packed = appendOffloadBinary(packed, image)
	}
	if len(images) > maxImages || len(packed) > maxInputSize {
		return nil, fmt.Errorf("cannot pack %d images of %d bytes: the limits are %d and 1 GiB", len(images), len(packed), maxImages)
	}
	return packed, nil
}

// checkPackable keeps a file that could not be loaded from being written.
func checkPackable(image *Image) error {
	if image == nil {
		return errors.New("it is nil")
	}
	for _, value := range []string{image.Arch, image.CompileOptions, image.LinkOptions} {
		if len(value) > maxOptionsSize {
			return errOptionsSize
		}
		if strings.Contains(value, "\x00") {
			return errors.New("its architecture or options hold a NUL byte")
		}
	}
	file, err := Parse(image.Data)
	if err != nil {
		return err
	}
	if found := file.Images[0]; found.Format != image.Format || len(found.Containers) > 0 {
		return fmt.Errorf("its data is not a bare module of format %q", image.Format)
	}
	return nil
}

func appendOffloadBinary(out []byte, image *Image) []byte {
	const (
		version     = 1
		offloadKind = 0 // for no particular language
		tableAt     = offloadHeaderSize + offloadEntrySize
	)
	target := packedTargets[image.Format]
	var texts []string // keys and values in turn
	for _, pair := range [][2]string{
		{keyTriple, target.triple}, {keyArch, image.Arch}, {keyCompileOptions, image.CompileOptions}, {keyLinkOptions, image.LinkOptions},
	} {
		if pair[1] != "" {
			texts = append(texts, pair[:]...)
		}
	}
	var offsets, pool []byte
	poolAt := tableAt + 8*len(texts)
	for _, text := range texts {
		offsets = le.AppendUint64(offsets, uint64(poolAt+len(pool)))
		pool = append(append(pool, text...), 0)
	}
	imageAt := alignUp(poolAt+len(pool), 8)
	// LLVM hands PTX to the driver in place, so a NUL must follow it.
	size := alignUp(imageAt+len(image.Data)+1, 8)

	start := len(out)
	numbers := func(values ...int) {
		for _, v := range values {
			out = le.AppendUint64(out, uint64(v))
		}
	}
	padTo := func(offset int) { out = append(out, make([]byte, start+offset-len(out))...) }

	out = le.AppendUint32(append(out, offloadMagic...), version)
	numbers(size, offloadHeaderSize, offloadEntrySize)
	out = le.AppendUint32(le.AppendUint16(le.AppendUint16(out, target.kind), offloadKind), 0)
	numbers(tableAt, len(texts)/2, imageAt, len(image.Data))
	out = append(append(out, offsets...), pool...)
	padTo(imageAt)
	out = append(out, image.Data...)
	padTo(size)
	return out
}
