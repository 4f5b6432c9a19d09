package queue

import (
	"bytes"
	"slices"

	"github.com/hoist-gpu/hoist/internal/driver"
)

const (
	// maxGraphs bounds the native graphs of one stream.
	maxGraphs = 32
	// maxCopies bounds those for one series, where a graph must be idle to be launched.
	maxCopies = 8
)

// graphCache holds a stream's native graphs. The stream's mutex guards it.
type graphCache struct {
	graphs []*nativeGraph // last used last
	// seen holds recent series that had no graph, and refused those that the driver would not take.
	seen, refused recentKeys
}

type recentKeys struct {
	keys [2 * maxGraphs]uint64
	next int
}

func (r *recentKeys) has(key uint64) bool { return slices.Contains(r.keys[:], key) }

func (r *recentKeys) add(key uint64) { r.keys[r.next], r.next = key, (r.next+1)%len(r.keys) }

type nativeGraph struct {
	driver.Graph
	// series has the steps that the graph holds now.
	series
	// last is the command that last launched it.
	last   uint64
	broken bool
}

// series is steps to be run as a graph.
type series struct {
	steps []driver.Step
	// key is a hash, never zero, of what an update cannot change.
	key uint64
	// owner is the Graph that the steps are of, if any, and version counts its updates.
	owner   *graph
	version uint64
	// checked reports that the owner has a launch that can fail a check.
	checked bool
}

// launchGraphLocked runs a series as the command numbered seq, if a graph is
// worth having and can be had. Otherwise it reports false, having enqueued nothing.
func (s *stream) launchGraphLocked(want *series, seq uint64) bool {
	g := s.findGraphLocked(want)
	if g == nil {
		if g = s.newGraphLocked(want); g == nil {
			return false
		}
	}
	err := s.updateLocked(g, want)
	if err == nil {
		err = g.Launch()
	} else if want.owner == nil {
		// A new graph for every burst would cost more than plain launches.
		s.graphs.refused.add(want.key)
	}
	if s.dev.Check(err) != nil {
		g.broken = true
		return false
	}
	g.last = seq
	return true
}

func (s *stream) findGraphLocked(want *series) *nativeGraph {
	graphs, support := s.graphs.graphs, s.dev.Traits.Graphs
	for i := len(graphs) - 1; i >= 0; i-- {
		g := graphs[i]
		if g.key != want.key || g.broken || !support.Overlaps && g.last > s.Completed.Load() || !g.fits(want, support.Updates) {
			continue
		}
		if g.broken = g.Stale(); !g.broken {
			graphs[len(graphs)-1], _ = g, copy(graphs[i:], graphs[i+1:])
			return g
		}
	}
	return nil
}

func (g *nativeGraph) fits(want *series, updates bool) bool {
	if g.owner != nil || want.owner != nil {
		return g.owner == want.owner && (updates || g.version == want.version)
	}
	if len(g.steps) != len(want.steps) {
		return false
	}
	for i := range g.steps {
		if g.steps[i].Launch.Kernel != want.steps[i].Launch.Kernel {
			return false
		}
	}
	return true
}

func (s *stream) updateLocked(g *nativeGraph, want *series) error {
	if g.owner != nil && g.version == want.version {
		return nil
	}
	for i := range g.steps {
		have, l := &g.steps[i].Launch, &s.relayed(want, i).Launch
		if have.Groups == l.Groups && have.Size == l.Size && bytes.Equal(have.Args, l.Args) {
			continue
		}
		if err := g.Update(i, l); err != nil {
			return err
		}
		have.Groups, have.Size, _ = l.Groups, l.Size, copy(have.Args, l.Args)
	}
	g.version = want.version
	return nil
}

// newGraphLocked makes a graph, which costs more than plain launches do, for a
// series that is likely to come again: a user's Graph, or one seen before.
func (s *stream) newGraphLocked(want *series) *nativeGraph {
	cache, support := &s.graphs, s.dev.Traits.Graphs
	if cache.refused.has(want.key) {
		return nil
	}
	if sighting := want.key + want.version<<1; want.owner == nil || !support.Updates && want.version > 0 {
		if !cache.seen.has(sighting) {
			cache.seen.add(sighting)
			return nil
		}
	}
	if !s.makeRoomLocked(want) {
		return nil
	}
	held := want.clone()
	for i := range held.steps {
		copy(held.steps[i].Launch.Args, s.relayed(want, i).Launch.Args)
	}
	native, err := s.native.(driver.Grapher).NewGraph(held.steps)
	if s.dev.Check(err) != nil {
		s.dev.Config.Logger.Debug("sending plain commands in place of a graph", "device", s.dev.Props.ID, "error", err)
		cache.refused.add(want.key)
		return nil
	}
	g := &nativeGraph{Graph: native, series: held}
	cache.graphs = append(cache.graphs, g)
	return g
}

func (s *series) clone() series {
	clone := *s
	clone.steps = make([]driver.Step, len(s.steps))
	for i := range s.steps {
		clone.steps[i].CopyFrom(&s.steps[i])
		clone.steps[i].Launch.Faults = nil // which would keep a job alive
	}
	return clone
}

// makeRoomLocked closes idle graphs that are of no more use, and then the oldest.
func (s *stream) makeRoomLocked(want *series) bool {
	cache, copies := &s.graphs, 0
	closeIf := func(unwanted func(*nativeGraph) bool) {
		cache.graphs = slices.DeleteFunc(cache.graphs, func(g *nativeGraph) bool {
			gone := g.last <= s.Completed.Load() && unwanted(g)
			if gone {
				s.dev.Freed(g.Close())
			}
			return gone
		})
	}
	closeIf(func(g *nativeGraph) bool {
		return g.broken || g.owner != nil && (g.owner.closed.Load() || g.owner == want.owner && g.version < want.version)
	})
	for _, g := range cache.graphs {
		if g.key == want.key {
			copies++
		}
	}
	if copies >= maxCopies {
		return false
	}
	full := len(cache.graphs) >= maxGraphs
	closeIf(func(*nativeGraph) (oldest bool) {
		oldest, full = full, false
		return oldest
	})
	return !full
}

func (s *stream) closeGraphsLocked() {
	for _, g := range s.graphs.graphs {
		s.dev.Freed(g.Close())
	}
	s.graphs.graphs = nil
}
