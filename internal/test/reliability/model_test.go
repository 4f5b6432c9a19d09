package reliability

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// A random program has several actors, each a goroutine with its own seed. An
// actor applies each call that is accepted to plain slices, at once and in
// order, and whatever it reads back later must equal them. A buffer has one
// owner at a time, who orders its uses with events. So results do not depend on
// the schedule, though the actors share the pool, a stream, programs and queues.
//
// Each actor opens with a dense crowd of jobs, before any can close the engine or
// lose the device. The fused entries are built by then, so those jobs are fused.
//
// Closes do race. A call on something that another actor is closing either
// takes effect or fails with ErrClosed, and must fail once that Close has returned.
// Once the driver has lost the device, any call may fail with ErrDeviceLost,
// and a wait that succeeds still vouches for its results.

var programs = flag.Int("programs", 6, "how many random programs the model test runs")

const (
	actors = 4
	steps  = 250
)

func TestRandomProgramsAgreeWithASequentialModel(t *testing.T) {
	needExecution(t)
	playPrograms(t, nil)
}

func TestRandomProgramsAgreeWithTheModelOnTheFakeDriver(t *testing.T) {
	need(t, target.Backend == "host" && os.Getenv("HOIST_TEST_DRIVER") == "", "only one run, which is the plain one on the CPU")
	t.Run("counter", func(t *testing.T) { playPrograms(t, &fakedriver.Options{}) })
	t.Run("events", func(t *testing.T) { playPrograms(t, &fakedriver.Options{NoCounter: true}) })
}

// The model's programs are right, so any finding is a false one.
func TestRandomProgramsAgreeWithTheModelOnKerneltest(t *testing.T) {
	need(t, target.Backend == "host" && os.Getenv("HOIST_TEST_DRIVER") == "", "only one run, which is the plain one on the CPU")
	defer func(before devices.Info) { target = before }(target)
	target = kerneltest.Open(t).Devices()[0].Info()
	playPrograms(t, nil)
}

// playPrograms runs on a fake GPU with the given options, or if they are nil on the target.
func playPrograms(t *testing.T, fake *fakedriver.Options) {
	var total totals
	id := target.ID
	for i := range uint64(*programs) {
		t.Run(fmt.Sprint("seed-", *seed+i), func(t *testing.T) {
			defer watchdog(t.Name())()
			defer takeCensus().verify(t)
			var lose func(nth int)
			switch {
			case fake != nil:
				gpu := useFake(t, *fake)
				id = gpu.ID()
				lose = func(nth int) { gpu.Fail(fakedriver.AnyCall, nth, devices.ErrDeviceLost) }
			case onTestDriver():
				defer zetest.Restore()
				lose = func(nth int) { zetest.Fail("", nth, zetest.DeviceLost) }
			}
			rng := rand.New(rand.NewPCG(*seed+i, actors))
			w := newWorldOn(t, id, randomOptions(rng), &total)
			defer w.eng.Close()
			w.mortal = rng.IntN(3) == 0
			if lose != nil && rng.IntN(3) == 0 {
				w.lose = lose
			}
			if w.play(t, *seed+i) && !w.closing.Load() && !w.losing.Load() {
				w.nothingIsLeft(t)
			}
			assert.NoError(t, w.eng.Close())
		})
	}
	t.Logf("on %s, %d programs: %v", id, *programs, &total)
}

// useFake returns a fake GPU that runs this package's kernels.
func useFake(t *testing.T, options fakedriver.Options) *fakedriver.GPU {
	src := _KernelsSource()
	src.Vars["Bias"] = new(uint32) // Earlier programs may have changed the CPU's copy.
	src.Funcs["Shift"] = func(g kernels.Group, m *fakedriver.Memory, data []uint32) {
		bias := binary.LittleEndian.Uint32(m.Global("Bias"))
		for it := range g.Items() {
			if i := it.Global(); i < len(data) {
				data[i] += bias
			}
		}
	}
	fake := fakedriver.Use(t, options)
	fake.Learn(src)
	return fake.GPU(0)
}

// randomOptions often makes limits small enough for a short program to reach them.
func randomOptions(rng *rand.Rand) engine.Options {
	pick := func(values ...int64) int64 { return values[rng.IntN(len(values))] }
	pool := engine.PoolOptions{Limit: pick(0, 0, 64<<10, engine.Off)}
	return engine.Options{
		Logger: quiet, DevicePool: pool, PinnedPool: pool, SharedPool: pool,
		StagingChunk: pick(0, chunk), StagingLimit: pick(0, 4*chunk), CopyEngineMin: pick(0, chunk, engine.Off),
	}
}

type totals struct{ steps, compared, refused, faults, jobs, fused atomic.Int64 }

func (t *totals) String() string {
	return fmt.Sprintf("%d steps, %d results compared, %d calls refused after a close, %d faults reported, %d jobs, %d fused",
		t.steps.Load(), t.compared.Load(), t.refused.Load(), t.faults.Load(), t.jobs.Load(), t.fused.Load())
}

// life tells whether something's Close has begun, and whether it has returned.
type life struct{ closing, closed atomic.Bool }

func (l *life) end(close func() error) error {
	l.closing.Store(true)
	defer l.closed.Store(true)
	return close()
}

// common is something that any actor may use or close.
type common[T any] struct {
	life
	value T
}

// world is an engine, and what its actors share.
type world struct {
	life
	ctx   context.Context
	total *totals
	eng   *engine.Engine
	dev   devices.Device
	// mortal lets an actor close the engine.
	mortal bool
	// lose, if set, lets one lose the device in the driver's nth call from now. losing reports that one has.
	lose   func(nth int)
	losing atomic.Bool

	// These last as long as the engine.
	k      *Kernels
	stream *queue.Stream
	steady countedQueue
	// These are closed and replaced at random.
	program atomic.Pointer[common[*Kernels]]
	table   atomic.Pointer[common[memory.Buffer[uint32]]]
	jobs    atomic.Pointer[countedQueue]
	// post passes buffers between actors.
	post chan *buffer
}

func newWorld(t *testing.T, opts engine.Options, total *totals) *world {
	return newWorldOn(t, target.ID, opts, total)
}

func newWorldOn(t *testing.T, id string, opts engine.Options, total *totals) *world {
	// Jobs also go to the CPU.
	opts.Devices = id + ",host"
	w := &world{ctx: t.Context(), total: total, eng: must(engine.Open(opts))(t), post: make(chan *buffer, actors)}
	w.dev, w.k, w.stream = w.eng.Devices()[0], must(LoadKernels(w.eng))(t), must(w.eng.NewStream())(t)
	w.steady.value = must(w.eng.NewJobQueue(queue.JobQueueOptions{}))(t)
	w.program.Store(must(w.newProgram())(t))
	w.table.Store(must(w.newTable())(t))
	w.jobs.Store(must(w.newQueue(1))(t))
	if canFuse(w.dev.Info()) {
		if err := catch(func() { buildEntries(w.ctx, w.dev, w.k, "Mix", "Add", "Poke") }); err != nil {
			require.NoError(t, errors.Join(err, w.eng.Close()))
		}
	}
	return w
}

// play runs one program, and reports whether it went right.
func (w *world) play(t *testing.T, seed uint64) bool {
	var cast [actors]*actor
	var errs [actors]error
	var running, opening sync.WaitGroup
	fusedBefore := w.total.fused.Load()
	opening.Add(actors)
	for i := range cast {
		cast[i] = &actor{world: w, rng: rand.New(rand.NewPCG(seed, uint64(i))), ownsBias: i == 0, history: []string{"the opening crowd"}}
		running.Go(func() {
			errs[i] = catch(cast[i].denseCrowd)
			opening.Done()
			opening.Wait()
			if errs[i] == nil {
				errs[i] = catch(cast[i].act)
			}
		})
	}
	running.Wait()
	if w.closing.Load() || w.losing.Load() {
		require.NoError(t, w.eng.Close())
	}
	for len(w.post) > 0 {
		assert.NoError(t, (<-w.post).Close())
	}
	for i, a := range cast {
		// What was accepted before the engine closed has still happened.
		if errors.Is(errs[i], errEngineClosed) {
			errs[i] = catch(a.checkAll)
		}
		if w.lost(errs[i]) {
			errs[i] = catch(a.checkAfterLoss)
		}
		assert.NoError(t, errs[i], "actor %d of seed %d, after: %s", i, seed, strings.Join(a.history[max(0, len(a.history)-20):], ", "))
	}
	w.countFused(&w.steady)
	w.countFused(w.jobs.Load())
	fused := w.total.fused.Load() - fusedBefore
	assert.Equal(t, canFuse(w.dev.Info()), fused > 0, "%d jobs of seed %d were fused on %s", fused, seed, w.dev)
	return !t.Failed()
}

// lost reports whether err is from a loss of the device that an actor has caused.
func (w *world) lost(err error) bool { return w.losing.Load() && errors.Is(err, devices.ErrDeviceLost) }

// nothingIsLeft closes what is shared, and waits until no memory is held.
func (w *world) nothingIsLeft(t *testing.T) {
	require.NoError(t, errors.Join(w.jobs.Load().value.Shutdown(w.ctx), w.steady.value.Shutdown(w.ctx), w.table.Load().value.Close(), w.stream.Close()))
	stats := w.steady.value.Stats()
	assert.Equal(t, stats.Submitted, stats.Succeeded+stats.Failed+stats.Cancelled)
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		for _, dev := range w.eng.Devices() {
			u, err := memory.UsageOf(dev)
			assert.NoError(t, err)
			for _, p := range []memory.PoolUsage{u.Device, u.Pinned, u.Shared} {
				assert.Zero(t, p.InUse+p.Pending, "%s: %+v", dev, u)
			}
		}
	}, patience/2, time.Millisecond)
}
