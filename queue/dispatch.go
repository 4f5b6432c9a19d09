package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// readyClass holds the ready tasks that can use one set of devices. A task
// gets its device only as it starts, so none is stuck behind a slow one.
type readyClass struct {
	can   deviceSet
	tasks ranks
	// passed is set, within nextLocked, once its first task has found no device.
	passed bool
}

// readyLocked queues t, which is on no list, or fails it if it has no device left.
func (q *JobQueue) readyLocked(t *task, first bool) {
	if t.can&^q.down == 0 {
		q.resolveLocked(t, q.noDevice(t.can))
		return
	}
	i := slices.IndexFunc(q.ready, func(c *readyClass) bool { return c.can == t.can })
	if i < 0 {
		i, q.ready = len(q.ready), append(q.ready, &readyClass{can: t.can})
	}
	t.state, t.class = taskReady, q.ready[i]
	if q.queued++; first {
		t.class.tasks[t.rank].insert(t, nil)
	} else {
		t.class.tasks.push(t)
	}
}

// unlistLocked takes a waiting or ready task out of that state.
func (q *JobQueue) unlistLocked(t *task) {
	switch t.state {
	case taskWaiting:
		q.waiting--
	case taskReady:
		t.class.tasks.remove(t)
		q.queued--
	}
	t.state = taskNew
}

// noteDownLocked takes failed devices out of service, and fails the tasks that have no other.
func (q *JobQueue) noteDownLocked() {
	before := q.down
	for _, p := range q.posts {
		if p.dev.Err() != nil {
			q.down |= p.set
		}
	}
	if q.down == before {
		return
	}
	for i := 0; i < len(q.ready); i++ {
		for c := q.ready[i]; c.can&^q.down == 0 && c.tasks.any() != nil; {
			q.resolveLocked(c.tasks.any(), q.noDevice(c.can))
		}
	}
	q.unblockLocked()
}

// nextLocked starts the task whose turn it is, if any can start. Its Job is blank, unless that is nil.
func (q *JobQueue) nextLocked(blank *Job) *Job {
	if q.queued == 0 || q.running-q.lending >= q.opts.Workers {
		return nil
	}
	// A task that finds no room keeps its devices from those after it.
	var claimed deviceSet
	for _, r := range q.dispatch.order() {
		if r != nested && q.running >= q.usefulWorkersLocked() {
			if q.running < q.opts.Workers {
				q.recheckLaterLocked()
			}
			break
		}
		for {
			t := q.oldestLocked(r, q.all&^q.down&^claimed)
			if t == nil {
				break
			}
			p, full := q.placeLocked(t, t.can&^q.down&^claimed)
			if p != nil {
				q.dispatch.took(r)
				return q.startLocked(t, p, blank)
			}
			claimed |= full
			t.class.passed = true
		}
	}
	return nil
}

// oldestLocked returns the oldest task of a rank that can use one of the given
// devices, leaving out the classes that were passed over. Finding none forgets those.
func (q *JobQueue) oldestLocked(r rank, usable deviceSet) (oldest *task) {
	for _, c := range q.ready {
		if t := c.tasks[r].first; t != nil && !c.passed && c.can&usable != 0 && (oldest == nil || t.id < oldest.id) {
			oldest = t
		}
	}
	if oldest == nil {
		q.forgetPassedLocked()
	}
	return oldest
}

func (q *JobQueue) forgetPassedLocked() {
	for _, c := range q.ready {
		c.passed = false
	}
}

// placeLocked returns the device for t, or else those of among that lack room for it.
func (q *JobQueue) placeLocked(t *task, among deviceSet) (best *post, full deviceSet) {
	alone := among&(among-1) == 0
	var now, soonest time.Duration
	if !alone {
		now = clock()
	}
	for _, p := range q.posts {
		switch {
		case among&p.set == 0:
		case !q.fitsLocked(t, p):
			full |= p.set
		case alone:
			return p, 0
		case q.holdsBackLocked(p, among, now):
			q.recheckLaterLocked()
		default:
			if finish := q.finishIn(p, 1, now); best == nil || finish < soonest {
				best, soonest = p, finish
			}
		}
	}
	return best, full
}

// mergedShare is how many merged jobs count as one, against the limit on jobs in flight.
const mergedShare = 32

// fitsLocked does not count a job that waits for others against those others.
func (q *JobQueue) fitsLocked(t *task, p *post) bool {
	ahead := p.inFlight
	if t.rank == nested {
		ahead -= p.lending
	}
	return ahead == 0 || ahead-p.merged+p.merged/mergedShare < q.opts.InFlight && (t.memory == 0 || p.reserved+t.memory <= p.limit)
}

// holdsBackLocked reports whether another device would finish every queued job
// before p finished one more. An idle device yields only to a better one, so
// that a bad estimate of the best device does not last.
func (q *JobQueue) holdsBackLocked(p *post, among deviceSet, now time.Duration) bool {
	finish := q.finishIn(p, 1, now)
	for _, other := range q.posts {
		if other == p && p.inFlight == 0 {
			break
		}
		if other != p && among&other.set != 0 && q.finishIn(other, q.queued, now) < finish && (other.inFlight > 0 || other.set < p.set) {
			return true
		}
	}
	return false
}

// recheckAfter is how soon a device or a worker that was held back is considered
// again. Those that were preferred may have stalled, which only time shows.
const recheckAfter = time.Millisecond

func (q *JobQueue) recheckLaterLocked() {
	if q.rechecking {
		return
	}
	if q.rechecking, q.returnsAtRecheck = true, q.returns; q.recheck != nil {
		q.recheck.Reset(recheckAfter)
		return
	}
	q.recheck = time.AfterFunc(recheckAfter, func() {
		q.mu.Lock()
		if q.rechecking = false; q.running > 0 && q.returns-q.returnsAtRecheck < 16 {
			q.functionTime = max(q.functionTime, recheckAfter)
		}
		q.noteDownLocked()
		q.unlockAndStart()
	})
}

// finishIn estimates how long p needs for what it has and more jobs.
func (q *JobQueue) finishIn(p *post, more int, now time.Duration) time.Duration {
	pace := p.pace
	if pace == 0 {
		// Until it is measured, a GPU is taken to be as fast as the best, and the CPU far slower.
		for _, other := range q.posts {
			if other.pace > 0 && (pace == 0 || other.pace < pace) {
				pace = other.pace
			}
		}
		if pace = cmp.Or(pace, time.Millisecond); p.dev.Props.Type == devices.CPU {
			pace *= 50
		}
	}
	if p.inFlight > 0 {
		pace = max(pace, (now-p.progressed)/time.Duration(p.inFlight))
	}
	return pace * time.Duration(p.inFlight+more)
}

// finishedOne updates p's pace. A GPU's first job is left out, since it builds kernels.
func (p *post) finishedOne(now time.Duration) {
	took, samples := now-p.progressed, p.finished
	if p.finished++; p.dev.Props.Type == devices.CPU {
		samples++
	}
	if p.progressed = now; samples > 0 {
		p.pace = max(1, p.pace+(took-p.pace)/time.Duration(min(samples, 64)))
	}
}

func (q *JobQueue) startLocked(t *task, p *post, j *Job) *Job {
	q.forgetPassedLocked()
	q.unlistLocked(t)
	if p.inFlight == 0 && len(q.posts) > 1 {
		p.progressed = clock()
	}
	p.inFlight++
	p.reserved += t.memory
	q.running++
	if j == nil {
		j = new(Job)
	}
	j.task, j.post, j.crowded = t, p, p.inFlight+q.queued >= mergeFrom
	t.state = taskRunning
	t.attempt.Store(j)
	return j
}

// lendLocked lets the tasks that j may wait for use j's worker and room.
func (q *JobQueue) lendLocked(j *Job) {
	if !j.lends && !j.returned {
		j.lends = true
		q.lending++
		j.post.lending++
	}
}

// lendTo is called before j waits for t.
func (q *JobQueue) lendTo(j *Job, t *task) {
	q.mu.Lock()
	q.collectLocked()
	q.lendLocked(j)
	q.hastenLocked(t)
	q.unlockAndStart()
}

// hastenLocked makes t, and all that it needs, nested.
func (q *JobQueue) hastenLocked(t *task) {
	if t.rank == nested || t.state == taskResolved {
		return
	}
	if t.state == taskReady {
		t.class.tasks.remove(t)
		defer t.class.tasks.push(t)
	}
	t.rank = nested
	for _, need := range t.needs {
		q.hastenLocked(need)
	}
}
