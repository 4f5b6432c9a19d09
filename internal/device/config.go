package device

import (
	"log/slog"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// Config is an engine's settings, with every default filled in. It never
// changes once the engine is open.
type Config struct {
	Logger *slog.Logger
	// WaitEach makes every call that enqueues a command wait for it.
	WaitEach bool
	Pools    [driver.MemoryKinds]PoolConfig
	// StagingChunk is the size of the pieces in which a Go slice travels, and
	// StagingLimit bounds those that one stream has under way in each direction.
	StagingChunk, StagingLimit int
	// BuildOptions come before those of every program.
	BuildOptions string
	// CacheDir holds up to CacheLimit bytes of native binaries. Empty means no cache.
	CacheDir   string
	CacheLimit int64
	// HeapSize is that of each OpenMP module's dynamic heap.
	HeapSize int
}

// PoolConfig bounds the idle memory of one kind that a device keeps. Zero is
// the default, and a negative number is none.
type PoolConfig struct{ Limit, MaxBlock int64 }
