package levelzero

import (
	"errors"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ze"
)

// copier is a stream's list on the copy engine. The stream's own list waits
// for each copy there, so it alone says when the stream is idle.
type copier struct {
	list uintptr
	// busy holds the detours that may still run, oldest first, and all every
	// event that was made for one.
	busy []detour
	all  []*event
}

// detour is the events of one copy: the stream reached it, the copy engine
// finished it, and the stream went on, after which all three can be reused.
type detour struct{ reached, copied, rejoined *event }

func (s *stream) copyOnEngineLocked(dst, src driver.Ptr, n int) error {
	c := &s.copier
	if c.list == 0 {
		list, err := s.dev.newList(&s.dev.copy)
		if err != nil {
			return err
		}
		c.list = list
	}
	d, err := c.take(s.dev)
	if err != nil {
		return err
	}
	// After a failure below, the events stay unused until the stream closes.
	if err := s.barrierLocked(d.reached.handle); err != nil {
		return err
	}
	if err := s.doLocked(&ze.Fn.AppendMemoryCopy, c.list, dst.Addr, src.Addr, uintptr(n),
		d.copied.handle, 1, s.oneHandleLocked(d.reached.handle)); err != nil {
		return err
	}
	if err := s.doLocked(&ze.Fn.AppendBarrier, s.list, d.rejoined.handle, 1, s.oneHandleLocked(d.copied.handle)); err != nil {
		// Nothing else would keep the copy's memory from being freed under it.
		return errors.Join(err, persist(d.copied.await))
	}
	c.busy = append(c.busy, d)
	return nil
}

func (c *copier) take(dev *device) (detour, error) {
	if len(c.busy) > 0 {
		d := c.busy[0]
		if done, err := d.rejoined.Done(); err != nil {
			return detour{}, err
		} else if done {
			c.busy = c.busy[1:]
			return d, errors.Join(d.reached.Reset(), d.copied.Reset(), d.rejoined.Reset())
		}
	}
	var d detour
	for _, e := range []**event{&d.reached, &d.copied, &d.rejoined} {
		var err error
		if *e, err = dev.newEvent(false); err != nil {
			return detour{}, err
		}
		c.all = append(c.all, *e)
	}
	return d, nil
}

func (s *stream) closeCopierLocked() (err error) {
	if s.copier.list != 0 {
		err = s.doLocked(&ze.Fn.ListDestroy, s.copier.list)
	}
	for _, e := range s.copier.all {
		err = errors.Join(err, e.Close())
	}
	return err
}
