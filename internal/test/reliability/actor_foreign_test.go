package reliability

import (
	"errors"
	"slices"

	"github.com/hoist-gpu/hoist/internal/test/otherlib"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// lends reports a device whose streams other libraries can use.
func (a *actor) lends() bool { return a.dev.Info().Backend != "kerneltest" }

// nativeCopy has another library copy between two buffers of device memory.
func (a *actor) nativeCopy() {
	dst, src, found := a.pair()
	if !found || !a.lends() || dst.of.onHost || src.of.onHost {
		return
	}
	enqueue := func(h queue.Handles) error { return otherlib.Copy(h, h.Addresses[0], h.Addresses[1], 4*len(dst.want)) }
	a.send(a.lane(), command{
		send:  func(s *queue.Stream) error { return s.Native(enqueue, dst.Buffer, src.Buffer) },
		apply: func() { copy(dst.want, src.want) }, buffers: []*buffer{dst.of, src.of},
	})
}

// register adopts a slice of the actor's own.
func (a *actor) register() {
	if info := a.dev.Info(); info.Backend == "levelzero" && !slices.Contains(info.FastPaths, registeredMemory) {
		return
	}
	// An allocation this large shares no page with another.
	const spare = 10_000
	want := words(a.length(), a.rng.Uint32())
	data := make([]uint32, spare+len(want))[a.rng.IntN(spare):][:len(want)]
	copy(data, want)
	// Clearing it shows a release that comes before the last command.
	b, err := memory.Register(a.dev, data, func() { clear(data) })
	a.ok(err)
	adopted := &buffer{Buffer: b, want: want, onHost: true}
	a.download(a.lane(), view{b, adopted, want})
	a.adopt(adopted)
}

// importBuffer adopts memory that another library has allocated, and frees at its release.
func (a *actor) importBuffer() {
	if !a.lends() || a.dev.Info().Backend == "host" {
		return
	}
	l, b := a.ownLane(), &buffer{want: make([]uint32, a.length())}
	a.ok(l.s.Native(func(h queue.Handles) error {
		addr, err := otherlib.Alloc(h, 4*len(b.want))
		if err != nil {
			return err
		}
		// A failure shows as a leak, unless the device is lost.
		free := func() { _ = otherlib.Free(h, addr) }
		b.Buffer, err = memory.Import[uint32](a.dev, addr, len(b.want), free)
		if err != nil {
			return errors.Join(err, otherlib.Free(h, addr))
		}
		return nil
	}))
	a.ok(l.s.Sync(a.ctx))
	a.upload(l, view{b.Buffer, b, b.want})
	a.adopt(b)
}
