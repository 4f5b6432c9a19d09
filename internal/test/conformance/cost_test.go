package conformance_test

import (
	"context"
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// reachSteadyState repeats enqueue until what is allocated only once has been. It
// leaves the test with one processor, as AllocsPerRun has.
func (r *rig) reachSteadyState(enqueue func()) {
	r.Helper()
	processors := runtime.GOMAXPROCS(1)
	r.Cleanup(func() { runtime.GOMAXPROCS(processors) })
	enqueue()
	if onFake() {
		// The fake shares that processor, so it may fall behind at any time. The first wait that parks starts the poller.
		time.AfterFunc(20*time.Millisecond, fake.GPU(0).Stall())
	}
	for range 10 {
		enqueue()
	}
	r.sync()
}

func TestALaunchAllocatesNothing(t *testing.T) {
	needGPU(t)
	need(t, !race, "a build without the race detector, which allocates")
	r := start(t)
	x, y, out := upload(r, make([]float32, 64)), upload(r, make([]float32, 64)), alloc[uint64](r, 7)
	words := alloc[uint32](r, 64)
	saxpy, padded, reduce := r.kernel("saxpy"), r.kernel("padded"), r.kernel("reduce")
	n := int32(1000)
	launches := func() {
		for range scaled(100) {
			n++
			r.ok(r.s.Launch(saxpy, kernels.Over(64), float32(n), x, y, n%64))
			r.ok(r.s.Launch(padded, kernels.Over(1), uint8(n), testkernels.Padded{B: uint64(n)}, uint16(n), out))
			r.ok(r.s.Launch(reduce, kernels.Groups(1).Group(64), nil, words, kernels.Local[uint32](64), int32(0)))
		}
	}
	r.reachSteadyState(launches)
	// The average is rounded down, which forgives a queue that grows once.
	assert.Zero(t, testing.AllocsPerRun(20, launches), "for many launches")
	r.sync()
	assert.Zero(t, testing.AllocsPerRun(200, func() {
		r.ok(r.s.Launch(saxpy, kernels.Over(64), float32(n), x, y, n%64))
		r.ok(r.s.Sync(r.ctx))
	}), "for a launch and a Sync")
}

func TestPlainLaunchesUseNoNativeEvent(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	events := func() int { return r.log.count("EventCreate", "EventPoolCreate", "EventRecord") }
	before := events() // a stream has one of its own where a list cannot be waited for
	for range 10 {
		for range scaled(100) {
			r.launch("empty", kernels.Over(1))
		}
		r.sync()
	}
	assert.Equal(t, scaled(1000), r.log.count("Launch"))
	assert.Equal(t, before, events())
}

// observation is how long a test watches for something that must not happen.
const observation = 200 * time.Millisecond

// pollersParked reports whether every poller waits for a signal, and not for a timer.
func pollersParked() bool {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if state, _, _ := strings.Cut(stack, "\n"); strings.Contains(stack, "(*poller).run") && !strings.Contains(state, "chan receive") {
			return false
		}
	}
	return true
}

func TestAnIdleEngineMakesNoDriverCalls(t *testing.T) {
	r := startTraced(t)
	b := alloc[byte](r, 1)
	release := r.hold(r.s)
	r.ok(queue.Fill(r.s, b, 1))
	done := must(r.s.Record())(t).Done()
	assert.ErrorIs(t, r.s.Sync(cancelled()), context.Canceled)
	release()
	r.receive(done)
	r.ok(queue.Fill(r.s, b, 2)) // which nobody waits for
	r.eventually("the poller is parked", pollersParked)
	calls := r.log.count("")
	<-time.After(observation)
	assert.Equal(t, calls, r.log.count(""))
	assert.True(t, pollersParked())
	expect(r, []byte{2}, b)
}

func TestAThousandWaitersTakeFewThreadsAndLittleCPU(t *testing.T) {
	needExecution(t)
	if !inChild(t) { // which has no spare threads from other tests
		return
	}
	r := start(t)
	release := r.stall(r.s)
	event, threads := must(r.s.Record())(t), pprof.Lookup("threadcreate")
	before := threads.Count()
	var begun sync.WaitGroup
	var waits []func() error
	for i := range 1000 {
		begun.Add(1)
		waits = append(waits, r.background(func() error {
			begun.Done()
			return []func(context.Context) error{r.s.Sync, event.Wait}[i%2](r.ctx)
		}))
	}
	begun.Wait()
	const kernelTime = 2 * time.Second
	used, measurable := processTime()
	<-time.After(kernelTime)
	if now, _ := processTime(); measurable {
		assert.Less(t, now-used, kernelTime/4, "processor time")
	}
	release()
	for _, wait := range waits {
		r.ok(wait())
	}
	assert.Less(t, threads.Count()-before, 2*runtime.GOMAXPROCS(0)+16, "new threads")
}

// aMillion is that, where it takes a few seconds at most.
func aMillion() int {
	switch {
	case !executes():
		return 2000
	case race:
		return 50_000
	}
	return 1_000_000
}

// levelsOff runs step n times without a wait, and checks that the last
// nine tenths take no more memory or handles. If step makes garbage, only what
// survives a collection counts.
func levelsOff(r *rig, n int, garbage bool, step func()) {
	measure := func() (heap int64, handles int) {
		if garbage {
			runtime.GC()
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		if onTestDriver() {
			handles = zetest.Live("")
		}
		return int64(stats.HeapAlloc), handles
	}
	if !garbage {
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
	}
	for range n / 10 {
		step()
	}
	heap, handles := measure()
	for range n / 10 * 9 {
		step()
	}
	heapAfter, handlesAfter := measure()
	r.sync()
	assert.Less(r, heapAfter-heap, int64(1<<20), "bytes of Go heap")
	assert.LessOrEqual(r, handlesAfter-handles, window+window/8, "native handles")
}

func TestAMillionLaunchesWithoutAWaitTakeBoundedMemory(t *testing.T) {
	if onTestDriver() && !inChild(t, "ZETEST_DISCARD=1") {
		return
	}
	r := start(t)
	b, store := alloc[uint32](r, 1), r.kernel("store")
	n := aMillion()
	if onCPU() {
		n = min(n, 100_000)
	}
	levelsOff(r, n, onCPU() || race, func() { r.ok(r.s.Launch(store, kernels.Over(1), b, int64(0), uint32(1))) })
}

func TestAMillionEventsReuseAFewNativeOnes(t *testing.T) {
	if onTestDriver() && !inChild(t, "ZETEST_DISCARD=1") {
		return
	}
	r := start(t)
	levelsOff(r, aMillion(), true, func() { r.ok(errOf(r.s.Record())) })
	if onTestDriver() {
		assert.LessOrEqual(t, zetest.Calls("zeEventCreate"), 2*window)
		assert.LessOrEqual(t, zetest.Calls("zeEventPoolCreate"), 16)
	}
}

func TestABuildWithoutGPUsIsStaticAndHasNoPurego(t *testing.T) {
	need(t, onCPU() && setup == "" && !race, "only one run, which is the plain one on the CPU")
	need(t, runtime.GOOS == "linux", "ELF executables")
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/hoist-gpu/hoist").Output()
	need(t, err == nil, "the go tool and the source")
	program := filepath.Join(t.TempDir(), "saxpy")
	build := exec.Command("go", "build", "-buildvcs=false", "-tags", "hoist_nogpu", "-o", program, "./examples/saxpy")
	build.Dir, build.Env = strings.TrimSpace(string(root)), append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)

	file := must(elf.Open(program))(t)
	defer file.Close()
	assert.False(t, slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }))
	assert.NotContains(t, must(buildinfo.ReadFile(program))(t).String(), "purego")
	assert.Contains(t, string(must(exec.Command(program).Output())(t)), "verified")
}
