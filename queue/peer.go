package queue

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
)

// CopyPeer is [Copy] where one of the buffers may be of another device of the
// same engine. The copy is direct if the driver can do that, and otherwise goes
// through the host. Either way it runs in the order of s alone, so use an event
// to order it with work on the other device.
func CopyPeer[T any](s *Stream, dst, src memory.Buffer[T]) error {
	if err := s.err(); err != nil {
		return err
	}
	to, err := holdAny(refOf(dst), true)
	if err != nil {
		return fmt.Errorf("copy's destination: %w", err)
	}
	defer to.Drop()
	from, err := holdAny(refOf(src), false)
	if err != nil {
		return fmt.Errorf("copy's source: %w", err)
	}
	defer from.Drop()
	if err := checkCopy(dst, src); err != nil {
		return err
	}
	return s.copyPeer(to, from)
}

func (s *Stream) copyPeer(dst, src pool.Ref) error {
	own, far := s.core.dev, src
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
		return s.copy(dst, src)
	}
	if s.core.recording != nil {
		return errRecording
	}
	if peer, ok := own.Driver.(driver.Peer); ok && far.Kind() == driver.DeviceMemory && peer.CanReach(other.Driver) {
		return s.copy(dst, src)
	}
	core, err := newStream(other)
	if err != nil {
		return err
	}
	defer core.Shut()
	helper := &Stream{core: core, scope: &scope{dev: other}}
	if err := helper.follow(s); err != nil {
		return err
	}
	if src.Device() == own {
		err = relay(helper, dst, s, src)
	} else {
		err = relay(s, dst, helper, src)
	}
	if err != nil {
		return err
	}
	return s.follow(helper)
}

// follow holds s until the commands so far of other have finished.
func (s *Stream) follow(other *Stream) error {
	e, err := other.Record()
	if err != nil {
		return err
	}
	return s.WaitFor(e)
}

// relayPiece is what passes through the host at a time.
const relayPiece = 16 << 20

// relay copies src, on reader's device, to dst, on writer's. Each device has a
// pinned buffer, so the next piece comes in while the last goes out.
func relay(writer *Stream, dst pool.Ref, reader *Stream, src pool.Ref) error {
	size := min(src.Size(), relayPiece)
	in, err := memory.AllocPinned[byte](reader.Device(), size)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := memory.AllocPinned[byte](writer.Device(), size)
	if err != nil {
		return err
	}
	defer out.Close()
	for offset := 0; offset < src.Size(); offset += size {
		n := min(size, src.Size()-offset)
		arrived, leaving := refOf(in).Slice(0, n), refOf(out).Slice(0, n)
		for _, step := range []func() error{
			func() error { return reader.copy(arrived, src.Slice(offset, n)) },
			func() error { return writer.follow(reader) },
			func() error { return writer.copyAs(opHostCopy, leaving, arrived) },
			func() error { return reader.follow(writer) },
			func() error { return writer.copy(dst.Slice(offset, n), leaving) },
		} {
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}
