package levelzero

import (
	"errors"
	"slices"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
)

// sideList takes commands that a stream keeps off its own list. That one waits
// for each of them, so it alone says when the stream is idle.
type sideList struct {
	engines *engineGroup
	list    uintptr // zero until first use
	// busy holds the detours that may still run, oldest first, and all every
	// event that was made for one.
	busy []detour
	all  []*event
}

// detour is the events of one command: the stream reached it, the side list
// finished it, and the stream went on, after which all three can be reused.
type detour struct{ reached, finished, rejoined *event }

// detourLocked runs one command on a side list, in the stream's order. send
// appends it, with an event to signal and an array of one event to wait for.
func (s *stream) detourLocked(side *sideList, send func(list, signal, waits uintptr) error) error {
	if side.list == 0 {
		list, err := s.dev.newList(side.engines, s.priority)
		if err != nil {
			return err
		}
		side.list = list
	}
	d, err := side.take(s.dev)
	if err != nil {
		return err
	}
	// After a failure below, the events stay unused until the stream closes.
	if err := s.barrierLocked(d.reached.handle); err != nil {
		return err
	}
	if err := send(side.list, d.finished.handle, s.oneHandleLocked(d.reached.handle)); err != nil {
		return err
	}
	if err := s.submitLocked(&ze.Fn.AppendBarrier, s.list, d.rejoined.handle, 1, s.oneHandleLocked(d.finished.handle)); err != nil {
		// Nothing else would keep the command's memory from being freed under it.
		return errors.Join(err, persist(d.finished.await))
	}
	side.busy = append(side.busy, d)
	return nil
}

// keptDetours is how many finished detours a side list keeps for reuse, after a burst of more.
const keptDetours = 16

// shed closes the events of finished detours that are too many to keep.
func (side *sideList) shed() error {
	for len(side.busy) > keptDetours {
		if done, err := side.busy[keptDetours].rejoined.Done(); !done {
			return err
		}
		d := side.busy[0]
		side.busy = slices.Delete(side.busy, 0, 1)
		side.all = slices.DeleteFunc(side.all, func(e *event) bool { return e == d.reached || e == d.finished || e == d.rejoined })
		if err := errors.Join(d.reached.Close(), d.finished.Close(), d.rejoined.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (side *sideList) take(dev *device) (detour, error) {
	if err := side.shed(); err != nil {
		return detour{}, err
	}
	if len(side.busy) > 0 {
		d := side.busy[0]
		if done, err := d.rejoined.Done(); err != nil {
			return detour{}, err
		} else if done {
			side.busy = slices.Delete(side.busy, 0, 1)
			return d, errors.Join(d.reached.Reset(), d.finished.Reset(), d.rejoined.Reset())
		}
	}
	var d detour
	for _, e := range []**event{&d.reached, &d.finished, &d.rejoined} {
		var err error
		if *e, err = dev.newEvent(false); err != nil {
			return detour{}, err
		}
		side.all = append(side.all, *e)
	}
	return d, nil
}

func (s *stream) closeSideLocked(side *sideList) (err error) {
	if side.list != 0 {
		err = s.submitLocked(&ze.Fn.ListDestroy, side.list)
	}
	for _, e := range side.all {
		err = errors.Join(err, e.Close())
	}
	return err
}
