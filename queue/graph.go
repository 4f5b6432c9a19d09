package queue

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/kernels"
)

// Graph is a series of launches, copies and fills that is recorded once, and
// replayed with one call on any stream of its device. It keeps its buffers and
// programs usable, even if they are closed, until it is closed itself or is
// unreachable. It is safe for concurrent use.
type Graph struct{ core *graph }

type graph struct {
	dev    *device.Device
	closed atomic.Bool

	mu sync.RWMutex // guards what follows, and comes before a stream's locks
	series
	// plain reports that no driver's graph can hold the steps.
	plain bool
	// uses has an entry for each step, and launches the index of each launch.
	uses     []stepUses
	launches []int
	// blocks counts the uses of each allocation, so that a replay reserves it once.
	blocks pool.Set
	packer program.Packer
	spare  []pool.Ref
}

// stepUses is what a step holds.
type stepUses struct {
	kernel  *program.Bound
	buffers []pool.Ref
}

var (
	lastGraph      atomic.Uint64
	errNoGraph     = fmt.Errorf("%w: the graph is nil, or not one from NewGraph", devices.ErrBadArgument)
	errGraphClosed = fmt.Errorf("the graph is %w", devices.ErrClosed)
	errRecording   = fmt.Errorf("%w: a graph takes only launches, and fills and copies that the device makes: "+
		"to move data, Copy between a pinned buffer and one that is not", devices.ErrBadArgument)
)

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
	g := &graph{dev: d}
	g.owner, g.key, g.plain = g, lastGraph.Add(1)<<32|1, !d.Traits.Graphs.Native
	core := &stream{dev: d, recording: g}
	core.Stream, core.access = core, pool.Access{Device: d, Holds: true}
	s := &Stream{core: core, scope: &scope{dev: d, lent: true}}
	recorded := false
	defer func() {
		core.mu.Lock()
		defer core.mu.Unlock()
		if s.scope.closed.Store(true); !recorded {
			g.close()
		}
	}()
	if err := record(s); err != nil {
		return nil, err
	}
	recorded = true
	handle := &Graph{g}
	runtime.AddCleanup(handle, func(g *graph) { go g.close() }, g)
	return handle, nil
}

// add records c, or else drops what a held for it.
func (g *graph) add(c *command, a *pool.Access, err error) error {
	uses := stepUses{buffers: a.Held}
	a.Held = nil
	step := driver.Step{Dst: c.dst, Src: c.src, N: c.n, Pattern: slices.Clone(c.pattern)}
	switch {
	case err != nil || c.op == opNothing && c.kernel == nil:
		dropAll(uses.buffers)
		return err
	case c.kernel != nil:
		if err := c.kernel.Hold(); err != nil {
			dropAll(uses.buffers)
			return err
		}
		step.Launch.CopyFrom(c.launch)
		uses.kernel, g.launches = c.kernel, append(g.launches, len(g.steps))
		g.notePlain(c.launch)
		g.checked = g.checked || c.launch.Checked
	case c.op != opCopy && c.op != opFill:
		dropAll(uses.buffers)
		return errRecording
	}
	g.steps, g.uses = append(g.steps, step), append(g.uses, uses)
	g.blocks.Add(uses.buffers)
	return nil
}

// notePlain gives up on native graphs for a launch that they cannot express.
func (g *graph) notePlain(l *driver.Launch) {
	g.plain = g.plain || l.Cooperative || l.Groups[0] == 0
}

func dropAll(held []pool.Ref) {
	for _, r := range held {
		r.Drop()
	}
}

// Update gives one of the graph's launches, counted from 0, another grid and
// other arguments. Replays that are already enqueued keep the old ones. If it
// fails, the graph is as it was.
func (g *Graph) Update(launch int, grid kernels.Grid, args ...any) error {
	if g == nil || g.core == nil {
		return errNoGraph
	}
	defer runtime.KeepAlive(g)
	core := g.core
	core.mu.Lock()
	defer core.mu.Unlock()
	if core.closed.Load() {
		return errGraphClosed
	}
	if launch < 0 || launch >= len(core.launches) {
		return fmt.Errorf("%w: the graph has %d launches, and none numbered %d", devices.ErrBadArgument, len(core.launches), launch)
	}
	if err := core.dev.Enter(); err != nil {
		return err
	}
	defer core.dev.Leave()
	i := core.launches[launch]
	uses := &core.uses[i]
	a := pool.Access{Device: core.dev, Holds: true, Held: core.spare[:0]}
	err := core.packer.Pack(uses.kernel, (*program.Grid)(&grid), args, &a)
	if core.spare = a.Held; err == nil {
		core.steps[i].Launch.CopyFrom(&core.packer.Launch)
		core.notePlain(&core.packer.Launch)
		core.blocks.Add(a.Held)
		core.blocks.Remove(uses.buffers)
		uses.buffers, core.spare = a.Held, uses.buffers
		core.version++
	}
	dropAll(core.spare)
	clear(core.spare)
	return err
}

// Replay enqueues g's commands. On a GPU it allocates nothing.
func (s *Stream) Replay(g *Graph) error {
	if err := s.err(); err != nil {
		return err
	}
	if g == nil || g.core == nil {
		return errNoGraph
	}
	defer runtime.KeepAlive(g)
	if s.core.recording != nil {
		return errRecording
	}
	if g.core.dev != s.core.dev {
		return fmt.Errorf("%w: the graph was recorded for another device than the stream's %s", devices.ErrBadArgument, s.core.dev.Props.ID)
	}
	g.core.mu.RLock()
	defer g.core.mu.RUnlock()
	if g.core.closed.Load() {
		return errGraphClosed
	}
	if len(g.core.steps) == 0 {
		return nil
	}
	if err := s.begin(); err != nil {
		return err
	}
	return s.end(&command{op: opReplay, series: &g.core.series, plain: g.core.plain}, g.core.blocks.Use(&s.core.access))
}

func (s *stream) replayLocked(c *command) error {
	if !c.plain && c.series.checked {
		if sent, err := s.replayCheckedLocked(c); sent || err != nil {
			return err
		}
	} else if !c.plain && s.launchGraphLocked(c.series, c.seq) {
		return nil
	}
	step := &s.step
	for i := range c.series.steps {
		step.CopyFrom(&c.series.steps[i])
		if step.Launch.Seq, step.Launch.Faults = c.seq, c.scope; step.Launch.Kernel != nil && step.Launch.Groups[0] == 0 {
			continue
		}
		if err := s.armLocked(&step.Launch); err != nil {
			return err
		}
		if err := step.Send(s.native); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the graph. It does not wait: replays that are already enqueued
// still run. A second Close does nothing.
func (g *Graph) Close() error {
	if g != nil && g.core != nil {
		g.core.close()
	}
	return nil
}

func (g *graph) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed.Swap(true) {
		return
	}
	uses := g.uses
	g.steps, g.uses, g.blocks = nil, nil, pool.Set{}
	for _, u := range uses {
		dropAll(u.buffers)
	}
	g.dev.AfterAll(func() {
		for _, u := range uses {
			if u.kernel != nil {
				u.kernel.Drop()
			}
		}
	})
}
