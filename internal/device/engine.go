package device

import (
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/timeline"
)

// Engine is the state that the devices of one engine share. Its address tells
// which engine a device belongs to.
type Engine struct {
	Config Config
	// Devices counts the engine's devices.
	Devices int
	// Timeline is nil unless one is written. Device i is its process i+1.
	Timeline *timeline.Writer
	Users    Users
	Checks   Checks
	Limits   Limits
	Library  Library
}

// Library is what package library keeps for an engine.
type Library struct {
	// Loader is an *engine.Engine that loads Hoist's own programs.
	Loader any
	// Loaded has the programs, by the keys that their users chose.
	Loaded sync.Map
}

// Limits bound the grids that Hoist chooses. The user may change them at any time.
type Limits struct {
	// Threads and Teams are zero if there is no limit.
	Threads, Teams atomic.Int64
	// Changes is increased after either has changed.
	Changes atomic.Uint32
}
