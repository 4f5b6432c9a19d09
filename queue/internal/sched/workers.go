package sched

import "time"

const (
	// workPerWorker is the time that functions must take, for each worker beyond
	// the first that is to run them. More workers would only queue for the scheduler.
	workPerWorker = 600 * time.Nanosecond
	// Workers that merge come to it less often, since each takes many tasks at once.
	workPerMergingWorker = 400 * time.Nanosecond
	// From slowFunction on, functions get as many workers as are allowed.
	slowFunction = 100 * time.Microsecond
	// A function that takes less than quickFunction does little but enqueue commands.
	quickFunction = 50 * time.Microsecond
	// longestSample keeps one slow function from hiding many quick ones.
	longestSample = time.Millisecond
	// Workers that return from fewer than minReturns functions during a stall check have stalled.
	minReturns = 16
)

// workers counts the functions that are running.
type workers struct {
	limit int
	// lent counts those of running that wait for other tasks, and ordinary those that took a worker of their own.
	running, lent, ordinary int
	// functionTime is how long functions have lately taken.
	functionTime time.Duration
	// returns counts the functions that have returned since the stall check began.
	returns int
	// lastWasQuick reports that the last function took less than quickFunction.
	lastWasQuick bool
}

func newWorkers(limit int) workers { return workers{limit: limit, functionTime: longestSample} }

// anyFree reports whether there is a worker, which may be a lent one.
func (w *workers) anyFree() bool { return w.running-w.lent < w.limit }

// ownFree reports whether there is a worker that no waiting task will want back.
func (w *workers) ownFree() bool { return w.anyFree() && w.ordinary < w.limit }

// throttled reports whether functions are so short that another worker would slow them down.
func (w *workers) throttled(workPerWorker time.Duration) bool {
	return w.functionTime < slowFunction && w.running-w.lent > int(w.functionTime/workPerWorker)
}

func (w *workers) measure(took time.Duration) {
	w.functionTime += (min(took, longestSample) - w.functionTime) / 64
	w.returns++
	w.lastWasQuick = took < quickFunction
}

func (w *workers) beginStallCheck() { w.returns = 0 }

// endStallCheck lifts the throttle if the running functions turn out to be slow.
func (w *workers) endStallCheck() {
	if w.running > 0 && w.returns < minReturns {
		w.functionTime = longestSample
	}
}

// WorkersBusy reports whether a new task of normal or low priority would have to wait for a worker.
func (s *Scheduler) WorkersBusy() bool {
	w := &s.workers
	if !w.ownFree() {
		return true
	}
	merging, roomy := s.devices.crowds()
	if !merging || w.functionTime >= quickFunction || w.running == w.lent {
		return w.throttled(workPerWorker)
	}
	// A worker that got only a few tasks would take them from the bulk of the others.
	return !roomy || s.ready.len+s.admission.intake < WorthAWorker || w.throttled(workPerMergingWorker)
}

// WorthAWorker is how many small tasks must be waiting for one more worker to join those that merge them.
const WorthAWorker = 32
