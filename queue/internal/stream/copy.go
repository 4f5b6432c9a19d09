package stream

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Copy is a copy between two buffers.
type Copy struct {
	Dst, Src pool.Ref
	// These count elements, and must be equal.
	DstLen, SrcLen int
	// Peer allows one of the buffers to be of another device.
	Peer bool
}

// Copy enqueues c.
func (h *Handle) Copy(c *Copy) error {
	hold := h.hold
	if c.Peer {
		if err := h.Err(); err != nil {
			return err
		}
		hold = holdOnAnyDevice
	}
	dst, err := hold(c.Dst, writing)
	if err != nil {
		return fmt.Errorf("copy's destination: %w", err)
	}
	defer dst.Drop()
	src, err := hold(c.Src, reading)
	if err != nil {
		return fmt.Errorf("copy's source: %w", err)
	}
	defer src.Drop()
	switch {
	case c.DstLen != c.SrcLen:
		return fmt.Errorf("copy: %w: the source has %d elements, and the destination %d", devices.ErrBadArgument, c.SrcLen, c.DstLen)
	case dst.Device() == src.Device() && dst.Span().Overlaps(src.Span()), dst.SharesWith(src.Span()):
		return fmt.Errorf("copy: %w: the source and the destination overlap", devices.ErrBadArgument)
	case c.Peer:
		return h.copyPeer(dst, src)
	}
	return h.copy(dst, src)
}

// copy takes held buffers that the stream's device can reach.
func (h *Handle) copy(dst, src pool.Ref) error {
	if dst.Size() == 0 {
		return nil
	}
	c := command{op: opCopy}
	if h.hostCopies(dst) && h.hostCopies(src) {
		c.op = opHostCopy
	}
	return h.submitCopy(&c, dst, src)
}

func (h *Handle) submitCopy(c *command, dst, src pool.Ref) error {
	d, err := h.begin()
	if err != nil {
		return err
	}
	to, err := dst.UsePeer(&d.access)
	if err != nil {
		return h.end(c, err)
	}
	from, err := src.UsePeer(&d.access)
	c.dst = to.Ptr
	c.src = from.Ptr
	c.n = to.Size
	return h.end(c, err)
}

// copyPeer takes held buffers of any devices.
func (h *Handle) copyPeer(dst, src pool.Ref) error {
	own, far := h.scope.dev, src
	if src.Device() == own {
		far = dst
	} else if dst.Device() != own {
		return fmt.Errorf("copy: %w: neither buffer belongs to %s, the stream's device", devices.ErrBadArgument, own.Props.ID)
	}
	other := far.Device()
	if other.Engine != own.Engine {
		return fmt.Errorf("copy: %w", far.Foreign(own))
	}
	if err := other.Err(); err != nil {
		return err
	}
	if other == own || dst.Size() == 0 {
		return h.copy(dst, src)
	}
	if h.recorder != nil {
		return errRecording
	}
	peer, ok := own.Driver.(driver.Peer)
	if ok && far.Kind() == driver.DeviceMemory && peer.CanReach(other.Driver) {
		return h.copy(dst, src)
	}
	return h.submitCopy(&command{op: opRelay, relay: newRelay(dst, src)}, dst, src)
}
