package cuda

import (
	"errors"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// graph keeps its template, whose nodes name those of the executable.
type graph struct {
	stream         *stream
	template, exec uintptr
	nodes          []uintptr
}

// hasGraphs holds from CUDA 12 on. The other calls that a graph takes are older.
func hasGraphs() bool {
	return cu.Fn.GraphAddKernelNode.Present() && cu.Fn.GraphExecSetKernelNode.Present() && cu.Fn.GraphInstantiate.Present()
}

func (s *stream) NewGraph(steps []driver.Step) (driver.Graph, error) {
	g := &graph{stream: s, nodes: make([]uintptr, len(steps))}
	if err := s.api.Do(&cu.Fn.GraphCreate, uintptr(unsafe.Pointer(&g.template)), 0); err != nil {
		return nil, err
	}
	var pins ffi.Pins
	defer pins.Unpin()
	nodes := ffi.Pin(&pins, &g.nodes[0])
	var err error
	for i := 0; i < len(steps) && err == nil; i++ {
		proc, params := s.describe(&steps[i], &pins)
		// Each node depends on the one before.
		node, before, count := nodes+uintptr(i)*unsafe.Sizeof(nodes), uintptr(0), uintptr(0)
		if i > 0 {
			before, count = node-unsafe.Sizeof(nodes), 1
		}
		err = s.do(proc, node, g.template, before, count, params, s.api.PreludeArg)
	}
	if err == nil {
		err = s.api.Do(&cu.Fn.GraphInstantiate, uintptr(unsafe.Pointer(&g.exec)), g.template, 0)
	}
	if err != nil {
		return nil, errors.Join(err, s.do(&cu.Fn.GraphDestroy, g.template))
	}
	return g, nil
}

// describe returns the call that adds a step's node, and the address of its parameters.
func (s *stream) describe(step *driver.Step, pins *ffi.Pins) (*ffi.Proc, uintptr) {
	switch n := uintptr(step.N); {
	case step.Launch.Kernel != nil:
		return &cu.Fn.GraphAddKernelNode, s.kernelNode(&step.Launch)
	case len(step.Pattern) > 0:
		node := &cu.MemsetNode{Dst: step.Dst.Addr, ElemSize: uint32(len(step.Pattern)), Width: n / uintptr(len(step.Pattern)), Height: 1}
		for i, b := range step.Pattern {
			node.Value |= uint32(b) << (8 * i)
		}
		return &cu.Fn.GraphAddMemsetNode, ffi.Pin(pins, node)
	default:
		return &cu.Fn.GraphAddMemcpyNode, ffi.Pin(pins, &cu.Memcpy3D{
			SrcType: cu.MemoryUnified, SrcDevice: step.Src.Addr, DstType: cu.MemoryUnified, DstDevice: step.Dst.Addr,
			Width: n, Height: 1, Depth: 1,
		})
	}
}

// kernelNode returns the address of l's parameters, valid until the stream's next command.
func (s *stream) kernelNode(l *driver.Launch) uintptr {
	k, shared := s.place(l)
	s.node = cu.KernelNode{
		Func: k.handle, GridX: l.Groups[0], GridY: l.Groups[1], GridZ: l.Groups[2],
		BlockX: l.Size[0], BlockY: l.Size[1], BlockZ: l.Size[2], Shared: uint32(shared), Params: s.args.TableAddr,
	}
	return s.nodeAddr
}

func (g *graph) Update(step int, l *driver.Launch) error {
	return g.stream.do(&cu.Fn.GraphExecSetKernelNode, g.exec, g.nodes[step], g.stream.kernelNode(l))
}

func (g *graph) Launch() error { return g.stream.do(&cu.Fn.GraphLaunch, g.exec, g.stream.handle) }

// Stale is false because a kernel's pointers are only numbers to the driver.
func (g *graph) Stale() bool { return false }

func (g *graph) Close() error {
	return errors.Join(g.stream.do(&cu.Fn.GraphExecDestroy, g.exec), g.stream.do(&cu.Fn.GraphDestroy, g.template))
}
