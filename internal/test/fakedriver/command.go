package fakedriver

type op uint8

const (
	opLaunch   op = iota // kernel, with data as its arguments
	opCopy               // n bytes from src to dst
	opFill               // data over n bytes at dst
	opPrefetch           // n bytes at dst
	opSignal             // count
	opRecord             // event
	opWait               // for event
	opGate               // until gate is open
)

// command is an entry of a hardware queue. Its op says which fields it uses.
type command struct {
	next   *command
	op     op
	stream *Stream
	// graph is set if the command is a step of a graph's launch.
	graph *graph

	kernel       *kernel
	groups, size [3]uint32
	dst, src     uintptr
	n            int
	count        uint64
	event        *event
	gate         *gate
	// data is kept in inline if it fits.
	data   []byte
	inline [128]byte
}

func (c *command) String() string {
	if c.op == opLaunch {
		return "kernel " + c.kernel.name
	}
	return [...]string{opCopy: "a copy", opFill: "a fill", opPrefetch: "a prefetch"}[c.op]
}

// slab is how many commands are allocated at a time. It is large so that tests
// which count Hoist's allocations do not see the fake's.
const slab = 1024

func (g *GPU) newCommandLocked() *command {
	if g.spare == nil {
		fresh := make([]command, slab)
		for i := range fresh {
			g.recycleLocked(&fresh[i])
		}
	}
	c := g.spare
	g.spare = c.next
	c.next = nil
	return c
}

func (g *GPU) recycleLocked(c *command) {
	*c = command{next: g.spare}
	g.spare = c
}

// pushLocked enqueues a command, which the caller fills in before it unlocks.
func (s *Stream) pushLocked(op op) *command {
	for _, gate := range s.gates {
		c := s.appendLocked(opGate)
		c.gate = gate
	}
	s.gates = nil
	return s.appendLocked(op)
}

func (s *Stream) appendLocked(op op) *command {
	g := s.dev.gpu
	c := g.newCommandLocked()
	c.op = op
	c.stream = s
	if s.group.unfinished == 0 {
		s.group.queue = g.pickQueueLocked()
	}
	s.unfinished++
	s.group.unfinished++
	s.group.queue.appendLocked(c)
	return c
}

// finishLocked lets go of all that c uses, whether it ran or was dropped.
func (c *command) finishLocked() {
	c.stream.unfinished--
	c.stream.group.unfinished--
	if c.graph != nil {
		c.graph.unfinished--
	}
	if c.kernel != nil {
		c.kernel.module.unfinished--
	}
	if c.event != nil {
		c.event.unfinished--
	}
}
