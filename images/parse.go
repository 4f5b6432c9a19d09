package images

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/images/internal/ptx"
)

// ErrInvalid matches every error from [Parse].
var ErrInvalid = errors.New("invalid image")

// The limits that [Parse] states.
const (
	maxInputSize    = 1 << 30
	maxDecompressed = 1 << 30
	maxNesting      = 8
	maxImages       = 4096
	maxEntries      = 16384
	maxOptionsSize  = 16 << 10
)

// Parse checks data and describes the device code in it. The result has at
// least one image, and may share memory with data.
//
// An input that is truncated, corrupt or of the wrong kind gives an error
// that says what it is. Within a container, code that Hoist cannot load goes
// to [File.Skipped], but corrupt code of a kind that it can load is an error.
//
// Time and memory grow in step with the input. Parse refuses more than 1 GiB
// of input, 1 GiB of decompressed data, 8 levels of containers, 16,384 entries
// in them, 4,096 images, or 16 KiB in one string of options. On Linux it also
// refuses to decompress what would not fit under ulimit -v or ulimit -d.
func Parse(data []byte) (*File, error) {
	var w walker
	err := w.visitTop(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return &w.file, nil
}

// A walker unwraps containers, and counts what they cost against the limits.
type walker struct {
	file         File
	entries      int
	decompressed uint64
}

// An origin is what the containers around some bytes say about them.
type origin struct {
	containers                  []string
	arch                        string
	compileOptions, linkOptions string
}

func (w *walker) visitTop(data []byte) error {
	if len(data) > maxInputSize {
		return fmt.Errorf("%d bytes are more than the limit of 1 GiB", len(data))
	}
	if err := w.visit(data, origin{}); err != nil || len(w.file.Images) > 0 {
		return err
	}
	const shown = 4
	held := strings.Join(w.file.Skipped[:min(len(w.file.Skipped), shown)], "\n\t")
	if more := len(w.file.Skipped) - shown; more > 0 {
		held += fmt.Sprintf("\n\tand %d more", more)
	}
	if held != "" {
		held = ". It holds:\n\t" + held
	}
	return errors.New("a container with no SPIR-V, zebin, PTX or cubin code; compile for spirv64 or nvptx64" + held)
}

func (w *walker) visit(data []byte, from origin) error {
	switch has := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }; {
	case isSPIRV(data):
		image, err := parseSPIRV(data)
		return w.add(image, from, err)
	case has(elfMagic):
		return w.visitELF(data, from)
	case has(offloadMagic):
		return w.open("offload binary", data, from).concatenated(data, offloadMagic, readOffloadBinary)
	case has(fatbinMagic):
		return w.open("fatbin", data, from).concatenated(data, fatbinMagic, readFatbin)
	case has(bundleMagic):
		return w.open("bundle", data, from).concatenated(data, bundleMagic, readBundle)
	case has(compressedBundleMagic):
		return w.open("compressed bundle", data, from).concatenated(data, compressedBundleMagic, readCompressedBundle)
	case has(archiveMagic):
		return readArchive(w.open("archive", data, from), data)
	case isCOFF(data):
		return readCOFF(w.open("host file", data, from), data)
	}
	text := ptx.Normalize(data)
	if !ptx.Sniff(text) {
		return identify(data, text)
	}
	image, err := parsePTX(text)
	return w.add(image, from, err)
}

// add records the outcome of parsing an image.
func (w *walker) add(image *Image, from origin, err error) error {
	switch {
	case err != nil:
		return asWrongKind(err)
	case len(image.Kernels)+len(image.Globals)+len(image.Exports) == 0:
		return wrongKind(fmt.Sprintf("a %s module that defines no kernel, function or variable; "+
			"check that the file is whole, and that the source has a kernel", image.Format))
	case len(w.file.Images) == maxImages:
		return fmt.Errorf("more than the limit of %d images", maxImages)
	}
	image.Containers = slices.Clone(from.containers)
	image.CompileOptions, image.LinkOptions = from.compileOptions, from.linkOptions
	if image.Format == Zebin {
		image.Arch = cmp.Or(image.Arch, from.arch)
	}
	w.file.Images = append(w.file.Images, image)
	return nil
}
