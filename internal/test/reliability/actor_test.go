package reliability

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// actor is one goroutine of a random program, and its model.
type actor struct {
	*world
	rng     *rand.Rand
	history []string
	// ownsBias lets it use the global, as only one actor may.
	ownsBias bool
	// lanes[0] is on the stream that all actors share. Those in retired are closed.
	lanes, retired []*lane
	buffers        []*buffer
	graphs         []*graph
	// unread holds results that nobody has waited for, and outcomes the same for jobs.
	unread   []*result
	outcomes []func()
	// uncalled counts the host functions that are yet to run.
	uncalled atomic.Int64
}

// lane is an actor's use of a stream.
type lane struct {
	life
	s *queue.Stream
	// last follows the commands of a stream that is closed.
	last *queue.Event
}

type buffer struct {
	life
	memory.Buffer[uint32]
	want   []uint32
	onHost bool
	// lane has its last command, if any.
	lane *lane
	// recorded reports that a graph may use it, so that it cannot change owner.
	recorded bool
}

// view is a part of a buffer, and of its model.
type view struct {
	memory.Buffer[uint32]
	of   *buffer
	want []uint32
}

// result is a download, and what the model held when it was enqueued.
type result struct {
	lane      *lane
	want, got []uint32
}

type action struct {
	weight int
	name   string
	do     func(*actor)
}

var actions = []action{
	{70, "allocate", (*actor).allocate},
	{25, "close a buffer", (*actor).closeBuffer},
	{20, "pass a buffer", (*actor).pass},
	{50, "upload", func(a *actor) { a.upload(a.lane(), a.view()) }},
	{90, "download", func(a *actor) { a.download(a.lane(), a.view()) }},
	{250, "command", func(a *actor) { a.command(a.lane()) }},
	{40, "native copy", (*actor).nativeCopy},
	{8, "register", (*actor).register},
	{8, "import", (*actor).importBuffer},
	{20, "host access", (*actor).hostAccess},
	{20, "visit the CPU", (*actor).visitCPU},
	{30, "host function", func(a *actor) { a.hostFunction(a.lane()) }},
	{40, "wait", func(a *actor) { a.wait(a.lane()) }},
	{20, "cancelled wait", (*actor).cancelledWait},
	{20, "fault", (*actor).fault},
	{10, "bad call", (*actor).badCall},
	{30, "batch", (*actor).batch},
	{20, "record a graph", (*actor).record},
	{60, "replay", func(a *actor) { a.replay(a.lane()) }},
	{20, "update a graph", (*actor).update},
	{10, "close a graph", (*actor).closeGraph},
	{15, "replace a stream", (*actor).replaceStream},
	{30, "job", (*actor).job},
	{15, "chain of jobs", (*actor).chain},
	{5, "crowd of jobs", (*actor).crowd},
	{2, "crowd of plain jobs", (*actor).plainCrowd},
	{3, "dense crowd of jobs", (*actor).denseCrowd},
	{10, "run a job", (*actor).runJob},
	{4, "lone jobs", (*actor).loneJobs},
	{10, "wait for jobs", (*actor).checkJobs},
	{10, "replace the table", (*actor).replaceTable},
	{5, "replace the program", (*actor).replaceProgram},
	{5, "replace the queue", (*actor).replaceQueue},
	{5, "trim", func(a *actor) { a.ok(memory.Trim(a.dev)) }},
	{2, "close the engine", (*actor).closeEngine},
	{3, "lose the device", (*actor).loseDevice},
}

func (a *actor) act() {
	a.lanes = []*lane{{s: a.stream}, a.newLane(), a.newLane()}
	a.allocate()
	sum := 0
	for _, act := range actions {
		sum += act.weight
	}
	for range steps {
		i := 0
		for n := a.rng.IntN(sum); n >= actions[i].weight; i++ {
			n -= actions[i].weight
		}
		a.history = append(a.history, actions[i].name)
		actions[i].do(a)
		a.total.steps.Add(1)
	}
	for _, b := range a.buffers {
		a.download(a.lane(), view{b.Buffer, b, b.want})
		a.ok(b.end(b.Close))
	}
	for _, g := range a.graphs {
		a.ok(g.Close())
	}
	for i, l := range a.lanes {
		if a.wait(l); i > 0 {
			a.ok(l.s.Close())
		}
	}
	a.checkAll()
}

// errEngineClosed ends an actor early.
var errEngineClosed = errors.New("an actor has closed the engine")

// ok takes the result of a call that only the engine's closing may fail.
func (a *actor) ok(err error) {
	if errors.Is(err, devices.ErrClosed) && a.closing.Load() {
		err = errEngineClosed
	}
	try(err)
}

// accepted makes a call that uses things which may be closed, and reports whether it took effect.
func (a *actor) accepted(call func() error, uses ...*life) bool {
	dead := slices.ContainsFunc(uses, func(l *life) bool { return l.closed.Load() })
	err := call()
	if errors.Is(err, devices.ErrClosed) && !a.closing.Load() && slices.ContainsFunc(uses, func(l *life) bool { return l.closing.Load() }) {
		a.total.refused.Add(1)
		return false
	}
	a.ok(err)
	a.assert(!dead, "a call was accepted after a close")
	return true
}

func (a *actor) assert(met bool, format string, args ...any) {
	if !met {
		try(fmt.Errorf("%w: %s", errWrong, fmt.Sprintf(format, args...)))
	}
}

func (a *actor) same(want, got []uint32) {
	try(compare(want, got))
	a.total.compared.Add(1)
}

func (a *actor) oneIn(n int) bool { return a.rng.IntN(n) == 0 }

func pick[T any](a *actor, from []T) T { return from[a.rng.IntN(len(from))] }

func (a *actor) lane() *lane { return pick(a, a.lanes) }

// ownLane is one whose faults and stalls are this actor's alone.
func (a *actor) ownLane() *lane { return pick(a, a.lanes[1:]) }

func (a *actor) newLane() *lane {
	s, err := queue.NewStream(a.dev)
	a.ok(err)
	return &lane{s: s}
}

// buffer is seldom one that is closed.
func (a *actor) buffer() *buffer {
	b := pick(a, a.buffers)
	for b.closed.Load() && !a.oneIn(8) {
		b = pick(a, a.buffers)
	}
	return b
}

// view returns a whole buffer, or a part of one.
func (a *actor) view() view {
	b := a.buffer()
	n := max(1+a.rng.IntN(len(b.want)), a.rng.IntN(2)*len(b.want))
	from := a.rng.IntN(len(b.want) - n + 1)
	return a.part(b, from, n)
}

func (a *actor) part(b *buffer, from, n int) view {
	v, err := b.View(from, from+n)
	if err != nil && b.closed.Load() {
		return view{b.Buffer, b, b.want}
	}
	a.ok(err)
	return view{v, b, b.want[from:][:n]}
}

// pair returns two views of one length that do not overlap, if it finds them.
func (a *actor) pair() (dst, src view, found bool) {
	x, y := a.buffer(), a.buffer()
	if x == y {
		n := len(x.want) / 2
		return a.part(x, 0, n), a.part(x, n, n), n > 0 && !x.closed.Load()
	}
	n := 1 + a.rng.IntN(min(len(x.want), len(y.want)))
	dst, src = a.part(x, a.rng.IntN(len(x.want)-n+1), n), a.part(y, a.rng.IntN(len(y.want)-n+1), n)
	return dst, src, len(dst.want) == len(src.want)
}

// event follows l's commands so far.
func (a *actor) event(l *lane) *queue.Event {
	if l.last != nil {
		return l.last
	}
	e, err := pick(a, []func() (*queue.Event, error){l.s.Record, l.s.RecordTimed})()
	a.ok(err)
	return e
}

// order makes l's next command follow every earlier use of the buffers.
func (a *actor) order(l *lane, buffers ...*buffer) {
	for _, b := range buffers {
		if b.lane != nil && b.lane.s != l.s {
			a.ok(l.s.WaitFor(a.event(b.lane)))
		}
		b.lane = l
	}
}

// wait waits for l's commands in one of the ways that there are, and checks its downloads.
func (a *actor) wait(l *lane) {
	switch way := a.rng.IntN(3); {
	case way == 0 && l.last == nil:
		a.ok(l.s.Sync(a.ctx))
	case way == 1:
		e := a.event(l)
		<-e.Done()
		try(e.Err())
	default:
		try(a.event(l).Wait(a.ctx))
	}
	a.unread = slices.DeleteFunc(a.unread, func(r *result) bool {
		if r.lane == l {
			a.same(r.want, r.got)
		}
		return r.lane == l
	})
}

// checkAll is for when the actor's open streams are idle.
func (a *actor) checkAll() {
	for _, r := range a.unread {
		if r.lane.last != nil {
			try(r.lane.last.Wait(a.ctx))
		}
		a.same(r.want, r.got)
	}
	a.unread = nil
	a.checkJobs()
	for _, l := range a.retired {
		try(l.last.Wait(a.ctx))
	}
	a.assert(a.uncalled.Load() == 0, "%d host functions did not run exactly once", a.uncalled.Load())
}

// checkAfterLoss is for when the engine has closed. Each download is whole, or
// lacks some pieces, and none has another's data.
func (a *actor) checkAfterLoss() {
	for _, r := range a.unread {
		for i, got := range r.got {
			a.assert(got == 0 || got == r.want[i], "element %d of an unfinished download is %#x, want %#x", i, got, r.want[i])
		}
	}
	a.checkJobs()
	a.assert(a.uncalled.Load() == 0, "%d host functions did not run exactly once", a.uncalled.Load())
}

// loseDevice has that happen inside one of the driver's next calls.
func (a *actor) loseDevice() {
	if nth := 1 + a.rng.IntN(50); a.lose != nil && !a.losing.Swap(true) {
		a.lose(nth)
	}
}

func (a *actor) replaceStream() {
	i := 1 + a.rng.IntN(len(a.lanes)-1)
	old := a.lanes[i]
	old.last = a.event(old)
	a.ok(old.end(old.s.Close))
	a.accepted(func() error { return errOf(old.s.Record()) }, &old.life)
	a.retired = append(a.retired, old)
	a.lanes[i] = a.newLane()
}

func (a *actor) closeEngine() {
	if !a.mortal {
		return
	}
	// A wait that is cancelled leaves the closing to go on.
	a.closing.Store(true)
	if a.oneIn(2) {
		try(a.eng.Close())
	} else {
		_ = a.eng.Shutdown(cancelled())
	}
	try(errEngineClosed)
}
