package conformance_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// jobScript enqueues random commands, and does the same to a model on the host.
type jobScript struct {
	rng *rand.Rand
	job *queue.Job
	mix *kernels.Kernel
	// copies counts the commands that are one copy each, unless they are merged.
	copies *atomic.Int64

	words memory.Buffer[uint32]
	model []uint32
	jobOutcome
	err error
}

// jobOutcome is what a job downloaded, and what that should be.
type jobOutcome struct{ want, got [][]byte }

func (o jobOutcome) check(t testing.TB) {
	t.Helper()
	require.NotEmpty(t, o.want)
	for i := range o.want {
		same(t, o.want[i], o.got[i])
	}
}

func (s *jobScript) do(err error) { s.err = cmp.Or(s.err, err) }

// countCopy leaves out the CPU, which has no driver to count calls of.
func (s *jobScript) countCopy() {
	if s.err == nil && s.job.Device().Info().Type != devices.CPU {
		s.copies.Add(1)
	}
}

// part returns some bytes of the buffer and of the model, at any offset.
func (s *jobScript) part(whole bool) (memory.Buffer[byte], []byte) {
	model := layout.Bytes(s.model)
	from, to := 0, len(model)
	if !whole {
		from = s.rng.IntN(to)
		to = from + 1 + s.rng.IntN(to-from)
	}
	all, err := memory.Cast[byte](s.words)
	view, e := all.View(from, to)
	s.do(cmp.Or(err, e))
	return view, model[from:to]
}

func (s *jobScript) upload(whole bool) {
	view, model := s.part(whole)
	for i, x := 0, s.rng.Uint32(); i < len(model); i++ {
		x = x*1664525 + 1013904223
		model[i] = byte(x >> 24)
	}
	s.do(queue.Upload(s.job.Stream(), view, model))
	s.countCopy()
}

func (s *jobScript) download(whole bool) {
	view, model := s.part(whole)
	got := make([]byte, len(model))
	s.want, s.got = append(s.want, slices.Clone(model)), append(s.got, got)
	s.do(queue.Download(s.job.Stream(), got, view))
	s.countCopy()
}

func (s *jobScript) launch() {
	value := s.rng.Uint32()
	s.model = mixed(s.model, value)
	s.do(s.job.Stream().Launch(s.mix, kernels.Over(len(s.model)), s.words, value, int32(len(s.model))))
}

// stray enqueues something that does not fit between uploads, launches and downloads.
func (s *jobScript) stray() {
	stream := s.job.Stream()
	switch s.rng.IntN(9) {
	case 0, 1:
		s.upload(false)
	case 2:
		s.download(false)
	case 3:
		s.launch()
	case 4:
		view, model := s.part(false)
		value := byte(s.rng.Uint32())
		for i := range model {
			model[i] = value
		}
		s.do(queue.Fill(stream, view, value))
	case 5:
		s.download(true)
		last := len(s.got) - 1
		if s.do(stream.Sync(s.job.Context())); s.err == nil && executes() && !slices.Equal(s.want[last], s.got[last]) {
			s.do(errors.New("Sync returned before a download had finished"))
		}
	case 6:
		event, err := stream.Record()
		if s.do(err); err == nil && s.rng.IntN(2) == 0 {
			s.do(event.Wait(s.job.Context()))
		}
	case 7:
		// Memory that is closed in use goes to the next round, or to the next job.
		words, model := s.words, s.model
		for range 2 {
			var err error
			s.model = make([]uint32, 50)
			s.words, err = queue.Alloc[uint32](stream, len(s.model))
			s.do(err)
			s.upload(true)
			s.launch()
			s.download(true)
			s.do(s.words.Close())
		}
		s.words, s.model = words, model
	case 8:
		if queue.Upload(stream, s.words, make([]uint32, len(s.model)+1)) == nil {
			s.do(errors.New("an upload of the wrong length was accepted"))
		}
	}
}

// scriptedJob returns a job that depends on the seed alone. A plain one uploads, launches and downloads.
func scriptedJob(mix *kernels.Kernel, copies *atomic.Int64, seed uint64, plain bool) func(*queue.Job) (jobOutcome, error) {
	return func(j *queue.Job) (jobOutcome, error) {
		s := &jobScript{rng: rand.New(rand.NewPCG(seed, 1)), job: j, mix: mix, copies: copies}
		n := 1 + s.rng.IntN(300)
		if !plain && s.rng.IntN(12) == 0 {
			n = 16<<10 - 1 + s.rng.IntN(3) // about the largest copy that is merged
		}
		s.model = make([]uint32, n)
		if s.words, s.err = queue.Scratch[uint32](j, n); s.err != nil {
			return jobOutcome{}, s.err
		}
		for _, step := range []func(){func() { s.upload(true) }, s.launch, func() { s.download(plain) }} {
			step()
			for !plain && s.rng.IntN(4) == 0 {
				s.stray()
			}
		}
		s.download(!plain)
		return s.jobOutcome, s.err
	}
}

// floodOfJobs makes n jobs ready at one moment.
func floodOfJobs[T any](r *rig, q *queue.JobQueue, opts queue.JobOptions, n int, job func(i int) func(*queue.Job) (T, error)) []*queue.Future[T] {
	r.Helper()
	first, release := r.blockingJob(q, opts)
	defer release()
	opts.After = []queue.Dependency{first}
	futures := make([]*queue.Future[T], n)
	for i := range futures {
		futures[i] = submitJob(r, q, opts, job(i))
	}
	return futures
}

// untilJobsMerge repeats a round until it reaches the driver with fewer copies
// than it has. How much is merged depends on timing.
func (r *rig) untilJobsMerge(round func(copies *atomic.Int64)) {
	r.Helper()
	r.eventually("jobs are merged", func() bool {
		var copies atomic.Int64
		before := r.jobCopies()
		round(&copies)
		return int64(r.jobCopies()-before) < copies.Load() || r.Failed()
	})
}

// startMergingJobs returns once the kernel that merges copies is built on dev.
func (r *rig) startMergingJobs(q *queue.JobQueue, dev devices.Device) {
	r.Helper()
	mix := r.kernel("mix_in")
	r.untilJobsMerge(func(copies *atomic.Int64) {
		for _, f := range floodOfJobs(r, q, queue.JobOptions{Device: dev}, 40, func(int) func(*queue.Job) (jobOutcome, error) {
			return scriptedJob(mix, copies, r.rng.Uint64(), true)
		}) {
			jobResult(r, f).check(r)
		}
	})
}

func TestJobsThatAreMergedKeepTheirOwnResults(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	mix := r.kernel("mix_in")
	r.startMergingJobs(r.jobQueue(oneWorker), r.dev)

	r.run("a lone job is not merged", func(r *rig) {
		q, launches := r.jobQueue(oneWorker), func() int { return r.log.count("LaunchKernel", "cuGraphLaunch") }
		for range 30 {
			copies, launched := r.jobCopies(), launches()
			jobResult(r, submitJob(r, q, anyJob, scriptedJob(mix, new(atomic.Int64), r.rng.Uint64(), true))).check(r)
			require.Equal(r, 1, launches()-launched)
			require.Contains(r, []int{0, 3}, r.jobCopies()-copies, "it makes each of its copies, or runs in place")
		}
	})
	for name, opts := range map[string]queue.JobQueueOptions{"on one stream": {Workers: 1, Streams: 1}, "on several": {Workers: 4}} {
		r.run("mixed shapes "+name, func(r *rig) {
			q := r.jobQueue(opts)
			r.untilJobsMerge(func(copies *atomic.Int64) {
				futures := floodOfJobs(r, q, anyJob, 40+scaled(600), func(i int) func(*queue.Job) (jobOutcome, error) {
					job := scriptedJob(mix, copies, r.rng.Uint64(), i%3 == 0)
					return func(j *queue.Job) (jobOutcome, error) {
						outcome, err := job(j)
						switch i % 50 {
						case 10:
							return outcome, errOfAJob
						case 20:
							panic("on purpose")
						case 30:
							return outcome, j.Stream().Call(func(error) error { return errOfAJob })
						}
						return outcome, err
					}
				})
				for i, f := range futures {
					switch i % 50 {
					case 10, 30:
						assert.ErrorIs(r, jobError(r, f), errOfAJob)
					case 20:
						assert.ErrorAs(r, jobError(r, f), new(*devices.PanicError))
					default:
						jobResult(r, f).check(r)
					}
				}
			})
			r.noJobIsLeft(q)
		})
	}
	r.run("more than one piece of staging holds", func(r *rig) {
		q, data := r.jobQueue(queue.JobQueueOptions{Workers: 1, Streams: 1}), random[uint32](r, 17<<10)
		part := func(i int) []uint32 { return data[i:][:16<<10-i%3] }
		r.untilJobsMerge(func(copies *atomic.Int64) {
			for i, f := range floodOfJobs(r, q, anyJob, 100, func(i int) func(*queue.Job) ([]uint32, error) { copies.Add(2); return echoJob(part(i)) }) {
				same(r, part(i), jobResult(r, f))
			}
		})
	})
	r.run("a job that blocks does not hold back those that gathered before it", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{Workers: 1, Streams: 1})
		r.untilJobsMerge(func(copies *atomic.Int64) {
			open := make(chan struct{})
			release := r.gate(func() { close(open) })
			futures := floodOfJobs(r, q, anyJob, 60, func(i int) func(*queue.Job) (jobOutcome, error) {
				job := scriptedJob(mix, copies, r.rng.Uint64(), true)
				return func(j *queue.Job) (jobOutcome, error) {
					if i == 10 {
						defer func() { <-open }()
					}
					return job(j)
				}
			})
			for i, f := range futures {
				if i == 10 {
					release()
				}
				jobResult(r, f).check(r)
			}
		})
		r.noJobIsLeft(q)
	})
	r.run("a failure of the driver", func(r *rig) {
		needTestDriver(r.T)
		q, failures := r.jobQueue(queue.JobQueueOptions{Workers: 1, Streams: 1}), 0
		for _, function := range []string{
			"zeCommandListAppendLaunchKernel", "zeCommandListAppendLaunchKernelWithArguments", "zeKernelSetArgumentValue",
			"zeCommandListAppendMemoryCopy", "zeCommandListAppendBarrier", "zeEventHostReset", "zeMemAllocHost",
		} {
			for _, nth := range []int{1, 2, 3, 9, 20, 41, 42} {
				zetest.Fail(function, nth, zetest.Unknown)
				failed := 0
				for _, f := range floodOfJobs(r, q, anyJob, 40, func(i int) func(*queue.Job) (jobOutcome, error) {
					return scriptedJob(mix, new(atomic.Int64), r.rng.Uint64(), i%8 != 7)
				}) {
					if outcome, err := f.Wait(r.ctx); err == nil {
						outcome.check(r)
					} else if failed++; !errors.As(err, new(*devices.DriverError)) {
						r.Error(err)
					}
				}
				fired := zetest.Fired()
				zetest.Restore()
				assert.LessOrEqual(r, failed, 1, "one failure fails at most one job")
				require.False(r, r.Failed(), "when call %d of %s failed", nth, function)
				if failures += failed; !fired {
					break
				}
			}
		}
		assert.Positive(r, failures)
		r.jobsStillWork(q)
	})
}
