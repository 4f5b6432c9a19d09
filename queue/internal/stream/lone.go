package stream

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// A lease that is alone on its device, and starts with a small upload to its
// scratch, gathers its commands until it is sealed. Each scratch buffer that it
// copies has a mirror in pinned memory. Scratch is never read after its lease, so
// the kernels can then run in place, on the mirrors, and the copies are left out.

// maxLoneSteps bounds the launches that a lone lease keeps from an idle device.
const maxLoneSteps = 4

// lone is the state of a batch that holds the commands of one such lease.
type lone struct {
	// scope is nil if the batch does not.
	scope   *scope
	mirrors []mirror
	// buffers has those of all the launches.
	buffers []loneBuffer
	// work sums up what the launches will do. See sumUp.
	work uint64
	// inPlace reports that the launches have been turned to the mirrors.
	inPlace bool
}

type mirror struct {
	scratch pool.Ref
	// span is the memory of scratch, and staged that of its mirror.
	span   driver.Span
	staged driver.Ptr
}

// of returns the place in the mirror of a span that lies in its scratch.
func (m *mirror) of(span driver.Span) driver.Ptr { return m.staged.Add(int(span.Addr - m.span.Addr)) }

// loneBuffer is an argument of one of the batch's steps. Its other fields are as in a program.BufferArg.
type loneBuffer struct {
	span                driver.Span
	step, offset, index int
}

// mirror is stage for a scope that is alone.
func (b *batch) mirror(sc *scope, span driver.Span, u use, scratch pool.Ref) (driver.Ptr, bool) {
	l := &b.lone
	starts := u == writing && b.empty() && sc.alone.Load()
	if l.scope != sc && !starts {
		return driver.Ptr{}, false
	}
	if known := l.mirrorOf(span); known != nil {
		return known.of(span), true
	}
	staged, ok := b.merged.arena.take(b.stream, scratch.Size(), loneArena)
	if !ok {
		return driver.Ptr{}, false
	}
	if starts {
		l.scope = sc
		sc.gathers++
	}
	l.mirrors = append(l.mirrors, mirror{scratch, scratch.Span(), staged})
	return l.mirrorOf(span).of(span), true
}

func (l *lone) mirrorOf(span driver.Span) *mirror {
	for i := range l.mirrors {
		if l.mirrors[i].span.Overlaps(span) {
			return &l.mirrors[i]
		}
	}
	return nil
}

// add notes the launch in d, which is that step of the batch.
func (l *lone) add(c *command, d *draft, step int) {
	for _, arg := range d.launch.Buffers {
		l.buffers = append(l.buffers, loneBuffer{arg.Span, step, arg.Offset, arg.Index})
	}
	l.sumUp(c, d)
}

// sumUp adds a launch to l.work: its kernel, and the rough size of its grid, buffers
// and numbers. Launches that agree in all of those are taken to last about as long.
func (l *lone) sumUp(c *command, d *draft) {
	add := func(n int) { l.work = (l.work + uint64(n) + 1) * 0x9e3779b97f4a7c15 }
	add(int(c.kernel.ID()))
	add(bits.Len(uint(groupsIn(c.launch.Groups))))
	buffers, numbers := d.launch.Buffers, c.launch.Args[:c.kernel.OwnBytes()]
	for at := 0; at < len(numbers); at += 8 {
		if len(buffers) > 0 && buffers[0].Offset == at {
			add(bits.Len(uint(buffers[0].Size)))
			buffers = buffers[1:]
		} else {
			add(bits.Len32(binary.LittleEndian.Uint32(numbers[at:])) / 2)
		}
	}
}

// reset ends the gathering, for good.
func (l *lone) reset() {
	if l.scope == nil {
		return
	}
	l.scope.gathers--
	l.scope.alone.Store(false)
	*l = lone{mirrors: emptied(l.mirrors), buffers: l.buffers[:0]}
}

// loneRun is how a lone lease's commands were sent. The zero loneRun says that they were not of that kind.
type loneRun struct {
	work uint64
	// Sending began at sent, and took that long.
	sent, sending time.Duration
	inPlace       bool
}

// sendLone sends the batch of a lone lease that has just been sealed.
func (b *batch) sendLone(lease *Lease) {
	s, l := b.stream, &b.lone
	now := lease.pooled.pool.opts.Clock
	if b.canRunInPlace() {
		l.inPlace = s.shared.loneTimes.favoursInPlace(l.work)
		lease.loneRun = loneRun{work: l.work, sent: now(), inPlace: l.inPlace}
	}
	if l.inPlace {
		b.turnToMirrors()
	}
	b.send()
	lease.loneRun.sending = now() - lease.loneRun.sent
}

func (b *batch) canRunInPlace() bool {
	s := b.stream
	if len(b.steps) == 0 || s.dev.Traits.AtomicsFault[driver.PinnedMemory] {
		return false
	}
	for i := range b.lone.mirrors {
		// What an earlier command wrote to the scratch is not in its mirror.
		if !b.lone.mirrors[i].scratch.IsPrivateAfter(s.point(b.first - 1)) {
			return false
		}
	}
	return true
}

func (b *batch) turnToMirrors() {
	for _, arg := range b.lone.buffers {
		known := b.lone.mirrorOf(arg.span)
		if known == nil {
			continue
		}
		l, staged := &b.steps[arg.step].Launch, known.of(arg.span)
		binary.LittleEndian.PutUint64(l.Args[arg.offset:], uint64(staged.Addr))
		if arg.index >= 0 {
			l.Spans[arg.index].Ptr = staged
		}
	}
}
