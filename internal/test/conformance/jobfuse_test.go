package conformance_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/conformance"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// inTurn makes a queue whose jobs' commands run in the order of their functions.
// Its device takes a whole crowd at once, however slow it is.
var inTurn = queue.JobQueueOptions{Workers: 1, Streams: 1, InFlight: 1000}

// fusingCrowd is how many jobs a round has. The last 23 may be too few to be merged.
const fusingCrowd = 150

// fusable has the Go kernels, which are the only ones that can be fused.
type fusable struct{ mix, stamp *kernels.Kernel }

func (r *rig) fusable() fusable {
	r.Helper()
	k := must(conformance.LoadKernels(r.eng))(r)
	return fusable{must(k.Kernel("MixIn"))(r), must(k.Kernel("Stamp"))(r)}
}

// untilJobsFuse repeats a round until it has fused at least so many of q's jobs.
// Entries are built in the background, and how much is fused depends on timing.
func (r *rig) untilJobsFuse(q *queue.JobQueue, least int64, round func()) {
	r.Helper()
	var fused int64
	r.eventually("jobs are fused", func() bool {
		before := q.Stats().Fused
		round()
		fused = q.Stats().Fused - before
		return fused >= least || r.Failed()
	})
	r.Logf("%d jobs of the last round were fused", fused)
}

// startFusingJobs returns once the fused entry of mix is built on dev.
func (r *rig) startFusingJobs(q *queue.JobQueue, dev devices.Device, mix *kernels.Kernel) {
	r.Helper()
	data := random[uint32](r, 20)
	r.untilJobsFuse(q, 1, func() {
		for i, f := range floodOfJobs(r, q, queue.JobOptions{Device: dev}, fusingCrowd, func(i int) func(*queue.Job) ([]uint32, error) {
			return mixJob(mix, data, uint32(i))
		}) {
			same(r, mixed(data, uint32(i)), jobResult(r, f))
		}
	})
}

// stampGrid has so many groups of 4 items.
func stampGrid(groups [3]int) kernels.Grid {
	return kernels.Groups(groups[0], groups[1], groups[2]).Group(4)
}

// stamp is the reference of the kernel Stamp.
func stamp(dst, src []uint32, groups [3]int) {
	for i := range groups[0] * groups[1] * groups[2] {
		dst[i] += src[i] + uint32(groups[0]<<16|groups[1]<<8|groups[2])
	}
}

// unevenJob returns a job of one to three launches, each with a grid of its own, and its result.
// The first is of Stamp. The job's function only enqueues, so that it follows the one before it closely.
func (r *rig) unevenJob(k fusable, launches int) (job func(*queue.Job) ([]uint32, error), want []uint32) {
	groups := [3]int{1 + r.rng.IntN(7), 1 + r.rng.IntN(3), 1 + r.rng.IntN(5)}
	stamps := groups[0] * groups[1] * groups[2]
	data := random[uint32](r, 2*stamps+r.rng.IntN(1500))
	want = slices.Clone(data)
	stamp(want, want[stamps:], groups)
	lengths := make([]int, launches-1)
	for i := range lengths {
		lengths[i] = 1 + r.rng.IntN(len(data))
		copy(want, mixed(want[:lengths[i]], data[i]))
	}
	return func(j *queue.Job) ([]uint32, error) {
		b, err := queue.Scratch[uint32](j, len(data))
		dst, dstErr := b.View(0, stamps)
		src, srcErr := b.View(stamps, 2*stamps)
		s, got := j.Stream(), make([]uint32, len(data))
		err = cmp.Or(err, dstErr, srcErr, queue.Upload(s, b, data), s.Launch(k.stamp, stampGrid(groups), dst, src))
		for i, n := range lengths {
			err = cmp.Or(err, s.Launch(k.mix, kernels.Over(n), b, data[i], int32(n)))
		}
		return got, cmp.Or(err, queue.Download(s, got, b))
	}, want
}

func (r *rig) floodOfUnevenJobs(q *queue.JobQueue, k fusable, mostLaunches int) {
	r.Helper()
	wants := make([][]uint32, fusingCrowd)
	for i, f := range floodOfJobs(r, q, anyJob, fusingCrowd, func(i int) (job func(*queue.Job) ([]uint32, error)) {
		job, wants[i] = r.unevenJob(k, 1+r.rng.IntN(mostLaunches))
		return job
	}) {
		same(r, wants[i], jobResult(r, f))
	}
}

// overrunJob is mixJob, but its last item fails a check, with an index that is the length of data.
func overrunJob(mix *kernels.Kernel, data []uint32) func(*queue.Job) ([]uint32, error) {
	return func(j *queue.Job) ([]uint32, error) {
		b, err := queue.Scratch[uint32](j, len(data))
		s, got, n := j.Stream(), make([]uint32, len(data)), len(data)+1
		return got, cmp.Or(err, queue.Upload(s, b, data), s.Launch(mix, kernels.Over(n), b, uint32(0), int32(n)), queue.Download(s, got, b))
	}
}

// Every other job fails a check. Some of the rest have a second launch, which goes after the first launches of later jobs.
func (r *rig) failedChecksStayWithTheirJobs(k fusable) {
	needExecution(r.T)
	// The jobs from checked on launch nothing. They keep the crowd large enough to be merged.
	const checked = fusingCrowd - 30
	q, data := r.jobQueue(inTurn), random[uint32](r, fusingCrowd)
	jobs, wants := make([]func(*queue.Job) ([]uint32, error), fusingCrowd), make([][]uint32, fusingCrowd)
	unfused := map[int]string{}
	for i := range jobs {
		switch {
		case i >= checked:
			jobs[i], wants[i] = echoJob(data), data
		case i%2 == 1:
			jobs[i] = overrunJob(k.mix, data[:i])
			err := jobError(r, submitJob(r, q, anyJob, jobs[i]))
			require.ErrorAs(r, err, new(*devices.PanicError))
			unfused[i] = err.Error()
		case i%10 == 0:
			jobs[i], wants[i] = r.unevenJob(k, 3)
		default:
			jobs[i], wants[i] = mixJob(k.mix, data[:i], uint32(i)), mixed(data[:i], uint32(i))
		}
	}
	require.Zero(r, q.Stats().Fused, "lone jobs were fused")
	if !onFake() { // It reports no index.
		require.Contains(r, unfused[11], "index out of range [11] with length 11")
	}
	// If more are fused than succeed, some that fail are among them.
	r.untilJobsFuse(q, checked/2+1, func() {
		for i, f := range floodOfJobs(r, q, anyJob, fusingCrowd, func(i int) func(*queue.Job) ([]uint32, error) { return jobs[i] }) {
			if message, fails := unfused[i]; fails {
				assert.ErrorAs(r, jobError(r, f), new(*devices.PanicError), "job %d", i)
				assert.EqualError(r, jobError(r, f), message)
			} else {
				same(r, wants[i], jobResult(r, f))
			}
		}
	})
	r.jobsStillWork(q)
}

// sharing is a buffer that the jobs of a queue with the options inTurn all use. Their
// functions apply each command to a model, so the results depend on the order of all of them.
type sharing struct {
	k     fusable
	parts []memory.Buffer[uint32]
	// models has each part's own slice of one model.
	models [][]uint32
}

// sharedPart is the length of a part. Each overlaps half of the next.
const sharedPart = 8

var sharedGrid = [3]int{sharedPart, 1, 1}

// sharedUse enqueues a command on one of the parts.
type sharedUse func(sh *sharing, s *queue.Stream, part int, value uint32, o *jobOutcome) error

func (sh *sharing) mix(s *queue.Stream, part int, value uint32, _ *jobOutcome) error {
	copy(sh.models[part], mixed(sh.models[part], value))
	return s.Launch(sh.k.mix, kernels.Over(sharedPart), sh.parts[part], value, int32(sharedPart))
}

// stamp also reads a part that does not overlap the one it writes.
func (sh *sharing) stamp(s *queue.Stream, part int, _ uint32, _ *jobOutcome) error {
	from := (part + len(sh.parts)/2) % len(sh.parts)
	stamp(sh.models[part], sh.models[from], sharedGrid)
	return s.Launch(sh.k.stamp, stampGrid(sharedGrid), sh.parts[part], sh.parts[from])
}

func (sh *sharing) upload(s *queue.Stream, part int, value uint32, _ *jobOutcome) error {
	for i := range sh.models[part] {
		sh.models[part][i] = value + uint32(i)
	}
	return queue.Upload(s, sh.parts[part], sh.models[part])
}

func (sh *sharing) download(s *queue.Stream, part int, _ uint32, o *jobOutcome) error {
	got := make([]uint32, sharedPart)
	o.want = append(o.want, slices.Clone(layout.Bytes(sh.models[part])))
	o.got = append(o.got, layout.Bytes(got))
	return queue.Download(s, got, sh.parts[part])
}

// sharersKeepTheirOrder runs jobs that each make one of the uses, picked at random, of a random part.
func (r *rig) sharersKeepTheirOrder(k fusable, uses ...sharedUse) {
	const parts = 32
	q, model := r.jobQueue(inTurn), random[uint32](r, (parts+1)*sharedPart/2)
	whole, sh := upload(r, model), &sharing{k: k}
	defer whole.Close()
	r.sync()
	for i := range parts {
		from := i * sharedPart / 2
		sh.parts = append(sh.parts, must(whole.View(from, from+sharedPart))(r))
		sh.models = append(sh.models, model[from:from+sharedPart])
	}
	r.untilJobsFuse(q, fusingCrowd/4, func() {
		for _, f := range floodOfJobs(r, q, anyJob, fusingCrowd, func(int) func(*queue.Job) (jobOutcome, error) {
			use, part, value := uses[r.rng.IntN(len(uses))], r.rng.IntN(parts), r.rng.Uint32()
			return func(j *queue.Job) (o jobOutcome, err error) {
				err = use(sh, j.Stream(), part, value, &o)
				return o, err
			}
		}) {
			if o := jobResult(r, f); o.want != nil {
				o.check(r)
			}
		}
		expect(r, model, whole)
	})
}

// keepBusy has a command of q's only stream wait until release, where the driver can be told to.
// A batch on an idle stream is sent as soon as a job is slow to add to it.
func (r *rig) keepBusy(q *queue.JobQueue) (release func()) {
	r.Helper()
	switch {
	case onFake():
		release = r.gate(fake.GPU(0).Stall())
	case onTestDriver():
		zetest.Stall(true)
		release = r.gate(func() { zetest.Stall(false) })
	default:
		return func() {}
	}
	r.ok(jobResultAtReturn(r, q, func(j *queue.Job) error {
		b, err := queue.Scratch[uint32](j, 1)
		return cmp.Or(err, queue.Fill(j.Stream(), b, 0))
	}))
	return release
}

func (r *rig) fusedJobsTakeFewLaunches(k fusable) {
	q, data := r.jobQueue(inTurn), random[uint32](r, 20)
	// A graph hides its launches, but each is a node that is added or patched.
	sent := func() int { return r.log.count("LaunchKernel", "GraphLaunch", "KernelNode", "UpdateMutable") }
	var launches int
	var fused int64
	r.eventually("a round takes few launches", func() bool {
		release := r.keepBusy(q)
		sentBefore, fusedBefore := sent(), q.Stats().Fused
		// Their commands are fewer than a stream's window.
		futures := floodOfJobs(r, q, anyJob, fusingCrowd, func(i int) func(*queue.Job) ([]uint32, error) { return mixJob(k.mix, data, uint32(i)) })
		r.eventually("every function has returned", func() bool { s := q.Stats(); return s.Waiting+s.Queued+s.Running == 0 })
		release()
		for i, f := range futures {
			same(r, mixed(data, uint32(i)), jobResult(r, f))
		}
		launches, fused = sent()-sentBefore, q.Stats().Fused-fusedBefore
		return launches <= fusingCrowd/3 && fused >= fusingCrowd/2 || r.Failed()
	})
	r.Logf("%d launches for %d jobs, of which %d were fused", launches, fusingCrowd, fused)
}

func TestJobsThatAreFusedBehaveAsIfTheyWereNot(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	k, first := r.fusable(), r.jobQueue(inTurn)
	r.startFusingJobs(first, r.dev, k.mix)
	r.untilJobsFuse(first, 1, func() { r.floodOfUnevenJobs(first, k, 1) })

	for name, opts := range map[string]queue.JobQueueOptions{"on one stream": inTurn, "on several": {Workers: 4, InFlight: 1000}} {
		r.run("each has its own grids and result "+name, func(r *rig) {
			q := r.jobQueue(opts)
			r.untilJobsFuse(q, fusingCrowd/2, func() { r.floodOfUnevenJobs(q, k, 3) })
			r.noJobIsLeft(q)
		})
	}
	r.run("each has its own failed check", func(r *rig) { r.failedChecksStayWithTheirJobs(k) })

	launches := []sharedUse{(*sharing).mix, (*sharing).stamp, (*sharing).mix, (*sharing).stamp}
	r.run("launches on a shared buffer keep their order", func(r *rig) { r.sharersKeepTheirOrder(k, launches...) })
	r.run("uploads to a shared buffer keep their place", func(r *rig) { r.sharersKeepTheirOrder(k, append(launches, (*sharing).upload)...) })
	r.run("downloads from a shared buffer keep their place", func(r *rig) { r.sharersKeepTheirOrder(k, append(launches, (*sharing).download)...) })

	r.run("the driver gets far fewer launches than there are jobs", func(r *rig) { r.fusedJobsTakeFewLaunches(k) })
	r.run("a foreign kernel is merged, and not fused", func(r *rig) {
		q := r.jobQueue(inTurn)
		for range 3 {
			r.startMergingJobs(q, r.dev)
		}
		assert.Zero(r, q.Stats().Fused)
	})
}
