package driver

import "encoding/binary"

// Stream runs commands in order. No method but Close waits for the device.
// Idle and Counter.Reached are called by one goroutine at a time, and so are
// the other methods, but the two sets run concurrently. Arguments are read
// before a method returns, and memory when the command runs.
type Stream interface {
	Launch(l *Launch) error
	// Copy moves n bytes. The ranges do not overlap, and are not both pinned.
	Copy(dst, src Ptr, n int) error
	// Fill repeats pattern over n bytes. The pattern's length is a power of
	// two, at most Traits.MaxFill, and divides both n and dst.Addr.
	Fill(dst Ptr, pattern []byte, n int) error
	// Prefetch hints that the device will use n bytes of shared memory.
	Prefetch(p Ptr, n int) error
	Record(e Event) error
	// Wait holds later commands until e, recorded on this device, is passed.
	Wait(e Event) error
	// Idle reports whether all commands have finished, with their results
	// visible to the host.
	Idle() (bool, error)
	// Close waits until the stream is idle or its device lost, and frees it.
	Close() error
}

// StreamOptions say what kind of stream to make.
type StreamOptions struct {
	Observer Observer
	// HighPriority asks that the device take this stream's commands before those
	// of other streams. A device that has no priorities ignores it.
	HighPriority bool
	// SameQueueAs, if set, is an open stream of the same priority, whose hardware
	// queue the new one is to use, so that it takes none of Traits.Queues. Either
	// stream's commands may then wait for the other's, and either may be closed
	// first. A device with no limit on its queues ignores it.
	SameQueueAs Stream
}

// Counter is a Stream with a cheaper sign of progress than events.
type Counter interface {
	// Signal makes Reached return n once the commands so far have finished.
	Signal(n uint64) error
	// Reached does not ask the driver, so it does not notice a lost device.
	Reached() uint64
}

// Observer hears from a stream that runs in this process.
type Observer interface {
	// Progress says that a Signal was reached, or the stream became idle.
	Progress()
}

// Faults hears of launches that fail without losing the device.
type Faults interface {
	// Fault says that the launch numbered seq failed, and the stream goes on.
	// It is called before that launch counts as finished.
	Fault(seq uint64, err error)
}

// Launch is one checked run of a kernel.
type Launch struct {
	Kernel Kernel
	// Groups counts work-groups, and Size the items of each. None is zero.
	Groups, Size [3]uint32
	// Args holds each argument where its Slot says: a value as it is, a
	// pointer as its address, local memory as a uint64 count of bytes.
	Args []byte
	// Spans holds the memory of each PointerSlot, in order.
	Spans []Span
	// Cooperative asks that all groups run at the same time.
	Cooperative bool
	// Checked reports that the last argument is for ReportTo. It has no Span.
	Checked bool
	// Prints reports that the two before it are for PrintTo, and have none either.
	Prints bool
	// Seq numbers the command in its stream.
	Seq    uint64
	Faults Faults
}

// ReportTo tells a checked kernel where its failure record is.
func (l *Launch) ReportTo(p Ptr) {
	binary.LittleEndian.PutUint64(l.Args[len(l.Args)-8:], uint64(p.Addr))
}

// PrintTo tells a kernel that prints where its log and the log's cursor are.
func (l *Launch) PrintTo(log, cursor Ptr) {
	binary.LittleEndian.PutUint64(l.Args[len(l.Args)-24:], uint64(log.Addr))
	binary.LittleEndian.PutUint64(l.Args[len(l.Args)-16:], uint64(cursor.Addr))
}

// CopyFrom makes l a copy of src that shares no memory with it.
func (l *Launch) CopyFrom(src *Launch) {
	args, spans := append(l.Args[:0], src.Args...), append(l.Spans[:0], src.Spans...)
	*l = *src
	l.Args, l.Spans = args, spans
}

// Span is a range of memory. That of a null pointer is zero.
type Span struct {
	Ptr
	Size int
}

// Overlaps reports whether two spans of one device share a byte. It compares
// addresses, since programs that share a global have a block each for it.
func (s Span) Overlaps(other Span) bool {
	return max(s.Addr, other.Addr) < min(s.Addr+uintptr(s.Size), other.Addr+uintptr(other.Size))
}

// GoSpan returns the memory of b as the host sees it. That of an empty slice is zero.
func GoSpan(b []byte) Span {
	if len(b) == 0 {
		return Span{}
	}
	return Span{GoPtr(b), len(b)}
}

// OnHost returns s at the host's address for it, or the zero Span if the host cannot reach it.
func (s Span) OnHost() Span {
	if s.Host == nil {
		return Span{}
	}
	s.Addr = uintptr(s.Host)
	return s
}

// Slot is the place of one argument in Launch.Args.
type Slot struct {
	Kind SlotKind
	// Offset is a multiple of 8.
	Offset, Size int
}

// SlotKind says how a Slot's bytes are passed.
type SlotKind uint8

// The kinds of slot.
const (
	ValueSlot SlotKind = iota
	PointerSlot
	LocalSlot
	// ExternSlot sizes local memory that has no parameter. It comes last.
	ExternSlot
)
