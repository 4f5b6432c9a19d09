package stream

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
)

// Graph is a recorded series of launches, copies and fills. It holds their
// buffers and kernels until it is closed.
type Graph struct {
	dev    *device.Device
	closed atomic.Bool
	// turns is set, while the graph is recorded, if its replays must not overlap.
	turns *turns

	mu     sync.RWMutex // guards what follows
	series series
	// holds has an entry for each step, and launches has the index of each step that is a launch.
	holds    []stepHolds
	launches []int
	// blocks counts the uses of each allocation, so that a replay reserves it once.
	blocks pool.Set
	// These two only keep their memory between updates.
	packer program.Packer
	spare  []pool.Ref
}

// stepHolds is what a step keeps open.
type stepHolds struct {
	kernel  *program.Bound
	buffers []pool.Ref
	// version is that of the graph when the step last changed.
	version uint64
}

// series is steps that are to run as one native graph.
type series struct {
	steps []driver.Step
	// key is a hash, never zero, of what an update cannot change.
	key uint64
	// owner is the Graph that the steps are of, or nil for a batch's. version counts its updates.
	owner   *Graph
	version uint64
	// checked reports that the owner has a launch that can fail a check.
	checked bool
	// plain reports that no native graph can hold the steps.
	plain bool
}

func (s *series) clone() series {
	clone := *s
	clone.steps = make([]driver.Step, len(s.steps))
	for i := range s.steps {
		clone.steps[i].CopyFrom(&s.steps[i])
		clone.steps[i].Launch.Faults = nil // It would keep the scope's borrower alive.
	}
	return clone
}

// setLaunch makes l step i.
func (s *series) setLaunch(i int, l *driver.Launch) {
	s.steps[i].Launch.CopyFrom(l)
	s.checked = s.checked || l.Checked
	s.plain = s.plain || l.Cooperative || l.Prints || l.Groups[0] == 0
}

var errGraphClosed = fmt.Errorf("the graph is %w", devices.ErrClosed)

func dropAll(held []pool.Ref) {
	for _, r := range held {
		r.Drop()
	}
}

// Update gives one of the launches another grid and other arguments. If it fails, the graph is as it was.
func (g *Graph) Update(launch int, grid *program.Grid, args []any) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed.Load() {
		return errGraphClosed
	}
	if launch < 0 || launch >= len(g.launches) {
		return fmt.Errorf("%w: the graph has %d launches, and none numbered %d", devices.ErrBadArgument, len(g.launches), launch)
	}
	if err := g.dev.Enter(); err != nil {
		return err
	}
	defer g.dev.Leave()
	i := g.launches[launch]
	holds := &g.holds[i]
	access := pool.Access{Device: g.dev, Holds: true, Held: g.spare}
	err := g.packer.Pack(holds.kernel, grid, args, &access)
	unused := access.Held
	if err == nil {
		g.series.setLaunch(i, &g.packer.Launch)
		g.series.version++
		g.blocks.Add(access.Held)
		g.blocks.Remove(holds.buffers)
		unused = holds.buffers
		holds.buffers = access.Held
		holds.version = g.series.version
	}
	dropAll(unused)
	g.spare = emptied(unused)
	clear(g.packer.Spans)
	return err
}

// Close ends the graph. Replays that are already enqueued still run.
func (g *Graph) Close() {
	g.mu.Lock()
	holds := g.holds
	g.closed.Store(true)
	g.series.steps = nil
	g.holds = nil
	g.launches = nil
	g.blocks = pool.Set{}
	g.packer = program.Packer{}
	g.mu.Unlock()

	var kernels []*program.Bound
	for _, h := range holds {
		dropAll(h.buffers)
		if h.kernel != nil {
			kernels = append(kernels, h.kernel)
		}
	}
	if len(kernels) == 0 {
		return
	}
	// A replay reserves its buffers, but nothing says which streams still run the kernels.
	g.dev.AfterAll(func() {
		for _, k := range kernels {
			k.Drop()
		}
	})
}
