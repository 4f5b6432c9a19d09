package parameters

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	_ "github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// checker is the device under test, unless HOIST_DEVICE names another.
const checker = "kerneltest"

// The tests share one engine, so that the program is built once.
var (
	eng          *engine.Engine
	prog         *Kernels
	target, host devices.Device
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "parameters:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	selected, _, _ := strings.Cut(cmp.Or(os.Getenv("HOIST_DEVICE"), checker), ",")
	if !strings.HasPrefix(strings.ToLower(selected), "host") {
		selected += ",host"
	}
	eng, err = engine.Open(engine.Options{Devices: selected, CacheLimit: engine.Off})
	if err != nil {
		return err
	}
	defer eng.Close()
	all := eng.Devices()
	target, host = all[0], all[len(all)-1]
	prog, err = LoadKernels(eng)
	if err != nil {
		return err
	}
	m.Run()
	if zetest.Present() && zetest.Violations() > 0 {
		return fmt.Errorf("the driver saw a violation: %s", zetest.LastViolation())
	}
	return nil
}

func need(t *testing.T, met bool, what string) {
	t.Helper()
	if !met {
		t.Skip("needs " + what)
	}
}

// executes is false on Intel's driver in capture mode, which only builds.
func executes(dev devices.Device) bool {
	return dev.Info().Backend != "levelzero" || !strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-")
}

// must stops the test on an error: must(f())(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

// rig is a test with a stream.
type rig struct {
	*testing.T
	dev devices.Device
	s   *queue.Stream
}

func startOn(t *testing.T, dev devices.Device) *rig {
	t.Helper()
	need(t, executes(dev), "a driver that executes commands")
	r := &rig{t, dev, must(queue.NewStream(dev))(t)}
	t.Cleanup(func() { r.s.Close() })
	return r
}

// onBoth runs a test on the device under test, and on the CPU.
func onBoth(t *testing.T, test func(r *rig)) {
	t.Run("device", func(t *testing.T) { test(startOn(t, target)) })
	t.Run("cpu", func(t *testing.T) { test(startOn(t, host)) })
}

func (r *rig) ok(err error) { r.Helper(); require.NoError(r, err) }

// refused checks that err is a bad argument, and has the text.
func (r *rig) refused(err error, text string) {
	r.Helper()
	assert.ErrorIs(r, err, devices.ErrBadArgument)
	assert.ErrorContains(r, err, text)
}

func upload[T any](r *rig, data ...T) memory.Buffer[T] {
	r.Helper()
	b := must(memory.Alloc[T](r.dev, len(data)))(r)
	r.Cleanup(func() { b.Close() })
	r.ok(queue.Upload(r.s, b, data))
	return b
}

func zeros[T any](r *rig, n int) memory.Buffer[T] { return upload(r, make([]T, n)...) }

func read[T any](r *rig, b memory.Buffer[T]) []T {
	r.Helper()
	data := make([]T, b.Len())
	r.ok(queue.Download(r.s, data, b))
	r.ok(r.s.Sync(r.Context()))
	return data
}

// ramp returns 0 to n-1.
func ramp[T number](n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = T(i)
	}
	return data
}
