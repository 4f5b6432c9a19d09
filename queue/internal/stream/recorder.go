package stream

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// recorder takes the commands of a Handle in place of a stream, and adds them to a graph.
type recorder struct {
	mu    sync.Mutex // guards what follows, and the graph until recording ends
	draft draft
	graph *Graph
}

var (
	lastGraph    atomic.Uint64
	errRecording = fmt.Errorf("%w: a graph takes only launches, and fills and copies that the device makes: "+
		"to move data, Copy between a pinned buffer and one that is not", devices.ErrBadArgument)
)

// Record returns the graph of the commands that record enqueues on its handle.
func Record(d *device.Device, record func(*Handle) error) (*Graph, error) {
	g := &Graph{dev: d}
	g.series = series{owner: g, key: lastGraph.Add(1)<<32 | 1, plain: !d.Traits.Graphs.Native}
	r := &recorder{graph: g, draft: draft{access: pool.Access{Device: d, Holds: true}}}
	h := &Handle{recorder: r, scope: &scope{dev: d}}
	recorded := false
	defer func() {
		r.mu.Lock()
		h.scope.closed.Store(true)
		r.draft = draft{}
		r.mu.Unlock()
		if !recorded {
			g.Close()
		}
	}()
	if err := record(h); err != nil {
		return nil, err
	}
	recorded = true
	return g, nil
}

// beginRecording is begin for a handle that has no stream.
func (h *Handle) beginRecording() (*draft, error) {
	if h == nil || h.recorder == nil {
		return nil, h.Err()
	}
	r := h.recorder
	r.mu.Lock()
	if err := h.Err(); err != nil {
		r.mu.Unlock()
		return nil, err
	}
	return &r.draft, nil
}

// end records c, unless it was refused with err, and undoes beginRecording.
func (r *recorder) end(c *command, err error) error {
	defer r.mu.Unlock()
	buffers := r.draft.access.Held
	r.draft.access.Held = nil
	if err == nil {
		err = r.add(c, buffers)
	}
	if err != nil {
		dropAll(buffers)
	}
	return err
}

func (r *recorder) add(c *command, buffers []pool.Ref) error {
	// A launch over an empty grid is recorded too, since an update may give it work.
	isLaunch := c.kernel != nil
	if !isLaunch && c.op != opCopy && c.op != opFill {
		return errRecording
	}
	if isLaunch {
		if err := c.kernel.Hold(); err != nil {
			return err
		}
	}
	g := r.graph
	i := len(g.series.steps)
	g.series.steps = append(g.series.steps, driver.Step{Dst: c.dst, Src: c.src, N: c.n, Pattern: slices.Clone(c.pattern)})
	g.holds = append(g.holds, stepHolds{kernel: c.kernel, buffers: buffers})
	g.blocks.Add(buffers)
	if isLaunch {
		g.series.setLaunch(i, c.launch)
		g.launches = append(g.launches, i)
		if c.kernel.OfLibrary() && g.turns == nil {
			g.turns = new(turns)
		}
	}
	return nil
}
