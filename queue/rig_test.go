package queue_test

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/internal/test/reliability"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	// patience turns a hang into a failure. No test that passes comes near it.
	patience = 30 * time.Second
	// window is the number of unfinished commands that a stream gives its driver.
	window = 512
	// words is the length of most buffers.
	words = 16
)

// rig is a test with an engine on a fake GPU, the test kernels and a stream.
type rig struct {
	*testing.T
	ctx  context.Context
	fake *fakedriver.Driver
	gpu  *fakedriver.GPU
	eng  *engine.Engine
	dev  devices.Device
	prog *kernels.Program
	s    *queue.Stream
	// native has the driver's side of each stream that the rig made.
	native map[*queue.Stream]*fakedriver.Stream
}

func start(t *testing.T) *rig { return startWith(t, engine.Options{}) }

// startWith opens the GPUs, or else one, and the CPU. The rig is on the first device.
func startWith(t *testing.T, opts engine.Options, gpus ...fakedriver.Options) *rig {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx, fake: fakedriver.Use(t, gpus...), native: map[*queue.Stream]*fakedriver.Stream{}}
	r.gpu = r.fake.GPU(0)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	r.eng = must(engine.Open(opts))(t)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		assert.NoError(t, r.eng.Shutdown(ctx), "closing the engine")
	})
	r.dev = r.eng.Devices()[0]
	r.prog = must(r.eng.LoadSource(testkernels.Source()))(t)
	r.s = r.stream()
	return r
}

// withEachSignOfProgress runs f on a GPU with a counter, and on one with only events.
func withEachSignOfProgress(t *testing.T, f func(r *rig)) {
	t.Run("counter", func(t *testing.T) { f(start(t)) })
	t.Run("events", func(t *testing.T) { f(startWith(t, engine.Options{}, fakedriver.Options{NoCounter: true})) })
}

// must stops the test on an error: must(f())(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

// errOf drops a result.
func errOf[T any](_ T, err error) error { return err }

func (r *rig) ok(err error) {
	r.Helper()
	require.NoError(r, err)
}

func (r *rig) sync() {
	r.Helper()
	r.ok(r.s.Sync(r.ctx))
}

func (r *rig) stream() *queue.Stream {
	s := must(queue.NewStream(r.dev))(r)
	if r.dev.Info().Type != devices.CPU {
		open := r.gpu.Streams()
		r.native[s] = open[len(open)-1]
	}
	return s
}

// stall holds the commands that s is given from now on, on the device.
func (r *rig) stall(s *queue.Stream) (release func()) { return r.gate(r.native[s].Stall()) }

// gate returns release, and also calls it if the test ends or hangs first.
func (r *rig) gate(release func()) func() {
	context.AfterFunc(r.ctx, release)
	r.Cleanup(release)
	return release
}

// eventually waits for a condition that nothing signals.
func (r *rig) eventually(what string, met func() bool) {
	r.Helper()
	for !met() {
		require.NoError(r, r.ctx.Err(), "waiting until %s", what)
		time.Sleep(100 * time.Microsecond)
	}
}

// callsDuring returns how many calls of a kind the GPU got while f ran.
func (r *rig) callsDuring(call fakedriver.Call, f func()) int {
	before := r.gpu.Calls(call)
	f()
	return r.gpu.Calls(call) - before
}

// buffer returns a device buffer that already holds value in every word.
func (r *rig) buffer(value uint32) memory.Buffer[uint32] {
	b := must(memory.Alloc[uint32](r.dev, words))(r)
	r.ok(queue.Fill(r.s, b, value))
	r.sync()
	return b
}

// expect checks that every word of b is want, once the commands of r.s have finished.
func (r *rig) expect(want uint32, b memory.Buffer[uint32]) {
	r.Helper()
	got := make([]uint32, b.Len())
	r.ok(queue.Download(r.s, got, b))
	r.sync()
	assert.Equal(r, slices.Repeat([]uint32{want}, len(got)), got)
}

// mix launches a kernel for each value. Their result depends on their order, and mixed predicts it.
func (r *rig) mix(s *queue.Stream, b memory.Buffer[uint32], values ...uint32) error {
	k, err := r.prog.Kernel("mix_in")
	if err != nil {
		return err
	}
	for _, value := range values {
		if err := s.Launch(k, kernels.Over(b.Len()).Group(words), b, value, int32(b.Len())); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) mixInBatch(s *queue.Stream, b memory.Buffer[uint32], values ...uint32) error {
	return s.Batch(func() error { return r.mix(s, b, values...) })
}

func (r *rig) mixGraph(b memory.Buffer[uint32], values ...uint32) *queue.Graph {
	return must(queue.NewGraph(r.dev, func(s *queue.Stream) error { return r.mix(s, b, values...) }))(r)
}

func mixed(word uint32, values ...uint32) uint32 {
	for _, value := range values {
		word = word*31 + value
	}
	return word
}

// series returns n numbers that count up from first.
func series(first uint32, n int) []uint32 {
	values := make([]uint32, n)
	for i := range values {
		values[i] = first + uint32(i)
	}
	return values
}

// checkedKernels loads kernels that are compiled from Go, and report failed checks.
func (r *rig) checkedKernels() *reliability.Kernels {
	return must(reliability.LoadKernels(r.eng, func(src *kernels.Source) { r.fake.Learn(*src) }))(r)
}
