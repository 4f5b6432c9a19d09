package fused

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/internal/report"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var prog *Kernels

func TestMain(m *testing.M) { rig.Main(m, LoadKernels, &prog) }

// bench is a test that hands launches straight to a driver.
type bench struct {
	*rig.Rig
	dev  *device.Device
	prog *Kernels
	// fake is nil on a real driver.
	fake *fakedriver.GPU
	// readers has a function for each buffer so far, which returns its bytes.
	readers []func() []byte
}

// start uses the device under test if that has a driver, and otherwise the fake one.
func start(t *testing.T) *bench {
	t.Helper()
	if rig.Target == rig.Host || rig.Target.Info().Backend == rig.Checker {
		return startFake(t)
	}
	return startOn(t, rig.Target, prog)
}

func startFake(t *testing.T) *bench {
	t.Helper()
	fake := fakedriver.Use(t)
	fake.Learn(_KernelsSource())
	eng := rig.Must(engine.Open(engine.Options{}))(t)
	t.Cleanup(func() { assert.NoError(t, eng.Close()) })
	b := startOn(t, eng.Devices()[0], rig.Must(LoadKernels(eng))(t))
	b.fake = fake.GPU(0)
	return b
}

func startOn(t *testing.T, dev devices.Device, prog *Kernels) *bench {
	t.Helper()
	return &bench{Rig: rig.StartOn(t, dev), dev: rig.Must(device.Of(dev))(t), prog: prog}
}

func (b *bench) bind(name string) *program.Bound {
	b.Helper()
	return rig.Must((*program.Kernel)(rig.Must(b.prog.Kernel(name))(b)).On(b.dev))(b)
}

// entry waits for a kernel's fused entry.
func (b *bench) entry(k *program.Bound) *program.Fused {
	b.Helper()
	require.True(b, k.CanFuse())
	require.Eventually(b, func() bool { return k.Fused() != nil }, time.Minute, time.Millisecond)
	return k.Fused()
}

// slack is how many elements follow a buffer. They are compared too, so that a write past its end shows.
const slack = 256

// buffer returns n elements from f.
func buffer[T any](b *bench, n int, f func(int) T) memory.Buffer[T] {
	b.Helper()
	data := make([]T, n+slack)
	for i := range n {
		data[i] = f(i)
	}
	whole := rig.Must(memory.Alloc[T](b.Stream.Device(), len(data)))(b)
	b.Cleanup(func() { whole.Close() })
	b.OK(queue.Upload(b.Stream, whole, data))
	b.readers = append(b.readers, func() []byte {
		b.OK(queue.Download(b.Stream, data, whole))
		b.OK(b.Sync())
		return rig.Must(binary.Append(nil, binary.LittleEndian, data))(b)
	})
	return rig.Must(whole.View(0, n))(b)
}

func zeros[T any](b *bench, n int) memory.Buffer[T] {
	b.Helper()
	return buffer(b, n, func(int) (zero T) { return zero })
}

func (b *bench) block(kind driver.MemoryKind, size int) driver.Ptr {
	b.Helper()
	block := rig.Must(pool.Of(b.dev).Get(kind, size, nil))(b)
	b.Cleanup(block.Put)
	return block.Ptr
}

// call is the grid and the arguments of a launch.
type call struct {
	grid kernels.Grid
	args []any
}

func over(grid kernels.Grid, args ...any) call { return call{grid, args} }

// pack holds the buffers as a graph does, so that it needs no stream.
func (b *bench) pack(k *program.Bound, c call) *driver.Launch {
	b.Helper()
	var packer program.Packer
	a := pool.Access{Device: b.dev, Holds: true}
	b.OK(packer.Pack(k, (*program.Grid)(&c.grid), c.args, &a))
	for _, held := range a.Held {
		b.Cleanup(held.Drop)
	}
	return &packer.Launch
}

// outcome is what some launches have left.
type outcome struct {
	buffers [][]byte
	// failures has one for each launch, which is zero unless it failed.
	failures []report.Failure
}

// run has send enqueue the launches, each with a record of its own, and waits for them.
func (b *bench) run(k *program.Bound, calls func() []call, send func(driver.Stream, []*driver.Launch)) (out outcome) {
	b.Helper()
	b.readers = nil
	var launches []*driver.Launch
	var records [][]byte
	for _, c := range calls() {
		l := b.pack(k, c)
		launches = append(launches, l)
		records = append(records, b.arm(l))
	}
	b.OK(b.Sync())
	s := rig.Must(b.dev.Driver.NewStream(driver.StreamOptions{}))(b)
	send(s, launches)
	b.OK(s.Close())
	for _, record := range records {
		failure := report.Read(record)
		if !report.IsCode(failure.Code) {
			failure = report.Failure{}
		}
		out.failures = append(out.failures, failure)
	}
	for _, read := range b.readers {
		out.buffers = append(out.buffers, read())
	}
	return out
}

// arm returns the record that l reports to, if it is checked.
func (b *bench) arm(l *driver.Launch) []byte {
	p := b.block(driver.PinnedMemory, report.Size)
	record := p.Bytes(report.Size)
	clear(record)
	binary.LittleEndian.PutUint32(record, report.Open)
	if b.dev.Traits.AtomicsFault[driver.PinnedMemory] {
		binary.LittleEndian.PutUint32(record, report.OpenWithoutAtomics)
	}
	if l.Checked {
		l.ReportTo(p)
	}
	return record
}

func (b *bench) runPlain(k *program.Bound, calls func() []call) outcome {
	b.Helper()
	return b.run(k, calls, func(s driver.Stream, launches []*driver.Launch) {
		for _, l := range launches {
			b.OK(s.Launch(l))
		}
	})
}

func (b *bench) runFused(k *program.Bound, calls func() []call) outcome {
	b.Helper()
	f := b.entry(k)
	return b.run(k, calls, func(s driver.Stream, launches []*driver.Launch) {
		size := len(launches) * f.RowSize()
		staging, table := b.block(driver.PinnedMemory, size), b.block(driver.DeviceMemory, size)
		var most [3]uint32
		for i, l := range launches {
			require.True(b, f.Takes(l) && f.Alike(launches[0], l))
			f.PutRow(staging.Bytes(size)[i*f.RowSize():], l)
			for axis, n := range l.Groups {
				most[axis] = max(most[axis], n)
			}
		}
		require.True(b, f.Fits(len(launches), most))
		var fused driver.Launch
		f.Describe(&fused, launches[0], table, len(launches), most)
		b.OK(s.Copy(table, staging, size))
		b.OK(s.Launch(&fused))
	})
}

// both runs the calls as plain launches, and then new ones as a fused launch.
func (b *bench) both(kernel string, calls func() []call) (plain, fused outcome) {
	b.Helper()
	k := b.bind(kernel)
	b.entry(k) // A driver that executes nothing still builds it.
	rig.NeedExecution(b.T)
	return b.runPlain(k, calls), b.runFused(k, calls)
}

// agree checks that both ways leave the same bits, and fail no check.
func (b *bench) agree(kernel string, calls func() []call) {
	b.Helper()
	plain, fused := b.both(kernel, calls)
	assert.Equal(b, make([]report.Failure, len(plain.failures)), plain.failures)
	assert.Equal(b, plain, fused)
}
