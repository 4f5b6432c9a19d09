// Package driver is the contract between Hoist and its back ends.
//
// A back end translates calls and does nothing else. The layers above it check
// arguments, pool memory and events, stage Go memory, and keep every object
// open until the last command that uses it has finished. They close children
// before parents. Errors match the kinds in package devices.
package driver

import (
	"log/slog"
	"time"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
)

// Config is what an engine tells a back end, which reads no environment.
type Config struct {
	// Trace logs each driver call. It is nil when tracing is off.
	Trace *slog.Logger
	// CopyEngineMin is the size from which a copy goes to a copy engine.
	// Negative means never.
	CopyEngineMin int
	// SharedMigration lets a driver move shared memory even though that is unsafe for Go.
	SharedMigration bool
}

// Opener lists a back end's devices, each followed by its sub-devices, or says
// why there are none. A device costs nothing until it is used.
type Opener func(Config) ([]Device, error)

// Backends holds each back end under its name. It is written by init functions alone.
var Backends = map[string]Opener{}

// Device is one device of one engine. Its methods are called concurrently.
type Device interface {
	Info() devices.Info
	Traits() Traits
	// Rank says how well img suits the device, higher being better, or why
	// the device cannot run it.
	Rank(img *images.Image) (int, error)
	Build(b *Build) (Module, error)
	Alloc(kind MemoryKind, size int) (Ptr, error)
	Free(kind MemoryKind, p Ptr, size int) error
	NewStream(o StreamOptions) (Stream, error)
	NewEvent(timed bool) (Event, error)
	Close() error
}

// Traits are the differences between back ends that the layers above act on.
type Traits struct {
	// MaxFill is the longest pattern that Stream.Fill takes.
	MaxFill int
	// GoMemory reports that the device is this process: all its memory has a
	// Host pointer, and Stream.Copy takes Go memory.
	GoMemory bool
	// SharedIsPinned reports that the driver takes shared memory for pinned, and
	// so would block the caller to copy between it and other host memory.
	SharedIsPinned bool
	// AtomicsFault reports the kinds of memory in which a kernel's atomic ends the process.
	AtomicsFault [MemoryKinds]bool
	// Notifies reports that streams call Observer.Progress, and need no polling.
	Notifies bool
	// FreeStalls reports that freeing memory or a module waits for every
	// running kernel, and holds up other threads' calls meanwhile.
	FreeStalls bool
	// Queues is how many hardware queues the device's busy streams share, or
	// zero if there is no such limit. While all are taken, one more stream waits
	// behind another's commands, whatever its priority.
	Queues int
	Graphs GraphSupport
	// NoFusing reports that the device must see each launch of a kernel by itself.
	NoFusing bool
	// GroupItems is the size of work-group to choose, other things being equal.
	GroupItems int
	// EUs counts execution units, and ThreadsPerEU their hardware threads.
	EUs, ThreadsPerEU int
}

// MemoryReporter is a Device that knows how much of its memory is free.
type MemoryReporter interface {
	FreeMemory() (int64, error)
}

// Peer is a Device whose streams may copy from and to other devices' memory.
type Peer interface {
	CanReach(other Device) bool
}

// MemoryWatcher is a Device that follows what each buffer's commands do to its memory.
type MemoryWatcher interface {
	// Renew says that the first size bytes of an allocation have a new user, to
	// whom their contents are unspecified. No unfinished command uses the allocation.
	Renew(p Ptr, size int)
}

// Interrupter is a Device that can stop kernels which do not end by themselves.
// Each launch that it stops has a fault.
type Interrupter interface {
	// Closing says that the engine has begun to close, and waits for the device's work.
	Closing()
	// Interrupt stops the kernels that are running, and all later ones.
	Interrupt()
}

// MemoryKind says where memory is, and who can reach it.
type MemoryKind int

// The kinds of memory.
const (
	DeviceMemory MemoryKind = iota
	PinnedMemory
	SharedMemory
	MemoryKinds // their number
)

func (k MemoryKind) String() string { return [...]string{"device", "pinned", "shared"}[k] }

// Ptr is a place in memory.
type Ptr struct {
	// Addr is the address that commands use.
	Addr uintptr
	// Host is the same place for this process, or nil if it cannot reach it.
	Host unsafe.Pointer
}

// GoPtr returns the place of b, which is not empty, for a device with GoMemory.
func GoPtr(b []byte) Ptr {
	p := unsafe.Pointer(&b[0])
	return Ptr{Addr: uintptr(p), Host: p}
}

// Add returns the place n bytes on, which must lie inside the same allocation.
func (p Ptr) Add(n int) Ptr {
	p.Addr += uintptr(n)
	if p.Host != nil {
		p.Host = unsafe.Add(p.Host, n)
	}
	return p
}

// Bytes returns the n bytes at p.Host. The caller keeps the allocation open.
func (p Ptr) Bytes(n int) []byte { return unsafe.Slice((*byte)(p.Host), n) }

// Event marks a place in a stream. It is used by one goroutine at a time,
// except that any number of streams may wait for it.
type Event interface {
	// Done reports, without blocking, whether the stream has passed it.
	Done() (bool, error)
	// Time returns when that was, on the device's clock. It is called once,
	// soon after, and only for a timed event.
	Time() (time.Duration, error)
	// Reset readies a passed event, which no stream waits for, for reuse.
	Reset() error
	Close() error
}
