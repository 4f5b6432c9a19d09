package program

import (
	"encoding/binary"
	"math/bits"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/fusing"
)

// Fused is a kernel's fused entry on one device. One launch of it runs many
// launches of the kernel, in no order. Each is a row of a table, as package fusing
// describes. It is immutable, and its methods take only launches of its own kernel.
type Fused struct {
	// What each row reads comes first.
	rowSize int
	// ownBytes is the size of a launch's arguments up to the lengths of its slices, with those.
	ownBytes int
	// lower is set if maxItems or maxLocal is less than that of the plain entry.
	lower bool
	// locals has the offset in a launch's arguments of the size of each LocalSlice.
	locals []int
	// written has an answer for each of a launch's spans.
	written []bool

	native             driver.Kernel
	passed             []int
	maxItems, maxLocal int
	maxGroups          [3]int
}

// CanFuse reports whether the kernel has a fused entry for its device.
func (b *Bound) CanFuse() bool { return b.fusion != nil }

// Fused returns the kernel's fused entry, or nil until that is built, which the
// first call starts. It never blocks. The entry can be launched for as long as a
// command that was accepted before the program closed is unfinished. A Hold does not keep it.
func (b *Bound) Fused() *Fused {
	if b.fusion == nil {
		return nil
	}
	f := b.fusion.ready.Load()
	if f == nil {
		b.startFusedBuild()
	}
	return f
}

// Takes reports whether l can be a row.
func (f *Fused) Takes(l *driver.Launch) bool {
	return !l.Cooperative && (!f.lower || f.withinLimits(l))
}

func (f *Fused) withinLimits(l *driver.Launch) bool {
	local := 0
	for _, at := range f.locals {
		local += roundUp(int(binary.LittleEndian.Uint64(l.Args[at:])), driver.LocalAlign)
	}
	return local <= f.maxLocal && int(l.Size[0]*l.Size[1]*l.Size[2]) <= f.maxItems
}

// Alike reports whether a and b, which f takes, can be rows of one launch.
func (f *Fused) Alike(a, b *driver.Launch) bool {
	for _, at := range f.locals {
		if binary.LittleEndian.Uint64(a.Args[at:]) != binary.LittleEndian.Uint64(b.Args[at:]) {
			return false
		}
	}
	return a.Size == b.Size
}

// Writes reports whether the kernel may write to that one of a launch's Spans, or use it atomically.
func (f *Fused) Writes(span int) bool { return f.written[span] }

// RowSize returns the size of a row, which is a multiple of 16.
func (f *Fused) RowSize() int { return f.rowSize }

// PutRow writes l to the start of row. If l is Checked, it has been told where to report.
func (f *Fused) PutRow(row []byte, l *driver.Launch) {
	row = row[:f.rowSize]
	counts := (*[fusing.ArgsAt]byte)(row)
	binary.LittleEndian.PutUint32(counts[0:], l.Groups[0])
	binary.LittleEndian.PutUint32(counts[4:], l.Groups[1])
	binary.LittleEndian.PutUint32(counts[8:], l.Groups[2])
	args := row[fusing.ArgsAt:]
	copy(args, l.Args[:f.ownBytes])
	if l.Checked {
		record := binary.LittleEndian.Uint64(l.Args[len(l.Args)-fusing.Word:])
		binary.LittleEndian.PutUint64(args[f.ownBytes:], record)
	}
}

// rowShift returns the bits of a group's third ID that tell apart so many groups of a row.
func rowShift(most uint32) int { return bits.Len32(most - 1) }

// Fits reports whether the device can launch so many rows, of which none has more than most groups along any axis.
func (f *Fused) Fits(rows int, most [3]uint32) bool {
	return int(most[0]) <= f.maxGroups[0] && int(most[1]) <= f.maxGroups[1] && rows <= f.maxGroups[2]>>rowShift(most[2])
}

// Describe makes out the launch of a table's rows, which fit and are all alike to
// first. It has the Seq and the Faults of first, and the table as its only span.
// The table is device memory, at a multiple of 16, that nothing changes during the launch.
func (f *Fused) Describe(out, first *driver.Launch, table driver.Ptr, rows int, most [3]uint32) {
	shift := rowShift(most[2])
	args := binary.LittleEndian.AppendUint64(out.Args[:0], uint64(table.Addr))
	args = binary.LittleEndian.AppendUint64(args, uint64(shift))
	for _, at := range f.locals {
		args = append(args, first.Args[at:][:fusing.Word]...)
	}
	for _, size := range f.passed {
		args = binary.LittleEndian.AppendUint64(args, uint64(size))
	}
	*out = driver.Launch{
		Kernel: f.native,
		Groups: [3]uint32{most[0], most[1], uint32(rows) << shift},
		Size:   first.Size,
		Args:   args,
		Spans:  append(out.Spans[:0], driver.Span{Ptr: table, Size: rows * f.rowSize}),
		Seq:    first.Seq,
		Faults: first.Faults,
	}
}
