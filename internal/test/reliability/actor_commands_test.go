package reliability

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const maxBuffers = 8

// length favours a few sizes, so that the pool passes blocks between actors.
func (a *actor) length() int {
	if a.oneIn(100) {
		return 300_000 // a copy that workers share
	}
	return pick(a, []int{1 + a.rng.IntN(64), 256, 1000, 1 + a.rng.IntN(6000)})
}

func (a *actor) allocate() {
	l, b := a.lane(), &buffer{want: make([]uint32, a.length())}
	var err error
	switch kind := a.rng.IntN(6); kind {
	case 0, 1:
		b.Buffer, err = memory.Alloc[uint32](a.dev, len(b.want))
	case 2, 3:
		b.Buffer, err = queue.Alloc[uint32](a.lane().s, len(b.want))
	case 4:
		b.onHost = true
		b.Buffer, err = memory.AllocPinned[uint32](a.dev, len(b.want))
	default:
		b.onHost = true
		b.Buffer, err = memory.AllocShared[uint32](a.dev, len(b.want))
	}
	a.ok(err)
	a.upload(l, view{b.Buffer, b, b.want})
	a.adopt(b)
}

// adopt takes b in place of a closed buffer, or of the oldest if there are too many.
func (a *actor) adopt(b *buffer) {
	if i := slices.IndexFunc(a.buffers, func(b *buffer) bool { return b.closed.Load() }); i >= 0 {
		a.buffers = slices.Delete(a.buffers, i, i+1)
	} else if len(a.buffers) == maxBuffers {
		a.ok(a.buffers[0].end(a.buffers[0].Close))
		a.buffers = a.buffers[1:]
	}
	a.buffers = append(a.buffers, b)
}

// closeBuffer leaves the buffer among the others, so that later calls try to use it.
func (a *actor) closeBuffer() {
	b := pick(a, a.buffers)
	a.ok(b.end(b.Close))
}

// pass gives a buffer with unfinished commands to another actor, or takes one.
func (a *actor) pass() {
	i := a.rng.IntN(len(a.buffers))
	if b := a.buffers[i]; a.oneIn(2) && !b.recorded && len(a.buffers) > 1 {
		b.lane = &lane{last: a.event(b.lane)}
		select {
		case a.post <- b:
			a.buffers = slices.Delete(a.buffers, i, i+1)
		default:
		}
		return
	}
	select {
	case b := <-a.post:
		a.adopt(b)
	default:
	}
}

func (a *actor) upload(l *lane, v view) {
	data := words(len(v.want), a.rng.Uint32())
	if a.order(l, v.of); a.accepted(func() error { return queue.Upload(l.s, v.Buffer, data) }, &v.of.life) {
		copy(v.want, data)
	}
	clear(data)
}

func (a *actor) download(l *lane, v view) {
	r := &result{l, slices.Clone(v.want), make([]uint32, len(v.want))}
	if a.order(l, v.of); a.accepted(func() error { return queue.Download(l.s, r.got, v.Buffer) }, &v.of.life) {
		a.unread = append(a.unread, r)
	}
}

// command is a call that a stream or a graph takes, and its effect on the model.
type command struct {
	send    func(*queue.Stream) error
	apply   func()
	buffers []*buffer
	// shared is what it uses that other actors may close.
	shared []*life
}

func (c command) lives() []*life {
	lives := slices.Clone(c.shared)
	for _, b := range c.buffers {
		lives = append(lives, &b.life)
	}
	return lives
}

func (a *actor) mixing(v view, value uint32) command {
	return command{
		send:  func(s *queue.Stream) error { return a.k.Mix(s, kernels.Over(len(v.want)), v.Buffer, value) },
		apply: func() { mix(v.want, value) }, buffers: []*buffer{v.of},
	}
}

func (a *actor) adding(dst view, src memory.Buffer[uint32], values []uint32) command {
	return command{
		send:  func(s *queue.Stream) error { return a.k.Add(s, kernels.Over(len(dst.want)), dst.Buffer, src) },
		apply: func() { add(dst.want, values) }, buffers: []*buffer{dst.of},
	}
}

// randomLaunch never waits for staging.
func (a *actor) randomLaunch() command {
	v, value := a.view(), a.rng.Uint32()
	c := a.mixing(v, value)
	switch a.rng.IntN(4) {
	case 0:
		p, n := a.program.Load(), len(v.want)
		c.send = func(s *queue.Stream) error { return p.value.Mix(s, kernels.Over(n), v.Buffer, value) }
		c.shared = []*life{&p.life}
	case 1:
		if table := a.table.Load(); len(v.want) <= len(tableWords) {
			c = a.adding(v, table.value, tableWords)
			c.shared = []*life{&table.life}
		}
	case 2:
		if dst, src, found := a.pair(); found {
			c = a.adding(dst, src.Buffer, src.want)
			c.buffers = append(c.buffers, src.of)
		}
	}
	return c
}

// randomCommand keeps to what the device does itself, if it is for a graph.
func (a *actor) randomCommand(forGraph bool) command {
	switch a.rng.IntN(4) {
	case 0:
		if dst, src, found := a.pair(); found && !(forGraph && dst.of.onHost && src.of.onHost) {
			return command{
				send:  func(s *queue.Stream) error { return queue.Copy(s, dst.Buffer, src.Buffer) },
				apply: func() { copy(dst.want, src.want) }, buffers: []*buffer{dst.of, src.of},
			}
		}
	case 1:
		if v, value := a.view(), pick(a, []uint32{0, 0x01020102, a.rng.Uint32()}); !forGraph || !v.of.onHost {
			return command{
				send:  func(s *queue.Stream) error { return queue.Fill(s, v.Buffer, value) },
				apply: func() { copy(v.want, slices.Repeat([]uint32{value}, len(v.want))) }, buffers: []*buffer{v.of},
			}
		}
	}
	return a.randomLaunch()
}

func (a *actor) send(l *lane, c command) {
	if a.order(l, c.buffers...); a.accepted(func() error { return c.send(l.s) }, c.lives()...) {
		c.apply()
	}
}

func (a *actor) command(l *lane) { a.send(l, a.randomCommand(false)) }

func (a *actor) batch() {
	l, v := a.lane(), a.view()
	a.ok(l.s.Batch(func() error {
		for range pick(a, []int{4, 8, 1 + a.rng.IntN(80)}) {
			switch a.rng.IntN(30) {
			case 0:
				a.command(l)
			case 1:
				a.download(l, v)
			case 2:
				v = a.view()
			case 3:
				if a.oneIn(5) {
					a.closeBuffer()
				}
			default:
				a.send(l, a.mixing(v, a.rng.Uint32()))
			}
		}
		return nil
	}))
}

func (a *actor) hostAccess() {
	v := a.view()
	if !v.of.onHost {
		return
	}
	a.wait(v.of.lane)
	data := make([]uint32, len(v.want))
	if a.accepted(func() error { return v.Read(data) }, &v.of.life) {
		a.same(v.want, data)
	}
	if data = words(len(data), a.rng.Uint32()); a.accepted(func() error { return v.Write(data) }, &v.of.life) {
		copy(v.want, data)
	}
}

// visitCPU sends a view to the CPU, mixes it there, and fetches it back.
func (a *actor) visitCPU() {
	l, v, value, cpu := a.lane(), a.view(), a.rng.Uint32(), a.eng.Devices()[len(a.eng.Devices())-1]
	s, err := queue.NewStream(cpu)
	a.ok(err)
	defer s.Close()
	b, err := memory.Alloc[uint32](cpu, len(v.want))
	a.ok(err)
	defer b.Close()
	if a.order(l, v.of); a.accepted(func() error { return queue.CopyPeer(l.s, b, v.Buffer) }, &v.of.life) {
		a.ok(s.WaitFor(a.event(l)))
		a.ok(a.k.Mix(s, kernels.Over(b.Len()), b, value))
		a.ok(l.s.WaitFor(a.event(&lane{s: s})))
		a.ok(queue.CopyPeer(l.s, v.Buffer, b))
		mix(v.want, value)
	}
}

// hostFunction checks from inside the stream that its earlier downloads are there.
func (a *actor) hostFunction(l *lane) {
	earlier := slices.DeleteFunc(slices.Clone(a.unread), func(r *result) bool { return r.lane != l })
	a.ok(l.s.Call(func(prior error) error {
		a.uncalled.Add(-1)
		for _, r := range earlier {
			prior = cmp.Or(prior, compare(r.want, r.got))
		}
		return prior
	}))
	a.uncalled.Add(1)
}

// cancelledWait holds up a stream, and gives up on the work behind that, which still runs.
func (a *actor) cancelledWait() {
	l, open := a.ownLane(), make(chan struct{})
	defer close(open)
	a.ok(l.s.Call(func(error) error { <-open; return nil }))
	for range a.rng.IntN(6) {
		a.send(l, a.randomLaunch())
	}
	if a.replay(l); a.oneIn(3) {
		a.closeBuffer()
	}
	ctx, cancel := context.WithCancel(a.ctx)
	go cancel()
	err := pick(a, []func(context.Context) error{l.s.Sync, a.event(l).Wait})(ctx)
	if !errors.Is(err, context.Canceled) {
		a.ok(err)
		a.assert(false, "a wait ended before its work")
	}
}

var errDeliberate = errors.New("a deliberate failure")

// fault makes a command fail. A later event and one Sync report that, and the stream goes on.
func (a *actor) fault() {
	l, v := a.ownLane(), a.view()
	poke := func(s *queue.Stream) error { return a.k.Poke(s, kernels.Over(1), v.Buffer, int32(len(v.want)), 0) }
	send, panics := func() error { return poke(l.s) }, true
	switch a.rng.IntN(5) {
	case 0:
		send, panics = func() error { return l.s.Call(func(error) error { return errDeliberate }) }, false
	case 1:
		send = func() error { return l.s.Call(func(error) error { panic(errDeliberate) }) }
	case 2:
		send = func() error {
			return l.s.Batch(func() error { return cmp.Or(poke(l.s), poke(l.s), poke(l.s), poke(l.s)) })
		}
	case 3:
		send = func() error {
			g, err := queue.NewGraph(a.dev, poke)
			if err != nil {
				return err
			}
			defer g.Close()
			return l.s.Replay(g)
		}
	}
	if v.of.closed.Load() {
		return
	}
	a.order(l, v.of)
	a.ok(send())
	a.send(l, a.mixing(v, 1))
	for _, wait := range []func(context.Context) error{a.event(l).Wait, l.s.Sync} {
		err := wait(a.ctx)
		if errors.Is(err, devices.ErrClosed) || a.lost(err) {
			a.ok(err)
		}
		a.assert(panics && errors.As(err, new(*devices.PanicError)) || !panics && errors.Is(err, errDeliberate), "a fault was reported as %v", err)
	}
	a.total.faults.Add(1)
}

// badCall is refused, and changes nothing.
func (a *actor) badCall() {
	s, v := a.lane().s, a.view()
	if v.of.closed.Load() {
		return
	}
	err := pick(a, []func() error{
		func() error { return queue.Upload(s, v.Buffer, make([]uint32, len(v.want)+1)) },
		func() error { return queue.Copy(s, v.Buffer, v.Buffer) },
		func() error { return s.Launch(a.k.handles[0], kernels.Over(1), v.Buffer, 1.5) },
		func() error { return errOf(v.View(0, len(v.want)+1)) },
	})()
	if !errors.Is(err, devices.ErrBadArgument) {
		a.ok(err)
		a.assert(false, "a bad call was accepted")
	}
}

// newProgram has an option that changes no result, so as not to share the build of w.k.
func (w *world) newProgram() (*common[*Kernels], error) {
	k, err := LoadKernels(w.eng, func(src *kernels.Source) { src.BuildOptions = "-cl-mad-enable" })
	return &common[*Kernels]{value: k}, err
}

// replaceProgram mostly opens the new one first, so that it shares the old one's build.
func (a *actor) replaceProgram() {
	if old := a.program.Load(); a.oneIn(4) {
		a.ok(old.end(old.value.Close))
	}
	p, err := a.newProgram()
	a.ok(err)
	old := a.program.Swap(p)
	a.ok(old.end(old.value.Close))
}

var tableWords = words(6000, 1)

func (w *world) newTable() (*common[memory.Buffer[uint32]], error) {
	b, err := memory.Alloc[uint32](w.dev, len(tableWords))
	if err != nil {
		return nil, err
	}
	return &common[memory.Buffer[uint32]]{value: b}, cmp.Or(queue.Upload(w.stream, b, tableWords), w.stream.Sync(w.ctx))
}

// replaceTable closes the table under the other actors' launches.
func (a *actor) replaceTable() {
	table, err := a.newTable()
	a.ok(err)
	old := a.table.Swap(table)
	a.ok(old.end(old.value.Close))
}
