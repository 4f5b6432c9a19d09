package cuda

import (
	"encoding/binary"
	"errors"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

type stream struct {
	dev    *device
	api    *cu.Caller
	queue  *queue
	handle uintptr // the queue's, copied because every command needs it
	args   ffi.Scratch
	// placed is the kernel whose arguments the table of args points to.
	placed *kernel
	// again, if set, is that kernel too, and relaunch is ready to launch it.
	again            *kernel
	relaunch, record ffi.Block
	// These report that those blocks can be used.
	relaunches, records bool
	// config, node and capture are pinned at these addresses, with the rest of the stream.
	config                            launchConfig
	node                              cu.KernelNode
	capture                           uint32
	configAddr, nodeAddr, captureAddr uintptr
	pins                              ffi.Pins
	// Commands and Idle run concurrently, so each has a block.
	submit, poll ffi.Block
}

func (d *device) NewStream(o driver.StreamOptions) (driver.Stream, error) {
	api, err := d.context()
	if err != nil {
		return nil, err
	}
	q, err := queueFor(api, o)
	if err != nil {
		return nil, err
	}
	s := &stream{dev: d, api: api, queue: q, handle: q.handle}
	s.config.Stream, s.configAddr = s.handle, ffi.Pin(&s.pins, &s.config)
	// From CUDA 12 on, a launch takes its context from its stream.
	launcher := api
	if d.version[0] >= 12 {
		launcher = &d.bare
	}
	s.relaunches = launcher.Prepare(&s.relaunch, &cu.Fn.LaunchKernelEx)
	s.records = api.Prepare(&s.record, &cu.Fn.EventRecord)
	s.record[1] = s.handle
	s.nodeAddr = ffi.Pin(&s.pins, &s.node)
	s.captureAddr = ffi.Pin(&s.pins, &s.capture)
	if !d.counts {
		return s, nil
	}
	counter, err := d.counters.take(d)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return &countingStream{stream: s, counter: counter}, nil
}

func (s *stream) do(p *ffi.Proc, args ...uintptr) error {
	return s.api.CallWith(&s.submit, p, args...).Err(p)
}

// place puts l's arguments in s.args.
func (s *stream) place(l *driver.Launch) (k *kernel, shared int) {
	k = l.Kernel.(*kernel)
	if k == s.placed && !k.hasLocal {
		s.args.Overwrite(l.Args)
	} else {
		s.placed, s.again = k, nil
		shared = k.place(&s.args, l.Args)
	}
	return k, shared
}

// Launch has a shortcut for the kernel that it launched last. A driver's launch
// empties the processor's caches, so each function on the way shows in its time.
func (s *stream) Launch(l *driver.Launch) error {
	if k := l.Kernel.(*kernel); k != s.again || l.Cooperative {
		return s.launchAny(l)
	}
	s.args.Overwrite(l.Args)
	s.config.setGeometry(l)
	if cu.Result(s.relaunch.Call()) == cu.Success {
		return nil
	}
	// Nothing was launched. If that was for want of a context, it is set from here on.
	s.relaunches = s.api.Prepare(&s.relaunch, &cu.Fn.LaunchKernelEx)
	return s.launchAny(l)
}

type launchConfig struct{ cu.LaunchConfig }

func (c *launchConfig) setGeometry(l *driver.Launch) {
	c.GridX, c.GridY, c.GridZ = l.Groups[0], l.Groups[1], l.Groups[2]
	c.BlockX, c.BlockY, c.BlockZ = l.Size[0], l.Size[1], l.Size[2]
}

func (s *stream) launchAny(l *driver.Launch) error {
	k, shared := s.place(l)
	// The driver turns the older calls into this one.
	if proc := &cu.Fn.LaunchKernelEx; proc.Present() && !l.Cooperative {
		s.config.setGeometry(l)
		s.config.Shared = uint32(shared)
		if s.relaunches && !k.hasLocal {
			s.again = k
			s.relaunch[0], s.relaunch[1], s.relaunch[2] = s.configAddr, k.handle, s.args.TableAddr
		}
		return s.do(proc, s.configAddr, k.handle, s.args.TableAddr, 0)
	}
	proc := &cu.Fn.LaunchKernel
	if l.Cooperative {
		proc = &cu.Fn.LaunchCooperativeKernel // the same arguments, less the last
	}
	return s.do(proc, k.handle,
		uintptr(l.Groups[0]), uintptr(l.Groups[1]), uintptr(l.Groups[2]),
		uintptr(l.Size[0]), uintptr(l.Size[1]), uintptr(l.Size[2]),
		uintptr(shared), s.handle, s.args.TableAddr, 0)
}

func (s *stream) Copy(dst, src driver.Ptr, n int) error {
	return s.do(&cu.Fn.MemcpyAsync, dst.Addr, src.Addr, uintptr(n), s.handle)
}

func (s *stream) Fill(dst driver.Ptr, pattern []byte, n int) error {
	proc, value := &cu.Fn.MemsetD8Async, uintptr(pattern[0])
	switch len(pattern) {
	case 2:
		proc, value = &cu.Fn.MemsetD16Async, uintptr(binary.LittleEndian.Uint16(pattern))
	case 4:
		proc, value = &cu.Fn.MemsetD32Async, uintptr(binary.LittleEndian.Uint32(pattern))
	}
	return s.do(proc, dst.Addr, value, uintptr(n/len(pattern)), s.handle)
}

func (s *stream) Prefetch(p driver.Ptr, n int) error {
	if s.dev.system.exclusive || !cu.Fn.MemPrefetchAsync.Present() {
		return nil // only a hint
	}
	// A CUmemLocation, two 32-bit fields, is passed in one register.
	location := uintptr(cu.LocationDevice | uint64(s.dev.ordinal)<<32)
	return s.do(&cu.Fn.MemPrefetchAsync, p.Addr, uintptr(n), location, 0, s.handle)
}

func (s *stream) Record(e driver.Event) error {
	if !s.records {
		return s.do(&cu.Fn.EventRecord, e.(*event).handle, s.handle)
	}
	s.record[0] = e.(*event).handle
	if result := cu.Result(s.record.Call()); result != cu.Success {
		return result.Err(&cu.Fn.EventRecord)
	}
	return nil
}

func (s *stream) Wait(e driver.Event) error {
	return s.do(&cu.Fn.StreamWaitEvent, s.handle, e.(*event).handle, 0)
}

// Idle counts the commands of every stream on the same queue, since the driver
// cannot tell them apart.
func (s *stream) Idle() (bool, error) { return s.dev.query(&s.poll, &cu.Fn.StreamQuery, s.handle) }

func (d *device) query(b *ffi.Block, p *ffi.Proc, handle uintptr) (bool, error) {
	result := d.api.CallWith(b, p, handle)
	if result == cu.NotReady {
		return false, nil
	}
	d.printer.flush(d)
	return result == cu.Success, result.Err(p)
}

// Close also waits for what other streams have put on the same queue so far.
func (s *stream) Close() error {
	s.args.Close()
	s.pins.Unpin()
	return errors.Join(s.do(&cu.Fn.StreamSynchronize, s.handle), s.queue.release(s.api))
}
