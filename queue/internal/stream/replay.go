package stream

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/report"
)

// replay is one run of a Graph.
type replay struct {
	// series is the graph's own while its mutex is held. In the backlog it is a heldGraph's.
	series *series
	// The rest is for the backlog. changes brings series to the given version.
	version uint64
	changes []change
}

type change struct {
	step   int
	launch driver.Launch
}

// Replay enqueues g's commands.
func (h *Handle) Replay(g *Graph) error {
	s, err := h.running()
	if err != nil {
		return err
	}
	if g.dev != s.dev {
		return fmt.Errorf("%w: the graph was recorded for another device than the stream's %s", devices.ErrBadArgument, s.dev.Props.ID)
	}
	// The wait for room comes before the graph is locked, since a host function may be about to update it.
	d, err := h.begin()
	if err != nil {
		return err
	}
	c := command{op: opReplay, replay: &d.replay}
	g.mu.RLock()
	d.replay.series = &g.series
	switch {
	case g.closed.Load():
		err = errGraphClosed
	case len(g.series.steps) == 0:
		c.op = opNothing
	default:
		err = g.blocks.Use(&d.access)
	}
	if err == nil && g.turns != nil {
		g.turns.take(&d.access)
	}
	err = h.submitAndUnlock(&c, err)
	g.mu.RUnlock()
	return h.afterSubmit(&c, err)
}

func (s *Stream) replayLocked(c *command) error {
	steps := c.replay.series
	if !steps.plain {
		sent, err := s.replayNativelyLocked(c)
		if sent || err != nil {
			return err
		}
	}
	step := &s.graphs.step
	defer s.graphs.forgetStep()
	for i := range steps.steps {
		step.CopyFrom(&steps.steps[i])
		step.Launch.Seq = c.seq
		step.Launch.Faults = c.scope
		if err := s.sendStepLocked(step); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) sendStepLocked(step *driver.Step) error {
	switch {
	case step.Launch.Kernel == nil:
		return step.Send(s.native)
	case step.Launch.Groups[0] == 0:
		return nil
	}
	return s.launchLocked(&step.Launch)
}

// openRecord is the pattern that a failure record in device memory starts as.
var openRecord = binary.LittleEndian.AppendUint32(nil, report.Open)

// replayNativelyLocked reports false if there is no native graph to be had, and the steps have not been sent.
func (s *Stream) replayNativelyLocked(c *command) (bool, error) {
	steps := c.replay.series
	if !steps.checked {
		return s.graphs.launch(steps, c.seq), nil
	}
	record, err := s.checks.reserve(s.dev, c.seq, c.scope)
	if err != nil {
		return false, err
	}
	graphRecord, err := s.checks.reserveGraphRecord(s.dev)
	if err != nil {
		return false, err
	}
	if err := s.native.Fill(graphRecord, openRecord, report.Size); err != nil {
		return false, err
	}
	if !s.graphs.launch(steps, c.seq) {
		return false, nil
	}
	return true, s.native.Copy(record, graphRecord, report.Size)
}

// heldGraphs has one copy of each graph that a backlog has replays of. A graph
// may be updated or closed before they are sent, so they cannot use its own steps.
// Each replay keeps only the launches that changed since the one before it.
type heldGraphs map[*Graph]*heldGraph

type heldGraph struct {
	series series
	// replays counts those in the backlog, and version is that of the last.
	replays int
	version uint64
}

// hold returns a replay for the backlog, and about how many bytes it adds. The graph's mutex is held.
func (all *heldGraphs) hold(r *replay) (_ *replay, bytes int) {
	const stepBytes = int(unsafe.Sizeof(driver.Step{}))
	g, steps := r.series.owner, r.series.steps
	held := (*all)[g]
	if held == nil {
		held = &heldGraph{series: r.series.clone(), version: r.series.version}
		if *all == nil {
			*all = heldGraphs{}
		}
		(*all)[g] = held
		for i := range steps {
			bytes += stepBytes + launchBytes(&steps[i].Launch)
		}
	}
	kept := &replay{series: &held.series, version: r.series.version}
	if held.version != kept.version {
		kept.changes = g.changesSince(held.version)
	}
	for i := range kept.changes {
		bytes += stepBytes + launchBytes(&kept.changes[i].launch)
	}
	held.version = kept.version
	held.replays++
	return kept, bytes
}

// changesSince returns copies of the launches that were updated after the given version.
func (g *Graph) changesSince(version uint64) (changes []change) {
	for _, i := range g.launches {
		if g.holds[i].version > version {
			c := change{step: i}
			c.launch.CopyFrom(&g.series.steps[i].Launch)
			changes = append(changes, c)
		}
	}
	return changes
}

// release makes r's series what the graph was when r was enqueued, since r is about to be sent.
func (all heldGraphs) release(r *replay) {
	for i := range r.changes {
		r.series.setLaunch(r.changes[i].step, &r.changes[i].launch)
	}
	r.series.version = r.version
	g := r.series.owner
	all[g].replays--
	if all[g].replays == 0 {
		delete(all, g)
	}
}
