package driver

// Grapher is a Stream that can run a series of commands with one call.
// Traits.Graphs says whether it does so on this driver.
type Grapher interface {
	// NewGraph records steps, none of them cooperative. It enqueues nothing.
	NewGraph(steps []Step) (Graph, error)
}

// GraphSupport says what a device's graphs can do.
type GraphSupport struct {
	Native bool
	// Updates reports that Graph.Update works.
	Updates bool
	// Overlaps reports that a graph may be updated and launched while an
	// earlier launch of it is unfinished, which that does not affect.
	Overlaps bool
}

// Graph is a recording for one stream. Its methods count as that stream's
// commands, for the rule on concurrency. It may outlive the modules and memory
// that it names, but is then only asked Stale, or closed. It is idle when closed.
type Graph interface {
	// Update gives the launch at that index other arguments and geometry. The kernel is the same.
	Update(step int, l *Launch) error
	// Launch enqueues the steps on the stream, in order.
	Launch() error
	// Stale reports that it must not be launched again, because it may refer to
	// an allocation that was freed, even if an equal address is valid once more.
	Stale() bool
	Close() error
}

// Step is a command of a graph. Each is one that the stream would take.
type Step struct {
	// Launch is used if it has a Kernel.
	Launch Launch
	// Otherwise, N bytes at Dst are filled with Pattern, or if that is empty copied from Src.
	Dst, Src Ptr
	N        int
	Pattern  []byte
}

// CopyFrom makes s a copy of src that shares no memory that changes.
func (s *Step) CopyFrom(src *Step) {
	s.Launch.CopyFrom(&src.Launch)
	s.Dst, s.Src, s.N, s.Pattern = src.Dst, src.Src, src.N, src.Pattern
}

// Send enqueues the step as a plain command.
func (s *Step) Send(to Stream) error {
	switch {
	case s.Launch.Kernel != nil:
		return to.Launch(&s.Launch)
	case len(s.Pattern) > 0:
		return to.Fill(s.Dst, s.Pattern, s.N)
	}
	return to.Copy(s.Dst, s.Src, s.N)
}
