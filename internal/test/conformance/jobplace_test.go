package conformance_test

import (
	"cmp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func whereJob(j *queue.Job) (devices.Device, error) { return j.Device(), nil }

func TestJobPlacement(t *testing.T) {
	r, q, cpu := startJobsOnTwo(t, queue.JobQueueOptions{Workers: 4, InFlight: 2})
	ranOn := func(r *rig, want devices.Device, opts queue.JobOptions) {
		r.Helper()
		var futures []*queue.Future[devices.Device]
		for range 50 {
			futures = append(futures, submitJob(r, q, opts, whereJob))
		}
		for _, f := range futures {
			assert.Same(r, want, jobResult(r, f))
			assert.Same(r, want, f.Device())
		}
	}
	for _, pair := range [][2]devices.Device{{r.dev, cpu}, {cpu, r.dev}} {
		this, other := pair[0], pair[1]
		r.run("pinned to "+this.Info().Backend, func(r *rig) { ranOn(r, this, queue.JobOptions{Device: this}) })
		r.run("a batch goes round a stuck "+this.Info().Backend, func(r *rig) {
			_, first := r.heldJob(q, queue.JobOptions{Device: this})
			_, second := r.heldJob(q, queue.JobOptions{Device: this})
			pinned := submitJob(r, q, queue.JobOptions{Device: this}, whereJob)
			ranOn(r, other, anyJob)
			first()
			second()
			assert.Same(r, this, jobResult(r, pinned))
			r.noJobIsLeft(q)
		})
		r.run("a job follows its input to "+this.Info().Backend, func(r *rig) {
			data := random[uint32](r, 100)
			made := submitJob(r, q, queue.JobOptions{Device: this}, outputJob(data))
			ranOn(r, this, afterJobs(made))
			ranOn(r, other, queue.JobOptions{After: []queue.Dependency{made}, Device: other})
			same(r, data, jobResult(r, submitJob(r, q, afterJobs(made), inputJob(made))))
		})
	}
	r.run("only where its programs run", func(r *rig) {
		forCPU := must(r.eng.LoadSource(kernels.Source{Funcs: testkernels.Source().Funcs}))(r)
		ranOn(r, cpu, anyJob)
		forGPU := must(r.eng.Load(testkernels.SPIRV(), testkernels.PTX()))(r)
		ranOn(r, cpu, queue.JobOptions{Programs: []*kernels.Program{r.prog, forCPU}})
		ranOn(r, r.dev, queue.JobOptions{Programs: []*kernels.Program{forGPU}})
		for _, opts := range []queue.JobOptions{{Programs: []*kernels.Program{forCPU, forGPU}}, {Programs: []*kernels.Program{forGPU}, Device: cpu}} {
			assert.ErrorIs(r, errOf(queue.Submit(r.ctx, q, opts, r.forbiddenJob)), devices.ErrNoImage)
		}
		made := submitJob(r, q, queue.JobOptions{Device: cpu}, outputJob([]uint32{1}))
		stranded := submitJob(r, q, queue.JobOptions{After: []queue.Dependency{made}, Programs: []*kernels.Program{forGPU}}, r.forbiddenJob)
		refused(r, jobError(r, stranded), devices.ErrBadArgument, "host:0", "CopyPeer")
		r.ok(cmp.Or(jobResult(r, made).Close(), forCPU.Close()))
		ranOn(r, r.dev, anyJob)
		r.ok(forGPU.Close())
	})
	r.run("each device keeps to its own memory", func(r *rig) {
		q := must(r.eng.NewJobQueue(queue.JobQueueOptions{Memory: 1000}))(r)
		opts := queue.JobOptions{Memory: 600, Device: cpu}
		_, release := r.heldJob(q, opts)
		submitJob(r, q, opts, emptyJob)
		assert.Equal(r, 1, q.Stats().Queued)
		assert.Same(r, r.dev, jobResult(r, submitJob(r, q, queue.JobOptions{Memory: 600}, whereJob)))
		release()
		r.noJobIsLeft(q)
	})
}

func TestJobsShareResidentData(t *testing.T) {
	r := startWith(t, engine.Options{Devices: target.ID + ",host"})
	q, data := must(r.eng.NewJobQueue(queue.JobQueueOptions{Workers: 4}))(t), random[uint32](r, 1000)
	changed := slices.Clone(data)
	table := must(queue.NewResident(q, changed))(t)
	clear(changed)
	assert.Zero(t, q.Stats().Devices[0].InUse, "nothing is uploaded until a job asks")
	read := func(j *queue.Job) ([]uint32, error) {
		b, err := table.On(j)
		got := make([]uint32, b.Len())
		return got, cmp.Or(err, queue.Download(j.Stream(), got, b))
	}
	if onTestDriver() {
		zetest.Fail("zeMemAllocDevice", 1, zetest.Unknown)
		assert.ErrorContains(t, jobError(r, submitJob(r, q, queue.JobOptions{Device: r.dev}, read)), "resident")
	}
	for i, dev := range r.eng.Devices() {
		results := queue.Map(r.ctx, q, jobInputs(16), queue.MapOptions[int]{Job: queue.JobOptions{Device: dev}},
			func(j *queue.Job, _ int) ([]uint32, error) { return read(j) })
		for _, got := range must(collectJobs(results))(t) {
			same(r, data, got)
		}
		used := r.on(dev).usage().Device
		assert.EqualValues(t, 1, used.Hits+min(used.Misses, 1), "one buffer serves them all")
		assert.Less(t, used.InUse, int64(8000))
		assert.EqualValues(t, 4000, q.Stats().Devices[i].Reserved)
	}
	assert.Error(t, jobResult(r, submitJob(r, q, anyJob, table.On)).Close(), "a job cannot close it")
	r.ok(cmp.Or(table.Close(), table.Close()))
	assert.ErrorIs(t, jobError(r, submitJob(r, q, anyJob, read)), devices.ErrClosed)
	r.noJobIsLeft(q)

	table = must(queue.NewResident(q, data))(t)
	same(r, data, jobResult(r, submitJob(r, q, anyJob, read)))
	assert.Zero(t, jobResult(r, submitJob(r, q, anyJob, must(queue.NewResident(q, []byte{}))(t).On)).Len())
	r.ok(q.Shutdown(r.ctx))
	r.noJobIsLeft(q)
}

func TestJobsLeaveALostDevice(t *testing.T) {
	needTestDriver(t)
	if !withTwoDevices(t) {
		return
	}
	r := startWith(t, engine.Options{Devices: "levelzero:0,levelzero:1"})
	q, spare := must(r.eng.NewJobQueue(queue.JobQueueOptions{Workers: 4, InFlight: 2}))(t), r.eng.Devices()[1]
	data := random[uint32](r, 100)
	made := submitJob(r, q, queue.JobOptions{Device: r.dev}, outputJob(data))
	input := jobResult(r, made)
	_, first := r.blockingJob(q, queue.JobOptions{Device: spare})
	_, second := r.blockingJob(q, queue.JobOptions{Device: spare})
	// It is first in line for the spare, so the next jobs go to the device that will be lost.
	submitJob(r, q, queue.JobOptions{Device: spare}, emptyJob)
	zetest.Stall(true)
	var attempts atomic.Int32
	counted := func(j *queue.Job) ([]uint32, error) { attempts.Add(1); return echoJob(data)(j) }
	once, again := submitJob(r, q, anyJob, counted), submitJob(r, q, queue.JobOptions{Repeatable: true}, counted)
	r.eventually("both are on the device", func() bool { return attempts.Load() == 2 && q.Stats().Running == 2 })
	queued, dependant := submitJob(r, q, anyJob, echoJob(data)), submitJob(r, q, afterJobs(again), emptyJob)
	doomed := []*queue.Future[int]{
		submitJob(r, q, queue.JobOptions{Device: r.dev, Repeatable: true}, r.forbiddenJob),
		submitJob(r, q, afterJobs(once), r.forbiddenJob), submitJob(r, q, afterJobs(made), r.forbiddenJob),
	}
	zetest.Lose(0)
	zetest.Stall(false)
	refused(t, jobError(r, once), devices.ErrDeviceLost, "levelzero:0")
	for _, f := range doomed {
		assert.ErrorIs(t, jobError(r, f), devices.ErrDeviceLost)
	}
	first()
	second()
	for _, f := range []*queue.Future[[]uint32]{again, queued} {
		same(r, data, jobResult(r, f))
		assert.Same(t, spare, f.Device())
	}
	assert.Equal(t, 1, jobResult(r, dependant))
	assert.EqualValues(t, 3, attempts.Load())
	assert.ErrorIs(t, errOf(queue.Submit(r.ctx, q, queue.JobOptions{Device: r.dev}, r.forbiddenJob)), devices.ErrDeviceLost)
	r.ok(input.Close())
	s := r.noJobIsLeft(q)
	assert.EqualValues(t, 1, s.Repeated)
	assert.Equal(t, []bool{false, true}, []bool{s.Devices[0].Healthy, s.Devices[1].Healthy})
	assert.Contains(t, s.Devices[0].Error, "lost")

	zetest.Lose(1)
	assert.ErrorIs(t, jobError(r, submitJob(r, q, queue.JobOptions{Repeatable: true}, echoJob(data))), devices.ErrDeviceLost)
	assert.ErrorIs(t, errOf(queue.Submit(r.ctx, q, anyJob, r.forbiddenJob)), devices.ErrDeviceLost)
	r.noJobIsLeft(q)
}

func TestJobThatWaitsForRoomGetsThatOfALostDevice(t *testing.T) {
	needTestDriver(t)
	r, q, cpu := startJobsOnTwo(t, queue.JobQueueOptions{Workers: 1, MaxJobs: 2})
	_, release := r.blockingJob(q, queue.JobOptions{Device: cpu})
	doomed := submitJob(r, q, queue.JobOptions{Device: r.dev}, r.forbiddenJob)
	blocked := r.background(func() error { return errOf(queue.Submit(r.ctx, q, anyJob, emptyJob)) })
	r.eventually("Submit waits", func() bool { return q.Stats().Blocked == 1 })
	zetest.Lose(zetest.AllDevices)
	assert.ErrorIs(t, errOf(queue.NewStream(r.dev)), devices.ErrDeviceLost)
	assert.ErrorIs(t, errOf(queue.TrySubmit(r.ctx, q, queue.JobOptions{Device: r.dev}, r.forbiddenJob)), devices.ErrDeviceLost)
	assert.ErrorIs(t, jobError(r, doomed), devices.ErrDeviceLost)
	assert.Zero(t, q.Stats().Blocked)
	release()
	r.ok(blocked())
	r.noJobIsLeft(q)
}
