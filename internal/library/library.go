// Package library is all that package algo has beyond the public API: a place
// for its programs in each engine, and buffers that have only a length.
package library

import (
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
)

// Load returns what load made for key in the engine of dev, and calls it if that
// is nothing yet. The engine that load gets can only load programs. They last as
// long as dev's engine, and have no say in where its jobs are placed.
func Load[P any](dev devices.Device, key any, load func(*engine.Engine) (P, error)) (loaded P, err error) {
	d, err := device.Of(dev)
	if err != nil {
		return loaded, err
	}
	library := &d.Engine.Library
	if known, ok := library.Loaded.Load(key); ok {
		return known.(P), nil
	}
	loader, _ := library.Loader.(*engine.Engine)
	loaded, err = load(loader)
	if err != nil {
		return loaded, err
	}
	// Of two that were loaded at once, the collector closes the one that is not kept.
	kept, _ := library.Loaded.LoadOrStore(key, loaded)
	return kept.(P), nil
}

// Unallocated returns a buffer that has a length of n, and no memory.
// If no buffer can have that length, it also says why.
func Unallocated[T any](n int) (memory.Buffer[T], error) {
	size, err := pool.SizeOf[T](n)
	return memory.Buffer[T](pool.As[T](pool.Placeholder(size, err == nil))), err
}

// Impossible reports whether b is from an Unallocated that failed.
func Impossible[T any](b memory.Buffer[T]) bool { return pool.Typed[T](b).Ref().Impossible() }
