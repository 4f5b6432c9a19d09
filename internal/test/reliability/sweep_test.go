package reliability

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
)

var sample = flag.Int("sweep", 4, "how many calls the sweep fails in each way, of each stage that compiles; 0 is all")

// fault is a way for a call to fail.
type fault struct {
	result uint32
	kind   error
}

var faults = []fault{{zetest.OutOfDeviceMemory, devices.ErrOutOfMemory}, {zetest.DeviceLost, devices.ErrDeviceLost}}

// call is the nth call of a function. Counting each function on its own keeps
// the numbers steady, however often a wait polls in between.
type call struct {
	function string
	nth      int
}

// A wait polls any number of times. The first few polls are failed, and about as many of the rest.
const fewPolls = 8

func polls(function string) bool { return strings.HasSuffix(function, "Synchronize") }

func TestEveryDriverCallMayFail(t *testing.T) {
	need(t, onTestDriver(), "the test driver")
	var total tally
	functions := map[string]bool{}
	for _, st := range stages {
		t.Run(st.name, func(t *testing.T) {
			need(t, st.needs == "" || slices.Contains(target.FastPaths, st.needs), "a driver with "+st.needs)
			calls := st.calls(t)
			for _, f := range faults {
				t.Run(f.kind.Error(), func(t *testing.T) {
					var sum tally
					for _, c := range st.chosen(calls, f) {
						t.Run(fmt.Sprint(c.function, "-", c.nth), func(t *testing.T) {
							end := st.fail(t, c, f)
							sum.add(end)
							total.add(end)
							functions[c.function] = true
						})
					}
					t.Logf("of %d calls: %v", len(calls), sum)
				})
			}
		})
	}
	t.Logf("in %d functions: %v", len(functions), total)
	assert.Positive(t, total.errors+total.survived, "no failure was injected")
}

// ending is how a run went.
type ending struct {
	// fired reports that the call was failed, and failed that the run got an error.
	fired, failed bool
	fused         int64
}

// tally counts runs by how they ended, and the jobs that they fused.
type tally struct{ errors, survived, missed, fused int64 }

func (t *tally) add(end ending) {
	t.fused += end.fused
	switch {
	case end.failed:
		t.errors++
	case end.fired:
		t.survived++
	default:
		t.missed++
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%d typed errors, %d right answers, %d calls that no run reached, %d jobs fused", t.errors, t.survived, t.missed, t.fused)
}

// calls lists what a run with no fault asks of the driver.
func (st stage) calls(t *testing.T) (calls []call) {
	counter := newCallCounter()
	var before map[string]int
	end := st.attempt(t, slog.New(counter), func() { before = counter.counts() }, call{}, fault{})
	if st.fuses {
		require.Positive(t, end.fused, "a run with no fault fused no job")
		t.Logf("a run with no fault fused %d jobs", end.fused)
	}
	after := counter.counts()
	for _, function := range slices.Sorted(maps.Keys(after)) {
		n, stride := after[function]-before[function], 1
		if polls(function) {
			stride = max(1, n/fewPolls)
		}
		for nth := 1; nth <= n; nth++ {
			if nth <= fewPolls || nth%stride == 0 {
				calls = append(calls, call{function, nth})
			}
		}
	}
	require.NotEmpty(t, calls)
	return calls
}

// chosen samples by a hash of each call, so that the number of polls does not change the rest.
func (st stage) chosen(calls []call, f fault) []call {
	if st.quick || *sample == 0 || *sample >= len(calls) {
		return calls
	}
	if st.telling != nil {
		return slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !containsAny(c.function, st.telling...) })
	}
	rank := func(c call) []byte { return new(sha256.Sum256(fmt.Append(nil, *seed, st.name, f.result, c)))[:] }
	return slices.SortedFunc(slices.Values(calls), func(a, b call) int { return bytes.Compare(rank(a), rank(b)) })[:*sample]
}

// fail tries again if a run did not reach c, since what a run can reuse depends on the schedule.
func (st stage) fail(t *testing.T, c call, f fault) (end ending) {
	for range 3 {
		end = st.attempt(t, quiet, func() { zetest.Fail(c.function, c.nth, f.result) }, c, f)
		if end.fired || polls(c.function) {
			return end
		}
	}
	t.Log("no run made this call")
	return end
}

// attempt runs the stage on a new engine and closes that. It calls arm where
// the swept part begins, which makes c fail with f, if they are not zero.
func (st stage) attempt(t *testing.T, log *slog.Logger, arm func(), c call, f fault) ending {
	defer watchdog(t.Name())()
	defer zetest.Restore()
	before, armed, failed := takeCensus(), false, false
	w := &work{ctx: t.Context(), fired: func() bool { return armed && c.nth > 0 && zetest.Fired() }}
	judge := func(what string, err error, kind error) {
		if err != nil {
			failed = true
			assert.True(t, w.fired(), "%s failed with no fault: %v", what, err)
			assert.NotErrorIs(t, err, errWrong, what)
			assert.ErrorIs(t, err, kind, what)
		}
	}
	opts := engine.Options{Devices: target.ID + ",host", Logger: log, StagingChunk: chunk, CopyEngineMin: chunk, CacheLimit: engine.Off}
	if st.caches {
		opts.CacheDir, opts.CacheLimit = must(os.MkdirTemp(os.Getenv("HOIST_CACHE_DIR"), ""))(t), 0
	}
	if st.reuses {
		opts.CacheLimit = 0
	}
	if armed = st.opens; armed {
		arm()
	}
	var err error
	if w.eng, err = engine.Open(opts); err != nil {
		judge("opening", err, devices.ErrNoDevice)
		before.verify(t)
		return ending{fired: true, failed: true}
	}
	defer w.eng.Close()
	w.dev = w.eng.Devices()[0]
	assert.Equal(t, target.Name, w.dev.Info().Name, "another device took the place of the one asked for")
	if st.built {
		w.k = must(LoadKernels(w.eng))(t)
		require.NoError(t, w.k.Build(w.ctx, w.dev))
	}
	if st.prepare != nil {
		require.NoError(t, catch(func() { st.prepare(w) }))
	}
	if !armed {
		arm()
		armed = true
	}

	err = catch(func() { st.run(w) })
	judge("the stage", err, f.kind)
	if errors.Is(err, devices.ErrDeviceLost) {
		assert.ErrorIs(t, w.dev.Err(), devices.ErrDeviceLost, "the device's health")
	} else if err != nil {
		assert.NoError(t, catch(func() { st.run(w) }), "the same engine, once memory is back")
	}
	kept := keptBy[c.function]
	if err := w.eng.Close(); err != nil && kept != nil {
		// That may be the driver's refusal to destroy a parent of what was kept.
		failed = assert.ErrorAs(t, err, new(*devices.DriverError), "closing")
	} else {
		judge("closing", err, f.kind)
	}
	for _, check := range w.late {
		judge("work left to the closing", check(), f.kind)
	}

	if kept != nil && w.fired() {
		assert.NoError(t, goleak.Find(before.goroutines))
		for kind, n := range before.leaked() {
			assert.True(t, n == 1 && slices.Contains(kept, kind), "%d handles of the kind %s leaked", n, kind)
		}
	} else {
		before.verify(t)
	}
	return ending{w.fired(), failed, w.fused}
}

// keptBy lists what a failed destroy leaves alive: its own handle, and those
// that the driver will not destroy before it.
var keptBy = map[string][]string{
	"zeContextDestroy":        {"context"},
	"zeCommandListDestroy":    {"list", "context"},
	"zeEventPoolDestroy":      {"pool", "context"},
	"zeEventDestroy":          {"event", "pool", "context"},
	"zeModuleDestroy":         {"module", "context"},
	"zeModuleBuildLogDestroy": {"log", "context"},
	"zeKernelDestroy":         {"kernel", "module", "context"},
	"zeMemFree":               {"memory", "context"},
}
