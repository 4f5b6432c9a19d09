package queue

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// Graph is a series of launches, copies and fills that is recorded once, and
// replayed with one call on any stream of its device. It keeps its buffers and
// programs usable, even if they are closed, until it is closed itself or is
// unreachable. It is safe for concurrent use.
type Graph struct{ inner *stream.Graph }

var errNoGraph = fmt.Errorf("%w: the graph is nil, or not one from NewGraph", devices.ErrBadArgument)

func (g *Graph) made() bool { return g != nil && g.inner != nil }

// NewGraph calls record, and returns the graph of the commands that it
// enqueues on s, a stream that runs nothing. It takes [Stream.Launch], [Copy]
// and [Fill], and is closed when record returns. An error from record is returned.
func NewGraph(dev devices.Device, record func(s *Stream) error) (*Graph, error) {
	d, err := device.Of(dev)
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, fmt.Errorf("%w: the function that records the graph is nil", devices.ErrBadArgument)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	inner, err := stream.Record(d, func(h *stream.Handle) error { return record((*Stream)(h)) })
	if err != nil {
		return nil, err
	}
	g := &Graph{inner}
	// Closing takes a lock, and cleanups must not hold one another up.
	runtime.AddCleanup(g, func(leaked *stream.Graph) { go leaked.Close() }, inner)
	return g, nil
}

// Update gives one of the graph's launches, counted from 0, another grid and
// other arguments. Replays that are already enqueued keep the old ones. If it
// fails, the graph is as it was.
func (g *Graph) Update(launch int, grid kernels.Grid, args ...any) error {
	if !g.made() {
		return errNoGraph
	}
	defer runtime.KeepAlive(g)
	return g.inner.Update(launch, (*program.Grid)(&grid), args)
}

// Replay enqueues g's commands. On a GPU it allocates nothing.
func (s *Stream) Replay(g *Graph) error {
	if !g.made() {
		return cmp.Or(s.handle().Err(), errNoGraph)
	}
	defer runtime.KeepAlive(g)
	return s.handle().Replay(g.inner)
}

// Close ends the graph. It does not wait: replays that are already enqueued
// still run. A second Close does nothing.
func (g *Graph) Close() error {
	if g.made() {
		g.inner.Close()
	}
	return nil
}
