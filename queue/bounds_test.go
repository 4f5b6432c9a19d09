package queue_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestReplaysBehindAHostFunctionShareOneCopyOfTheirGraph(t *testing.T) {
	const steps, replays = 200, 200
	for name, updated := range map[string]bool{"unchanged": false, "updated each time": true} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			b := r.buffer(0)
			values := series(0, steps)
			g := r.mixGraph(b, values...)
			release := r.holdBack(r.s)
			var want uint32
			// A copy for each replay would take 40,000 steps of over 100 bytes.
			r.retainsAtMost(1<<20, func() {
				for i := range uint32(replays) {
					if updated {
						values[0] = i
						r.ok(g.Update(0, kernels.Over(words).Group(words), b, i, int32(words)))
					}
					r.ok(r.s.Replay(g))
					want = mixed(want, values...)
				}
			})
			release()
			r.expect(want, b)
		})
	}
}

// largeArgument is so large that a backlog's bytes run out long before its places do.
type largeArgument [1000]uint32

func TestLargeArgumentsBehindAHostFunctionWaitForRoom(t *testing.T) {
	// The commands would hold 80 MB of arguments, and a stream takes 64 MiB.
	const launches, perGraph = 20_000, 100
	one := kernels.Over(1)
	type buffer = memory.Buffer[uint32]
	record := func(r *rig, k *kernels.Kernel, sum buffer) (*queue.Graph, error) {
		return queue.NewGraph(r.dev, func(s *queue.Stream) (err error) {
			for i := 0; i < perGraph && err == nil; i++ {
				err = s.Launch(k, one, sum, largeArgument{1})
			}
			return err
		})
	}
	for name, enqueue := range map[string]func(r *rig, k *kernels.Kernel, sum buffer) error{
		"launches": func(r *rig, k *kernels.Kernel, sum buffer) (err error) {
			for i := 0; i < launches && err == nil; i++ {
				err = r.s.Launch(k, one, sum, largeArgument{1})
			}
			return err
		},
		"graphs that are closed after one replay": func(r *rig, k *kernels.Kernel, sum buffer) error {
			for range launches / perGraph {
				g, err := record(r, k, sum)
				if err != nil {
					return err
				}
				if err := errors.Join(r.s.Replay(g), g.Close()); err != nil {
					return err
				}
			}
			return nil
		},
		"a graph that is updated for each replay": func(r *rig, k *kernels.Kernel, sum buffer) error {
			g, err := record(r, k, sum)
			for i := 0; i < launches && err == nil; i++ {
				err = g.Update(i%perGraph, one, sum, largeArgument{1})
				if err == nil && i%perGraph == perGraph-1 {
					err = r.s.Replay(g)
				}
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startOnCPU(t)
			add := func(_ kernels.Group, sum []uint32, arg largeArgument) { sum[0] += arg[0] }
			prog := must(r.eng.LoadSource(kernels.Source{Funcs: map[string]any{"add": add}}))(t)
			k := must(prog.Kernel("add"))(t)
			sum := r.buffer(0)
			r.retainsAtMost(8<<20, func() {
				release := r.holdBack(r.s)
				rest := r.untilBlocked(func() error { return enqueue(r, k, sum) })
				release()
				r.ok(receive(r, rest))
				r.expect(launches, must(sum.View(0, 1))(t))
			})
		})
	}
}

func TestCopiesThroughTheHostTakeStagingAndStreamsOnlyInTheirTurn(t *testing.T) {
	const copies, length = 50, 4 * chunk
	apart := fakedriver.Options{NoPeer: true}
	r := startWith(t, smallStaging, apart, apart)
	near := must(memory.Alloc[uint32](r.dev, length))(t)
	back := must(memory.Alloc[uint32](r.dev, length))(t)
	far := must(memory.Alloc[uint32](r.eng.Devices()[1], length))(t)
	withinBounds := func() {
		t.Helper()
		for i, dev := range r.eng.Devices()[:2] {
			pinned := must(memory.UsageOf(dev))(t).Pinned
			assert.LessOrEqual(t, pinned.InUse+pinned.Pending+pinned.Cached, smallStaging.StagingLimit)
			assert.LessOrEqual(t, len(r.fake.GPU(i).Streams()), 2)
		}
	}
	r.ok(queue.Fill(r.s, near, 7))
	release := r.holdBack(r.s)
	for range copies {
		r.ok(queue.CopyPeer(r.s, far, near))
		r.ok(queue.CopyPeer(r.s, back, far))
	}
	withinBounds()
	release()
	r.sync()
	withinBounds()
	r.expect(7, back)
}

func TestResidentDataIsSummedAgainstTheMemoryOfEachDevice(t *testing.T) {
	const piece = 400
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: 2*piece + piece/2})
	var tables []*queue.Resident[byte]
	for range 3 {
		tables = append(tables, must(queue.NewResident(q, make([]byte, piece)))(t))
	}
	use := func(dev devices.Device, table int) error {
		f := r.submit(q, queue.JobOptions{Device: dev}, func(j *queue.Job) (int, error) { return 1, errOf(tables[table].On(j)) })
		return errOf(f.Wait(r.ctx))
	}
	r.ok(use(r.dev, 0))
	r.ok(use(r.dev, 1))
	assert.ErrorIs(t, use(r.dev, 2), devices.ErrOutOfMemory)
	assert.EqualValues(t, 2*piece, q.Stats().Devices[0].Reserved)
	assert.NoError(t, use(r.cpu(), 2), "another device has its own limit")
	r.ok(tables[0].Close())
	assert.NoError(t, use(r.dev, 2), "closing one makes room for another")
	assert.EqualValues(t, 2*piece, q.Stats().Devices[0].Reserved)
}

func TestResidentDataThatIsAskedForAtOnceKeepsToTheLimit(t *testing.T) {
	const piece, fit, asked = 400, 3, 8
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: fit * piece, Workers: asked})
	release := r.gate(r.gpu.Stall())
	for range asked {
		table := must(queue.NewResident(q, make([]byte, piece)))(t)
		r.submit(q, anyJob, func(j *queue.Job) (int, error) { return 1, errOf(table.On(j)) })
	}
	r.eventually("the rest are refused", func() bool { return q.Stats().Failed == asked-fit })
	release()
	r.ok(q.Drain(r.ctx))
	assert.EqualValues(t, fit, q.Stats().Succeeded)
	assert.EqualValues(t, fit*piece, q.Stats().Devices[0].Reserved)
}

func TestMostExtraStreamsAreClosedAfterABurst(t *testing.T) {
	// A queue keeps its regular streams and 64 more. The rig has one of its own.
	const jobs, regular, kept = 200, 2, 2 + 64 + 1
	for name, use := range map[string]func(r *rig, j *queue.Job) (int, error){
		"kernels":        (*rig).kernelJob,
		"no commands":    func(_ *rig, j *queue.Job) (int, error) { return 1, errOf(j.Stream().Query()) },
		"host functions": func(_ *rig, j *queue.Job) (int, error) { return 1, j.Stream().Call(func(error) error { return nil }) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Workers: jobs, Streams: regular})
			futures, release := r.allAtOnce(jobs, q, anyJob, func(j *queue.Job) (int, error) { return use(r, j) })
			assert.Greater(t, len(r.gpu.Streams()), jobs)
			release()
			r.allSucceed(futures)
			r.eventually("the extra streams are closed", func() bool { return len(r.gpu.Streams()) <= kept })
			r.ok(q.Shutdown(r.ctx))
			r.eventually("the queue's streams are closed", func() bool { return len(r.gpu.Streams()) == 1 })
		})
	}
}
