package images

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var le = binary.LittleEndian

// A container hands the entries of one file to the walker.
type container struct {
	*walker
	kind   string
	inside origin
	// unclaimed counts the bytes that no entry has taken. Entries that shared
	// bytes could make the work quadratic.
	unclaimed int
}

// An entry is some bytes in a container, and what it says about them.
type entry struct {
	label                       string
	data                        []byte
	arch                        string
	compileOptions, linkOptions string
	// loadable is the container's word that this is code for Hoist, so
	// bytes of no known format are damage.
	loadable bool
}

func (w *walker) open(kind string, data []byte, from origin) *container {
	from.containers = append(slices.Clip(from.containers), kind)
	return &container{walker: w, kind: kind, inside: from, unclaimed: len(data)}
}

func (c *container) corrupt(format string, args ...any) error {
	return fmt.Errorf("truncated or corrupt %s: %s", c.kind, fmt.Sprintf(format, args...))
}

// claim accounts for size bytes of the container.
func (c *container) claim(size int) error {
	if c.unclaimed -= size; c.unclaimed < 0 {
		return c.corrupt("its entries overlap")
	}
	return nil
}

func (c *container) count() error {
	if c.entries++; c.entries > maxEntries {
		return fmt.Errorf("more than the limit of %d entries in containers", maxEntries)
	}
	return nil
}

func (c *container) place(label string) string {
	return fmt.Sprintf("%s entry %.100q", c.kind, label)
}

// skip notes an entry that is not for Hoist.
func (c *container) skip(label, reason string) error {
	c.file.Skipped = append(c.file.Skipped, c.place(label)+": "+reason)
	return c.count()
}

func (c *container) visitEntry(e entry) error {
	if len(c.inside.containers) > maxNesting {
		return fmt.Errorf("containers nested deeper than the limit of %d", maxNesting)
	}
	if max(len(e.compileOptions), len(e.linkOptions)) > maxOptionsSize {
		return errOptionsSize
	}
	if err := cmp.Or(c.claim(len(e.data)), c.count()); err != nil {
		return err
	}
	from := c.inside
	from.arch = cmp.Or(e.arch, from.arch)
	from.compileOptions = cmp.Or(e.compileOptions, from.compileOptions)
	from.linkOptions = cmp.Or(e.linkOptions, from.linkOptions)

	err := c.visit(e.data, from)
	// Only this entry's own kind excuses it, so the test does not unwrap.
	if reason, ok := err.(wrongKind); ok && (!e.loadable || !reason.unrecognized()) { //nolint:errorlint
		c.file.Skipped = append(c.file.Skipped, c.place(e.label)+": "+string(reason))
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.place(e.label), err)
	}
	return nil
}

var errOptionsSize = errors.New("options longer than the limit of 16 KiB")

// concatenated reads files that a linker or cat has joined, with any zero
// padding between them. The read function returns the length of one.
func (c *container) concatenated(data []byte, magic string, read func(*container, []byte) (uint64, error)) error {
	for rest := data; len(rest) > 0; {
		if !bytes.HasPrefix(rest, []byte(magic)) {
			return c.corrupt("junk follows at byte %d", len(data)-len(rest))
		}
		size, err := read(c, rest)
		if err != nil {
			return err
		}
		rest = bytes.TrimLeft(rest[size:], "\x00")
	}
	return nil
}

// slice returns size bytes of data from offset on, if they are there.
func slice(data []byte, offset, size uint64) ([]byte, bool) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, false
	}
	return data[offset : offset+size : offset+size], true
}

// table returns count records of the given size, if they are there.
func table(data []byte, offset, count, size uint64) ([]byte, bool) {
	if count > uint64(len(data))/size {
		return nil, false
	}
	return slice(data, offset, count*size)
}

func isLoadableTriple(triple string) bool {
	return strings.HasPrefix(triple, "spirv64") || strings.HasPrefix(triple, "spir64") || strings.HasPrefix(triple, "nvptx64")
}
