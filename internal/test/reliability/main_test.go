package reliability

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"runtime/debug"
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
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

var seed = flag.Uint64("seed", 1, "the seed of the sweep's sample, and of the first random program")

// target is the device under test.
var target devices.Info

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "reliability:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	debug.SetTraceback("all")
	cache, err := os.MkdirTemp("", "hoist-reliability")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(cache) }()
	if err := os.Setenv("HOIST_CACHE_DIR", cache); err != nil {
		return err
	}
	eng, err := engine.Open(engine.Options{Devices: cmp.Or(os.Getenv("HOIST_DEVICE"), "host")})
	if err != nil {
		return err
	}
	target = eng.Devices()[0].Info()
	if err := eng.Close(); err != nil {
		return err
	}
	m.Run()
	return nil
}

func onTestDriver() bool { return target.Backend == "levelzero" && zetest.Present() }

func need(t *testing.T, met bool, what string) {
	t.Helper()
	if !met {
		t.Skip("needs " + what)
	}
}

func needExecution(t *testing.T) {
	t.Helper()
	captures := target.Backend == "levelzero" && strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-")
	need(t, !captures, "a driver that executes commands")
}

// patience turns a hang into a failure. Nothing that passes comes near it.
const patience = time.Minute

// watchdog ends the process with every goroutine's stack, unless it is stopped
// in time. A context would not end a call that takes none.
func watchdog(what string) (stop func() bool) {
	return time.AfterFunc(patience, func() { panic("reliability: a hang in " + what) }).Stop
}

// inChild reports whether this process is the one to run the test's body. If
// not, it has run the test in a new one, with env added, and taken its outcome.
func inChild(t *testing.T, env ...string) bool {
	t.Helper()
	const variable = "HOIST_TEST_CHILD"
	if os.Getenv(variable) == t.Name() {
		return true
	}
	cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), variable+"="+t.Name()), env...)
	out, err := cmd.CombinedOutput()
	t.Logf("the child process printed:\n%s", out)
	require.NoError(t, err)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
	return false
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

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// census is what the process holds that an engine must give back.
type census struct {
	goroutines goleak.Option
	handles    map[string]int
	violations int
}

func takeCensus() census {
	c := census{goroutines: goleak.IgnoreCurrent(), handles: map[string]int{}}
	if onTestDriver() {
		for _, kind := range []string{"context", "list", "queue", "pool", "event", "module", "kernel", "log", "memory"} {
			c.handles[kind] = zetest.Live(kind)
		}
		c.violations = zetest.Violations()
	}
	return c
}

// leaked returns the handles that are new since c, by kind.
func (c census) leaked() map[string]int {
	leaks := map[string]int{}
	for kind, before := range c.handles {
		if n := zetest.Live(kind) - before; n != 0 {
			leaks[kind] = n
		}
	}
	return leaks
}

func (c census) verify(t *testing.T) {
	t.Helper()
	assert.NoError(t, goleak.Find(c.goroutines))
	if onTestDriver() {
		assert.Empty(t, c.leaked(), "native handles leaked")
		assert.Equal(t, c.violations, zetest.Violations(), "the last violation: %s", zetest.LastViolation())
	}
}

// callCounter is an engine's log that counts the driver's calls by name.
type callCounter struct {
	mu    sync.Mutex // guards calls
	calls map[string]int
}

func newCallCounter() *callCounter { return &callCounter{calls: map[string]int{}} }

func (c *callCounter) Enabled(context.Context, slog.Level) bool { return true }
func (c *callCounter) WithAttrs([]slog.Attr) slog.Handler       { return c }
func (c *callCounter) WithGroup(string) slog.Handler            { return c }

func (c *callCounter) Handle(_ context.Context, record slog.Record) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for attr := range record.Attrs {
		if attr.Key == "call" {
			c.calls[attr.Value.String()]++
		}
	}
	return nil
}

func (c *callCounter) counts() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.calls)
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

var (
	quiet = slog.New(slog.DiscardHandler)
	// errWrong marks an outcome that no fault excuses.
	errWrong = errors.New("wrong result")
)

// words returns n values that depend on key alone.
func words(n int, key uint32) []uint32 {
	data := make([]uint32, n)
	for i := range data {
		key = key*1664525 + 1013904223
		data[i] = key
	}
	return data
}

// mix is the reference of [Mix].
func mix(data []uint32, values ...uint32) []uint32 {
	for _, value := range values {
		for i := range data {
			data[i] = data[i]*31 + value
		}
	}
	return data
}

// add is the reference of [Add].
func add(dst, src []uint32) {
	for i := range dst {
		dst[i] += src[i]
	}
}

func compare(want, got []uint32) error {
	if len(want) != len(got) {
		return fmt.Errorf("%w: %d elements, want %d", errWrong, len(got), len(want))
	}
	for i := range want {
		if want[i] != got[i] {
			return fmt.Errorf("%w: element %d of %d is %#x, want %#x", errWrong, i, len(want), got[i], want[i])
		}
	}
	return nil
}

// mixJob returns a job whose result is mix(words(n, key), key).
func mixJob(k *Kernels, n int, key uint32) func(*queue.Job) ([]uint32, error) {
	return func(j *queue.Job) ([]uint32, error) {
		b, err := queue.Scratch[uint32](j, n)
		if err != nil {
			return nil, err
		}
		s, got := j.Stream(), make([]uint32, n)
		return got, cmp.Or(queue.Upload(s, b, words(n, key)), k.Mix(s, kernels.Over(n), b, key), queue.Download(s, got, b))
	}
}
