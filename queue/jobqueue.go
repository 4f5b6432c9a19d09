package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/alitto/pond/v2"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/hot"
)

// JobQueueOptions bound a [JobQueue]. A field that is zero takes its default.
type JobQueueOptions struct {
	// MaxJobs bounds the jobs that are queued or running. The default is 4,096.
	MaxJobs int
	// Memory bounds, on each device, the declared memory of its running jobs
	// plus its resident data. The sum over devices bounds the declared memory
	// of all jobs, queued ones too. The default is three quarters of a discrete
	// GPU's memory, and half of another device's.
	Memory int64
	// Workers bounds the job functions that run at once. The default is GOMAXPROCS.
	Workers int
	// Streams is how many streams of each device the jobs overlap on. The
	// default is 8. There are more if more job functions run at once.
	Streams int
	// InFlight bounds the jobs that a device has been given and has not
	// finished, which no later job overtakes. Small jobs that are merged count
	// as a 32nd each. The default is four a stream, or Workers if that is more.
	InFlight int
}

// JobQueue runs jobs on a set of devices. It is safe for concurrent use.
// [Submit], [Map] and [NewGroup] give it work.
type JobQueue struct {
	opts   JobQueueOptions
	config *device.Engine
	posts  []*post
	all    deviceSet
	// totalMemory is the sum of the posts' limits.
	totalMemory int64
	workers     pond.Pool
	eligible    eligibility
	// ended is closed once the queue is closed, and has released everything.
	ended chan struct{}
	// roomy reports that there are processors to spare for spinning.
	roomy        bool
	maxLingering int
	// quiet reports that there is at most one job, and spinner is that job while a waiter spins for it.
	quiet   atomic.Bool
	spinner atomic.Pointer[task]

	inbox inbox

	mu hot.Mutex       // guards what follows, every post's counts, and every task's state
	_  [cacheLine]byte // keeps those who spin on mu from slowing its holder
	// live holds the admitted tasks that have not resolved, oldest first.
	live     taskList
	lastID   uint64
	declared int64
	// blocked holds the tasks whose Submit waits for room.
	blocked   ranks
	admission fairness
	// ready holds the tasks that only lack a device, by the devices that they can use.
	ready    []*readyClass
	dispatch fairness
	queued   int // in ready
	waiting  int // for a dependency
	// running counts job functions, and lending those that wait for other jobs.
	running, lending int
	// functionTime is how long they have lately taken, and returns counts them.
	functionTime              time.Duration
	returns, returnsAtRecheck uint64
	// shut is whether the inbox is gated.
	shut      bool
	lingering []*handoff
	// woke reports that a goroutine was woken since the mutex was locked.
	woke             bool
	down             deviceSet
	recheck          *time.Timer
	rechecking       bool
	watches          watches
	drains           []*drain
	residents        map[*resident]struct{}
	closing, aborted bool
	finishing        bool
	totals           totals
}

// ErrFull is the error of [TrySubmit] when the queue has no room.
var ErrFull = errors.New("the job queue is full")

var (
	errNoQueue     = fmt.Errorf("%w: the job queue is nil, or not one from NewJobQueue", devices.ErrBadArgument)
	errQueueClosed = fmt.Errorf("the job queue is %w", devices.ErrClosed)
)

// NewJobQueue returns a queue over devs, which are of one engine, best first.
// The engine closes it, if nobody else does.
func NewJobQueue(devs []devices.Device, opts JobQueueOptions) (*JobQueue, error) {
	if len(devs) == 0 || len(devs) > maxDevices {
		return nil, fmt.Errorf("%w: a job queue has 1 to %d devices, not %d", devices.ErrBadArgument, maxDevices, len(devs))
	}
	if min(opts.MaxJobs, opts.Workers, opts.Streams, opts.InFlight) < 0 || opts.Memory < 0 {
		return nil, fmt.Errorf("%w: a job queue's option is negative: %+v", devices.ErrBadArgument, opts)
	}
	opts.MaxJobs, opts.Streams = cmp.Or(opts.MaxJobs, 4096), cmp.Or(opts.Streams, 8)
	opts.Workers = cmp.Or(opts.Workers, runtime.GOMAXPROCS(0))
	opts.InFlight = cmp.Or(opts.InFlight, max(4*min(opts.Streams, 1<<20), opts.Workers))
	q := &JobQueue{opts: opts, ended: make(chan struct{}), residents: map[*resident]struct{}{}}
	q.functionTime = time.Millisecond
	q.live.link, q.roomy, q.maxLingering = liveLink, runtime.GOMAXPROCS(0) >= 4, max(1, runtime.GOMAXPROCS(0)/4)
	for _, dev := range devs {
		if err := q.addDevice(dev); err != nil {
			return nil, err
		}
	}
	// It has no bound, because the queue counts its own workers.
	q.workers = pond.NewPool(0, pond.WithoutPanicRecovery()) // which would hide a bug here as a hang
	if !q.config.Users.Add(queueUser{q}) {
		return nil, fmt.Errorf("the engine is %w", devices.ErrClosed)
	}
	return q, nil
}

func (q *JobQueue) addDevice(dev devices.Device) error {
	d, err := device.Of(dev)
	if err != nil {
		return err
	}
	if q.config = cmp.Or(q.config, d.Engine); d.Engine != q.config {
		return fmt.Errorf("%w: a job queue's devices must be of one engine", devices.ErrBadArgument)
	}
	if q.postOf(d) != nil {
		return fmt.Errorf("%w: %s is listed twice", devices.ErrBadArgument, d.Props.ID)
	}
	p := &post{dev: d, set: 1 << len(q.posts), limit: min(q.opts.Memory, d.Props.Memory), streams: q.opts.Streams}
	if p.limit == 0 {
		if p.limit = d.Props.Memory / 2; d.Props.Type == devices.Discrete {
			p.limit = d.Props.Memory / 4 * 3
		}
	}
	q.posts, q.all, q.totalMemory = append(q.posts, p), q.all|p.set, q.totalMemory+p.limit
	return nil
}

func (q *JobQueue) postOf(dev devices.Device) *post {
	if i := slices.IndexFunc(q.posts, func(p *post) bool { return p.dev == dev }); i >= 0 {
		return q.posts[i]
	}
	return nil
}

func (q *JobQueue) made() bool { return q != nil && q.config != nil }

// drain is a wait for the tasks up to one ID.
type drain struct {
	upTo uint64
	done chan struct{}
}

// Drain waits until the jobs submitted so far, and any that they submit, have
// ended. The queue stays open. A job must not call it.
func (q *JobQueue) Drain(ctx context.Context) error {
	if !q.made() {
		return errNoQueue
	}
	q.mu.Lock()
	if q.collectLocked(); q.live.first == nil {
		q.unlockAndStart()
		return nil
	}
	d := &drain{upTo: q.lastID, done: make(chan struct{})}
	q.drains = append(q.drains, d)
	q.unlockAndStart()
	select {
	case <-d.done:
		return nil
	case <-ctx.Done():
		q.mu.Lock()
		defer q.mu.Unlock()
		q.drains = slices.DeleteFunc(q.drains, func(other *drain) bool { return other == d })
		return ctx.Err()
	}
}

// Close is Shutdown with no deadline.
func (q *JobQueue) Close() error { return q.Shutdown(context.Background()) }

// Shutdown refuses new jobs, waits until those that it has have ended, and frees
// the queue's streams and resident data. Running jobs may still submit others.
//
// If ctx ends first, Shutdown returns its error at once. Jobs that have not
// started then fail with [devices.ErrClosed], the contexts of running ones are
// cancelled, and the rest happens when they have ended. A job must not call it.
func (q *JobQueue) Shutdown(ctx context.Context) error {
	if !q.made() {
		return nil
	}
	u := queueUser{q}
	if u.Stop() {
		<-q.ended // which waits for no job
		return nil
	}
	select {
	case <-q.ended:
		return nil
	case <-ctx.Done():
		u.Abort()
		return ctx.Err()
	}
}

// queueUser is how an engine closes a queue.
type queueUser struct{ q *JobQueue }

// Stop refuses new jobs, and reports whether none is left.
func (u queueUser) Stop() bool {
	q := u.q
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closing = true
	q.gateLocked()
	for t := q.blocked.any(); t != nil; t = q.blocked.any() {
		q.blocked.remove(t)
		t.answerLocked(errQueueClosed)
	}
	q.finishIfEmptyLocked()
	return q.finishing
}

// Abort follows Stop, and cancels every job.
func (u queueUser) Abort() {
	q := u.q
	q.mu.Lock()
	defer q.unlockAndStart()
	q.aborted = true
	var tasks []*task
	for t := q.live.first; t != nil; t = t.links[liveLink].next {
		tasks = append(tasks, t)
	}
	for _, t := range tasks {
		q.cancelLocked(t, errQueueClosed)
	}
}

func (u queueUser) Ended() <-chan struct{} { return u.q.ended }

func (q *JobQueue) finishIfEmptyLocked() {
	if !q.closing || q.finishing || q.inbox.taken() > 0 {
		return
	}
	q.finishing = true
	q.watches.setRecent(nil)
	if q.recheck != nil {
		q.recheck.Stop()
	}
	residents := q.residents
	q.residents = nil
	go func() {
		q.workers.StopAndWait()
		for r := range residents {
			r.close()
		}
		for _, p := range q.posts {
			p.closeLanes()
		}
		q.config.Users.Remove(queueUser{q})
		close(q.ended)
	}()
}
