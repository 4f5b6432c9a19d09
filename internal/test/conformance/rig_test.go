package conformance_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// patience turns a hang into a failure. No test that passes comes near it.
const patience = time.Minute

// rig is a test with an engine, the test kernels and a stream on the first device.
type rig struct {
	*testing.T
	ctx  context.Context
	rng  *rand.Rand
	log  *recorder
	eng  *engine.Engine
	dev  devices.Device
	prog *kernels.Program
	s    *queue.Stream
}

// checkLeaks fails the test if it ends with more goroutines, native handles or
// violations than it has now.
func checkLeaks(t *testing.T) {
	goroutines := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, goroutines) })
	if onFake() {
		t.Cleanup(func() { assert.Empty(t, fake.TakeViolations(), "violations that the fake driver saw") })
	}
	if !zetest.Present() {
		return
	}
	handles, violations := liveHandles(), zetest.Violations()
	t.Cleanup(func() {
		zetest.Restore()
		assert.Equal(t, handles, liveHandles(), "native handles leaked")
		assert.Equal(t, violations, zetest.Violations(), "the last violation: %s", zetest.LastViolation())
	})
}

func liveHandles() map[string]int {
	live := map[string]int{}
	for _, kind := range []string{"context", "list", "queue", "pool", "event", "module", "kernel", "log", "memory"} {
		live[kind] = zetest.Live(kind)
	}
	return live
}

func start(t *testing.T) *rig { t.Helper(); return startWith(t, engine.Options{}) }

// startRunning is start for a test of what commands do.
func startRunning(t *testing.T) *rig { t.Helper(); needExecution(t); return start(t) }

// startTraced is start with the driver's calls counted in r.log.
func startTraced(t *testing.T) *rig {
	t.Helper()
	return startWith(t, engine.Options{Logger: slog.New(&recorder{trace: true})})
}

func startWith(t *testing.T, opts engine.Options) *rig {
	t.Helper()
	checkLeaks(t)
	return open(t, opts)
}

// another returns a rig with a second engine. The leak check of the first covers both.
func (r *rig) another() *rig { r.Helper(); return open(r.T, engine.Options{}) }

func open(t *testing.T, opts engine.Options) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	if opts.Logger == nil {
		opts.Logger = slog.New(new(recorder))
	}
	r := &rig{T: t, ctx: ctx, rng: rand.New(rand.NewPCG(seed, 0)), log: opts.Logger.Handler().(*recorder)}
	r.eng = must(engine.Open(opts))(t)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		assert.NoError(t, r.eng.Shutdown(ctx), "closing the engine")
		if t.Failed() {
			t.Logf("on %s with seed %d, the engine logged:\n%s", r.dev, seed, r.log.text())
		}
	})
	r.dev = r.eng.Devices()[0]
	r.prog = must(r.eng.LoadSource(testkernels.Source()))(t)
	r.s = r.stream()
	return r
}

// run runs a subtest that shares r's engine, and so its build, but has its own stream.
func (r *rig) run(name string, f func(r *rig)) {
	r.Run(name, func(t *testing.T) {
		sub := *r
		sub.T, sub.rng = t, rand.New(rand.NewPCG(seed, 0))
		sub.s = sub.stream()
		defer sub.s.Close()
		f(&sub)
	})
}

// on returns r with another of its engine's devices.
func (r *rig) on(dev devices.Device) *rig {
	other := *r
	other.dev = dev
	other.s = other.stream()
	return &other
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
	if err != nil {
		r.Helper()
		require.NoError(r, err)
	}
}

// refused checks the kind of err, and that its text has each of the words.
func refused(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if assert.ErrorIs(t, err, kind) {
		for _, word := range words {
			assert.ErrorContains(t, err, word)
		}
	}
}

func (r *rig) stream() *queue.Stream { r.Helper(); return must(queue.NewStream(r.dev))(r) }

func (r *rig) kernel(name string) *kernels.Kernel { r.Helper(); return must(r.prog.Kernel(name))(r) }

// goKernel loads a kernel that only the CPU runs.
func (r *rig) goKernel(f any) *kernels.Kernel {
	r.Helper()
	prog := must(r.eng.LoadSource(kernels.Source{Funcs: map[string]any{"custom": f}}))(r)
	return must(prog.Kernel("custom"))(r)
}

func (r *rig) launch(name string, grid kernels.Grid, args ...any) {
	r.Helper()
	r.ok(r.s.Launch(r.kernel(name), grid, args...))
}

// mix launches mix_in on all of b. mixed is its reference.
func (r *rig) mix(s *queue.Stream, b memory.Buffer[uint32], value uint32) {
	r.Helper()
	r.ok(s.Launch(r.kernel("mix_in"), kernels.Over(b.Len()), b, value, int32(b.Len())))
}

func mixed(data []uint32, values ...uint32) []uint32 {
	data = slices.Clone(data)
	for _, value := range values {
		for i := range data {
			data[i] = data[i]*31 + value
		}
	}
	return data
}

func (r *rig) sync() { r.Helper(); r.ok(r.s.Sync(r.ctx)) }

func (r *rig) usage() memory.Usage { r.Helper(); return must(memory.UsageOf(r.dev))(r) }

// stillWorks checks that the stream has no fault, and takes more work.
func (r *rig) stillWorks() {
	r.Helper()
	r.sync()
	data := random[uint32](r, 100)
	b := upload(r, data)
	defer b.Close()
	expect(r, data, b)
}

// kind is a kind of memory.
type kind string

const (
	deviceMemory kind = "device"
	pinnedMemory kind = "pinned"
	sharedMemory kind = "shared"
)

var kinds = []kind{deviceMemory, pinnedMemory, sharedMemory}

func tryAlloc[T any](dev devices.Device, k kind, n int) (memory.Buffer[T], error) {
	switch k {
	case pinnedMemory:
		return memory.AllocPinned[T](dev, n)
	case sharedMemory:
		return memory.AllocShared[T](dev, n)
	}
	return memory.Alloc[T](dev, n)
}

func (k kind) in(u memory.Usage) memory.PoolUsage {
	return map[kind]memory.PoolUsage{deviceMemory: u.Device, pinnedMemory: u.Pinned, sharedMemory: u.Shared}[k]
}

func alloc[T any](r *rig, n int) memory.Buffer[T] {
	r.Helper()
	return must(memory.Alloc[T](r.dev, n))(r)
}

// upload returns a device buffer, to which r.s copies data.
func upload[T any](r *rig, data []T) memory.Buffer[T] {
	r.Helper()
	return uploadTo(r, deviceMemory, data)
}

func uploadTo[T any](r *rig, k kind, data []T) memory.Buffer[T] {
	r.Helper()
	b := must(tryAlloc[T](r.dev, k, len(data)))(r)
	r.ok(queue.Upload(r.s, b, data))
	return b
}

func download[T any](r *rig, b memory.Buffer[T]) []T {
	r.Helper()
	got := make([]T, b.Len())
	r.ok(queue.Download(r.s, got, b))
	r.sync()
	return got
}

// expect downloads b on r.s and compares it.
func expect[T comparable](r *rig, want []T, b memory.Buffer[T]) {
	r.Helper()
	same(r, want, download(r, b))
}

// same compares what commands produced, as bytes first because that is quick.
// Where nothing executes, it is enough that the driver took them.
func same[T comparable](t testing.TB, want, got []T) bool {
	t.Helper()
	if !assert.Equal(t, len(want), len(got), "the length") {
		return false
	}
	if !executes() || bytes.Equal(layout.Bytes(want), layout.Bytes(got)) || slices.Equal(want, got) {
		return true
	}
	i := 0
	for want[i] == got[i] {
		i++
	}
	t.Errorf("element %d of %d is %v, want %v", i, len(want), got[i], want[i])
	return false
}

// random returns n values with random bits.
func random[T any](r *rig, n int) []T {
	data := make([]T, n)
	words := make([]uint64, (len(layout.Bytes(data))+7)/8)
	// SplitMix64, in a register: the race detector makes r.rng slow for megabytes.
	for i, state := 0, r.rng.Uint64(); i < len(words); i++ {
		state += 0x9e3779b97f4a7c15
		x := (state ^ state>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		words[i] = x ^ x>>31
	}
	copy(layout.Bytes(data), layout.Bytes(words))
	return data
}

// eventually waits for a condition that nothing signals.
func (r *rig) eventually(what string, met func() bool) {
	r.Helper()
	for !met() {
		require.NoError(r, r.ctx.Err(), "waiting until %s", what)
		time.Sleep(200 * time.Microsecond)
	}
}

// afterGC is eventually for the work of cleanups.
func (r *rig) afterGC(what string, met func() bool) {
	r.Helper()
	r.eventually(what, func() bool { runtime.GC(); return met() })
}

// background runs f on a goroutine. The result waits for f's.
func (r *rig) background(f func() error) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return func() error {
		select {
		case err := <-done:
			return err
		case <-r.ctx.Done():
			return fmt.Errorf("a goroutine did not return: %w", r.ctx.Err())
		}
	}
}

// concurrently runs f on n goroutines, which start together.
func (r *rig) concurrently(n int, f func(i int) error) {
	r.Helper()
	begin := make(chan struct{})
	var waits []func() error
	for i := range n {
		waits = append(waits, r.background(func() error { <-begin; return f(i) }))
	}
	close(begin)
	for i, wait := range waits {
		assert.NoError(r, wait(), "goroutine %d", i)
	}
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// recorder is an engine's log. If trace is set, it counts the driver's calls.
type recorder struct {
	trace bool

	mu    sync.Mutex // guards what follows
	lines []string
	calls map[string]int
}

func (l *recorder) Enabled(_ context.Context, level slog.Level) bool {
	return l.trace || level > slog.LevelDebug
}
func (l *recorder) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l *recorder) WithGroup(string) slog.Handler      { return l }

func (l *recorder) Handle(_ context.Context, record slog.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calls == nil {
		l.calls = map[string]int{}
	}
	line := record.Message
	for attr := range record.Attrs {
		if line += " " + attr.String(); attr.Key == "call" {
			l.calls[attr.Value.String()]++
		}
	}
	if record.Level > slog.LevelDebug {
		l.lines = append(l.lines, line)
	}
	return nil
}

// text returns the warnings and errors.
func (l *recorder) text() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "\n")
}

// count returns the calls of functions whose names contain any of the parts.
func (l *recorder) count(parts ...string) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, calls := range l.calls {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) }) {
			n += calls
		}
	}
	return n
}

func (l *recorder) builds() int  { return l.count("zeModuleCreate", "cuModuleLoad") }
func (l *recorder) unloads() int { return l.count("zeModuleDestroy", "cuModuleUnload") }
func (l *recorder) streamsFreed() int {
	return l.count("zeCommandListDestroy", "cuStreamDestroy")
}
