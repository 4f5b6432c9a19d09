package bench

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// foreignCases measure Hoist with code and memory that are not its own.
func foreignCases() []benchCase {
	const size = 512 << 20
	cases := []benchCase{{name: "native", what: "a native function that does nothing, with three buffers, among many", prepare: native}}
	for _, direction := range []string{"up", "down"} {
		cases = append(cases, benchCase{
			name: "registered-" + direction + "/" + sizeName(size), bytes: size,
			what: "a copy " + direction + " with a registered slice, and a wait for it",
			applies: func(d devices.Info) bool {
				return slices.Contains(d.FastPaths, "registered memory") && hasMemory(8*size)(d)
			},
			prepare: func(r *rig) (operation, error) { return registered(r, size, direction == "up") },
		})
	}
	return cases
}

func native(r *rig) (operation, error) {
	s := r.stream()
	a, b, c := zeros[uint32](r, s, 1), zeros[uint32](r, s, 1), zeros[uint32](r, s, 1)
	var asked, ran int
	r.checks = append(r.checks, func() error {
		if ran != asked {
			return fmt.Errorf("%d of %d functions ran", ran, asked)
		}
		return nil
	})
	count := func(queue.Handles) error {
		ran++
		return nil
	}
	return func(n int) error {
		asked += n
		for range n {
			if err := s.Native(count, a, b, c); err != nil {
				return err
			}
		}
		return s.Sync(r.ctx)
	}, r.err
}

// registered compares a registered slice with a buffer from AllocPinned.
func registered(r *rig, bytes int, up bool) (operation, error) {
	s, want := r.stream(), ramp(bytes)
	onDevice, slice := zeros[uint32](r, s, len(want)), make([]uint32, len(want))
	own, errOwn := memory.Register(r.dev, slice, nil)
	pinned, errPinned := memory.AllocPinned[uint32](r.dev, len(want))
	r.closers = append(r.closers, own, pinned)
	copyWith := func(host memory.Buffer[uint32]) error {
		if up {
			return errors.Join(queue.Copy(s, onDevice, host), s.Sync(r.ctx))
		}
		return errors.Join(queue.Copy(s, host, onDevice), s.Sync(r.ctx))
	}
	r.fail(errors.Join(errOwn, errPinned))
	if up {
		copy(slice, want)
	} else {
		r.fail(queue.Upload(s, onDevice, want))
	}
	r.byHand = comparison{"pinned", func(n int) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = copyWith(pinned)
		}
		return err
	}}
	r.checks = append(r.checks, func() error {
		got := slice
		if up {
			// The baseline wrote last, and it sends other data.
			got = make([]uint32, len(want))
			if err := errors.Join(copyWith(own), queue.Download(s, got, onDevice), s.Sync(r.ctx)); err != nil {
				return err
			}
		}
		if !slices.Equal(want, got) {
			return errors.New("the data did not arrive whole")
		}
		return nil
	})
	return r.each(func() error { return copyWith(own) }), r.err
}
