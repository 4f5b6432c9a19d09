package queue

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/alitto/pond/v2"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// JobQueueOptions bound a [JobQueue]. A field that is zero takes its default.
type JobQueueOptions struct {
	// MaxJobs bounds the jobs that are queued or running. The children of a
	// running job count only against a bound of their own, which is the same. The default is 4,096.
	MaxJobs int
	// Memory bounds, on each device, the memory of its running jobs plus its
	// resident data. The sum over devices bounds the declared memory of all jobs,
	// queued ones too. The default is three quarters of a discrete GPU's memory,
	// and half of another device's.
	Memory int64
	// Workers bounds the job functions that run at once, not counting those that
	// wait for other jobs or loop over a [Map]. The default is GOMAXPROCS.
	Workers int
	// Streams is how many streams of each device the jobs overlap on. There are
	// more if more job functions run at once, and two more for [High] jobs. The
	// default is 8, or 6 on CUDA, which leaves those two a hardware queue each.
	Streams int
	// InFlight bounds the jobs that a device has been given and has not finished.
	// [High] jobs are counted apart from the others, and small jobs that are merged
	// count as a 32nd each. The default is 32, or four for each of Streams if that
	// is set, or Workers if that is more.
	InFlight int
}

const (
	defaultMaxJobs = 4096
	defaultStreams = 8
	jobsPerStream  = 4
)

// withDefaults leaves Memory and Streams alone, since their defaults depend on the device.
func (o JobQueueOptions) withDefaults() JobQueueOptions {
	o.MaxJobs = cmp.Or(o.MaxJobs, defaultMaxJobs)
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	o.InFlight = cmp.Or(o.InFlight, max(o.Workers, saturatingProduct(cmp.Or(o.Streams, defaultStreams), jobsPerStream)))
	return o
}

// saturatingProduct multiplies two positive numbers. An option may be math.MaxInt, to say that there is no limit.
func saturatingProduct(a, b int) int {
	if a > math.MaxInt/b {
		return math.MaxInt
	}
	return a * b
}

// JobQueue runs jobs on a set of devices. It is safe for concurrent use.
// [Submit], [Map] and [NewGroup] give it work.
type JobQueue struct {
	// These never change.
	opts    JobQueueOptions
	engine  *device.Engine
	devices deviceList
	pool    pond.Pool
	// spareProcessors reports that there are processors to spare for spinning.
	spareProcessors bool

	// These have their own synchronization.
	clock    clock
	eligible eligibility
	spinning spinning
	inbox    inbox

	mu    hot.Mutex       // guards what follows, and each task's scheduling
	_     [cacheLine]byte // keeps those who spin on mu from slowing its holder
	sched *sched.Scheduler
	// now is the latest time that the scheduler has been told.
	now    time.Duration
	alarm  alarm
	intake intake
	// todo is what is left to do once the mutex is unlocked.
	todo    effects
	idle    idleWorkers
	bundles bundles
	lone    loneTask
	watches watches
	closing closing
	totals  totals
}

const cacheLine = 64

// ErrFull is the error of [TrySubmit] when the queue has no room.
var ErrFull = sched.ErrFull

var errNoQueue = fmt.Errorf("%w: the job queue is nil, or not one from NewJobQueue", devices.ErrBadArgument)

// NewJobQueue returns a queue over devs, which are of one engine, best first.
// The engine closes it, if nobody else does.
func NewJobQueue(devs []devices.Device, opts JobQueueOptions) (*JobQueue, error) {
	if len(devs) == 0 || len(devs) > sched.MaxDevices {
		return nil, fmt.Errorf("%w: a job queue has 1 to %d devices, not %d", devices.ErrBadArgument, sched.MaxDevices, len(devs))
	}
	if min(opts.MaxJobs, opts.Workers, opts.Streams, opts.InFlight) < 0 || opts.Memory < 0 {
		return nil, fmt.Errorf("%w: a job queue's option is negative: %+v", devices.ErrBadArgument, opts)
	}
	processors := runtime.GOMAXPROCS(0)
	q := &JobQueue{opts: opts.withDefaults(), spareProcessors: processors >= 4}
	q.idle.limit = max(1, processors/4)
	q.closing.ended = make(chan struct{})
	config := sched.Config{MaxJobs: q.opts.MaxJobs, Workers: q.opts.Workers, InFlight: q.opts.InFlight}
	for _, dev := range devs {
		d, err := q.addDevice(dev)
		if err != nil {
			return nil, err
		}
		config.Devices = append(config.Devices, d.config)
	}
	q.sched = sched.NewScheduler(config)
	// The pool has no bound, because the scheduler counts the workers. If it
	// recovered panics, a bug in this package would show as a hang.
	q.pool = pond.NewPool(0, pond.WithoutPanicRecovery())
	if !q.engine.Users.Add(engineUser{q}) {
		return nil, fmt.Errorf("the engine is %w", devices.ErrClosed)
	}
	return q, nil
}

func (q *JobQueue) made() bool { return q != nil && q.pool != nil }
