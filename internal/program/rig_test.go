package program

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	_ "github.com/hoist-gpu/hoist/devices/host"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/manifest"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// gpu builds images of one format, and runs nothing.
type gpu struct {
	driver.Device
	format images.Format
	// maxLocal is the local memory that each kernel has for its arguments.
	maxLocal int
	// maxItems bounds the group of each kernel.
	maxItems int
	// onBuild, if set, is called as a module is built, and may refuse it.
	onBuild func(*driver.Build) error
	// onKernel, if set, is called as a kernel is made.
	onKernel func(name string)
}

func (g *gpu) Rank(img *images.Image) (int, error) {
	if img.Format != g.format {
		return 0, os.ErrInvalid
	}
	return 1, nil
}

func (g *gpu) Build(b *driver.Build) (driver.Module, error) {
	if g.onBuild != nil {
		if err := g.onBuild(b); err != nil {
			return nil, err
		}
	}
	return &module{gpu: g, build: b}, nil
}

// module keeps its images, as a driver may.
type module struct {
	driver.Module
	gpu   *gpu
	build *driver.Build
}

func (m *module) Close() error { return nil }

func (m *module) Global(int, string) (driver.Span, error) {
	return driver.Span{Ptr: driver.GoPtr(make([]byte, 64)), Size: 64}, nil
}

func (m *module) Kernel(_ int, name string, _ []driver.Slot) (driver.Kernel, error) {
	if m.gpu.onKernel != nil {
		m.gpu.onKernel(name)
	}
	return kernel{m.gpu.maxItems, m.gpu.maxLocal}, nil
}

type kernel struct{ maxItems, maxLocal int }

func (k kernel) Limits() driver.KernelLimits {
	return driver.KernelLimits{MaxItems: k.maxItems, Subgroup: 1, Multiple: 1, MaxLocal: k.maxLocal}
}

func (kernel) Resident(_ [3]uint32, local int) (int, error) { return local, nil }

// rig is a test with an engine of one gpu.
type rig struct {
	*testing.T
	gpu      *gpu
	dev      *device.Device
	registry *Registry
	packer   Packer
	close    func()
}

func start(t *testing.T) *rig {
	t.Helper()
	found := must(driver.Backends["host"](driver.Config{}))(t)
	engine := &device.Engine{Config: device.Config{Logger: slog.Default()}, Devices: 1}
	r := &rig{T: t, gpu: &gpu{Device: found[0], format: images.SPIRV, maxItems: 256, maxLocal: 1 << 16}}
	r.dev = device.New(r.gpu, engine, 0)
	r.registry = NewRegistry(engine, []*device.Device{r.dev})
	r.close = sync.OnceFunc(func() {
		r.registry.Close()
		r.dev.Refuse()
		require.NoError(t, r.dev.Close())
	})
	t.Cleanup(r.close)
	return r
}

// must stops the test on an error: must(f())(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

func (r *rig) load(src Source) *Handle {
	r.Helper()
	h := NewHandle(must(r.registry.Load(src))(r))
	r.Cleanup(func() { h.Program().Close() })
	return h
}

func (r *rig) bind(h *Handle, name string) *Bound {
	r.Helper()
	return must(must(h.Kernel(name))(r).On(r.dev))(r)
}

// pack checks a launch as a graph's Update does, so that it needs no stream.
func (r *rig) pack(b *Bound, args ...any) error {
	a := pool.Access{Device: r.dev, Holds: true}
	err := r.packer.Pack(b, &Grid{Spec{Unit: Groups, Extent: [3]int{1, 1, 1}}}, args, &a)
	for _, held := range a.Held {
		held.Drop()
	}
	return err
}

// fromFile is a source of one of the test kernels' images.
func (r *rig) fromFile(name string) Source {
	r.Helper()
	return Source{Images: [][]byte{must(os.ReadFile("../test/testkernels/" + name))(r)}}
}

// firstRelease has the Go kernel Number, which writes its only slice, as the first release compiled it.
func (r *rig) firstRelease() Source {
	r.Helper()
	return Source{
		Images:   [][]byte{must(os.ReadFile("../../cmd/hoist/testdata/gen/version1/kernels_gen.hoist"))(r)},
		Funcs:    map[string]any{"Number": func(Group, []int64) {}},
		Manifest: `{"version": 1, "kernels": {"Number": {"sizes": [8]}}}`,
	}
}

var compileScale = sync.OnceValues(func() (*compiler.Output, error) {
	return compiler.Compile(context.Background(), ".", "./testdata/scale")
})

// compiled has the Go kernel Scale, as SPIR-V and then as PTX. Its manifest lets either be left out.
func (r *rig) compiled() Source {
	r.Helper()
	out := must(compileScale())(r)
	described := must(manifest.Parse(out.Manifest))(r)
	described.Image = ""
	return Source{
		Images:   [][]byte{out.SPIRV, out.PTX},
		Funcs:    map[string]any{"Scale": func(Group, [3]int64, []int64, []int64) {}},
		Manifest: described.Encode(),
	}
}

func collected[T any](p weak.Pointer[T]) bool {
	runtime.GC()
	return p.Value() == nil
}
