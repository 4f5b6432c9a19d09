package levelzero

import (
	"bytes"
	"errors"
	"slices"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// graph is an in-order regular list, which its stream's mutex guards. Its
// copies stay on the compute engine, since a list has only one.
type graph struct {
	stream *stream
	list   uintptr
	// open reports that the list must be closed before it runs.
	open bool
	// frees and indirect are the platform's, from before the list was recorded.
	frees    uint64
	indirect uint32

	// What follows is set if the list is mutable. launches has an entry for each step.
	launches                 []recorded
	patch                    *patch
	arguments                []ze.MutableArgument
	patchAddr, argumentsAddr uintptr
	pins                     ffi.Pins
}

// recorded is what a launch in a mutable list has now.
type recorded struct {
	id           uint64
	groups, size [3]uint32
	args         []byte
}

// patch and graph.arguments are the links that an update's chain is made from.
type patch struct {
	head   ze.MutableCommands
	count  ze.MutableGroupCount
	size   ze.MutableGroupSize
	groups ze.GroupCount
}

const mutations = ze.MutateArguments | ze.MutateGroupCount | ze.MutateGroupSize

func (d *device) graphSupport() driver.GraphSupport {
	support := driver.GraphSupport{Native: d.platform.appendLists}
	if d.platform.mutableLists {
		var pins ffi.Pins
		defer pins.Unpin()
		mutable := &ze.MutableProperties{Header: ze.Header{Type: ze.TypeMutableProperties}}
		props := ze.DeviceProperties{Header: ze.Header{Type: ze.TypeDeviceProperties12, Next: ffi.Pin(&pins, mutable)}}
		result := d.api.Call(&ze.Fn.DeviceGetProperties, d.handle, uintptr(unsafe.Pointer(&props)))
		support.Updates = result == ze.Success && mutable.CommandFlags&mutations == mutations
	}
	return support
}

func (s *stream) NewGraph(steps []driver.Step) (driver.Graph, error) {
	d := s.dev
	g := &graph{stream: s, open: true, frees: d.platform.frees.Load(), indirect: d.platform.indirect.Load()}
	var pins ffi.Pins
	defer pins.Unpin()
	desc := ze.ListDesc{Header: ze.Header{Type: ze.TypeListDesc}, Ordinal: d.compute.ordinal, Flags: ze.ListInOrder}
	if d.graphs.Updates {
		desc.Next = ffi.Pin(&pins, &ze.MutableListDesc{Header: ze.Header{Type: ze.TypeMutableListDesc}})
	}
	if err := d.api.Do(&ze.Fn.ListCreate, d.context, d.handle, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&g.list))); err != nil {
		return nil, err
	}
	if d.graphs.Updates {
		g.prepareUpdates(steps)
	}
	for i := range steps {
		if err := g.record(i, &steps[i]); err != nil {
			return nil, errors.Join(err, g.Close())
		}
	}
	return g, nil
}

func (g *graph) prepareUpdates(steps []driver.Step) {
	slots := 1
	for i := range steps {
		if k, ok := steps[i].Launch.Kernel.(*kernel); ok {
			slots = max(slots, len(k.slots))
		}
	}
	g.launches, g.patch, g.arguments = make([]recorded, len(steps)), new(patch), make([]ze.MutableArgument, slots)
	g.patchAddr, g.argumentsAddr = ffi.Pin(&g.pins, g.patch), ffi.Pin(&g.pins, &g.arguments[0])
}

func (g *graph) record(i int, step *driver.Step) error {
	s, l := g.stream, &step.Launch
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case l.Kernel != nil:
	case len(step.Pattern) > 0:
		return s.fillLocked(g.list, step.Dst, step.Pattern, step.N)
	default:
		return s.doLocked(&ze.Fn.AppendMemoryCopy, g.list, step.Dst.Addr, step.Src.Addr, uintptr(step.N), 0, 0, 0)
	}
	if g.launches != nil {
		g.launches[i] = recorded{groups: l.Groups, size: l.Size, args: slices.Clone(l.Args)}
		desc := ze.MutableIDDesc{Header: ze.Header{Type: ze.TypeMutableIDDesc}, Flags: mutations}
		if err := s.dev.api.Do(&ze.Fn.ListNextCommandID, g.list, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&g.launches[i].id))); err != nil {
			return err
		}
	}
	k := l.Kernel.(*kernel)
	in := k.instanceFor(s)
	defer k.lock(in).Unlock()
	if err := s.prepareLocked(k, in, l); err != nil {
		return err
	}
	// These are the calls that mutable lists are specified for.
	if err := s.setLocked(k, in, l); err != nil {
		return err
	}
	return s.doLocked(&ze.Fn.AppendLaunchKernel, g.list, in.handle, s.groupsLocked(l), 0, 0, 0)
}

// Update sends what differs, in one chain. It changes the list, and no kernel handle.
func (g *graph) Update(step int, l *driver.Launch) error {
	s, have, p := g.stream, &g.launches[step], g.patch
	s.mu.Lock()
	defer s.mu.Unlock()
	var chain uintptr
	link := func(stype uint32, addr uintptr) ze.Header {
		header := ze.Header{Type: stype, Next: chain}
		chain = addr
		return header
	}
	s.args.Set(l.Args, 0)
	for i, slot := range slices.Backward(l.Kernel.(*kernel).slots) {
		if value := l.Args[slot.Offset:][:slot.Size]; !bytes.Equal(value, have.args[slot.Offset:][:slot.Size]) {
			a := &g.arguments[i]
			a.Header, a.Command, a.Index = link(ze.TypeMutableArgument, g.argumentsAddr+uintptr(i)*unsafe.Sizeof(*a)), have.id, uint32(i)
			a.Size, a.Value = s.argumentLocked(slot, value)
		}
	}
	if l.Groups != have.groups {
		p.groups = ze.GroupCount{X: l.Groups[0], Y: l.Groups[1], Z: l.Groups[2]}
		p.count = ze.MutableGroupCount{
			Header:  link(ze.TypeMutableGroupCount, g.patchAddr+unsafe.Offsetof(p.count)),
			Command: have.id, Count: g.patchAddr + unsafe.Offsetof(p.groups),
		}
	}
	if l.Size != have.size {
		p.size = ze.MutableGroupSize{
			Header:  link(ze.TypeMutableGroupSize, g.patchAddr+unsafe.Offsetof(p.size)),
			Command: have.id, X: l.Size[0], Y: l.Size[1], Z: l.Size[2],
		}
	}
	if chain == 0 {
		return nil
	}
	p.head.Header, g.open = ze.Header{Type: ze.TypeMutableCommands, Next: chain}, true
	if err := s.doLocked(&ze.Fn.ListUpdateCommands, g.list, g.patchAddr+unsafe.Offsetof(p.head)); err != nil {
		return err
	}
	have.groups, have.size, have.args = l.Groups, l.Size, append(have.args[:0], l.Args...)
	return nil
}

func (g *graph) Launch() error {
	s := g.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if g.open {
		if err := s.doLocked(&ze.Fn.ListClose, g.list); err != nil {
			return err
		}
		g.open = false
	}
	if err := s.enterLocked(&s.compute); err != nil {
		return err
	}
	return s.appendLocked(&ze.Fn.AppendLists, s.compute.list, 1, s.oneHandleLocked(g.list), 0, 0, 0)
}

// Stale also holds once a new kind of memory exists, to which the recorded
// launches have no indirect access.
func (g *graph) Stale() bool {
	p := g.stream.dev.platform
	return p.frees.Load() != g.frees || p.indirect.Load() != g.indirect
}

func (g *graph) Close() error {
	defer g.pins.Unpin()
	return g.stream.dev.api.Do(&ze.Fn.ListDestroy, g.list)
}
