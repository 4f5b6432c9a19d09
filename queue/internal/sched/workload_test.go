package sched

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// workload makes random jobs and mishaps for a simulator.
//
// Its waits form no cycle. A job waits for, or depends on, only its own children,
// its earlier siblings, roots that were admitted before its own root was planned,
// and groups whose jobs wait for none but their own children.
type workload struct {
	*simulator
	random *rand.Rand
	odds   odds
	// These are the longest that a function, its commands and a pause between submissions take.
	longestHost, longestWork, longestPause time.Duration
	// largest is the most memory that a job declares.
	largest       int64
	depth, fanOut int
	styles        []childStyle
	// recent holds the last few roots that were admitted.
	recent []*job
}

// odds holds the chance of each feature. A run leaves many at zero, so that the others are not crowded out.
type odds struct {
	priority, memory, charge, pinned, someDevices, dependency, outputs, failure, expiry, repeatable float64
	children, hostFunction, waitForRoot, giveUp                                                     float64
	try, bulk, outsideGroup, cancel, resident, cutoff, deviceLoss, close, abort                     float64
}

// childStyle is a way to submit n children and, for most styles, to wait for them.
type childStyle func(w *workload, parent *job, n int, planOf func(siblings []*job) plan, done func())

var childStyles = []childStyle{
	(*workload).forget, (*workload).forgetUnanswered, (*workload).waitAfterEach, (*workload).waitOneByOne,
	(*workload).waitAsGroup, (*workload).waitAsMap, (*workload).waitThroughJoin,
	(*workload).waitWithoutSaying, (*workload).waitOutOfSight,
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomSimulator(t *testing.T, random *rand.Rand) *simulator {
	config := Config{
		MaxJobs:  oneOf(random, 1, 2, 3, 8, 64, 4096, math.MaxInt),
		Workers:  oneOf(random, 1, 1, 2, 4, 32, math.MaxInt),
		InFlight: oneOf(random, 1, 1, 2, 4, 32, math.MaxInt),
	}
	var slowness []int
	for range 1 + random.IntN(4) {
		config.Devices = append(config.Devices, DeviceConfig{
			Memory:   oneOf[int64](random, 1, 10, 100, 100, 1000, 1<<40, math.MaxInt64),
			CPU:      random.IntN(4) == 0,
			Fallback: random.IntN(5) == 0,
		})
		slowness = append(slowness, oneOf(random, 1, 1, 2, 7, 100))
	}
	return newSimulator(t, config, slowness...)
}

func randomWorkload(t *testing.T, seed uint64) *workload {
	random := rand.New(rand.NewPCG(seed, 0))
	upTo := func(most float64) float64 { return most * oneOf(random, 0, 0, 0.2, 1) }
	w := &workload{
		simulator: randomSimulator(t, random),
		random:    random,
		odds: odds{
			priority: upTo(1), memory: oneOf(random, 0, 0.3, 1), charge: upTo(0.3), pinned: upTo(0.5), someDevices: upTo(0.8),
			dependency: upTo(0.7), outputs: upTo(0.8), failure: upTo(0.1), expiry: upTo(0.1), repeatable: upTo(1),
			children: oneOf(random, 0, 0.2, 0.5), hostFunction: upTo(0.5), waitForRoot: upTo(0.5), giveUp: upTo(0.5),
			try: upTo(0.5), bulk: upTo(0.2), outsideGroup: upTo(0.2), cancel: upTo(0.8), resident: upTo(0.2), cutoff: upTo(0.3),
			deviceLoss: upTo(0.04), close: upTo(0.02), abort: upTo(0.02),
		},
		longestHost:  oneOf(random, time.Nanosecond, 2*time.Microsecond, 300*time.Microsecond),
		longestWork:  oneOf(random, time.Nanosecond, 20*time.Microsecond, time.Millisecond),
		longestPause: oneOf(random, time.Nanosecond, 10*time.Microsecond, time.Millisecond),
		largest:      oneOf[int64](random, 3, 30, 100, 1000),
		depth:        1 + random.IntN(4),
		fanOut:       1 + random.IntN(4),
	}
	for range 1 + random.IntN(len(childStyles)) {
		w.styles = append(w.styles, oneOf(random, childStyles...))
	}
	return w
}

func (w *workload) happens(chance float64) bool { return chance > 0 && w.random.Float64() < chance }

func (w *workload) upTo(d time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(d)))
}

// aWhile returns a time that is of the order of a job's life.
func (w *workload) aWhile() time.Duration { return 1 + w.upTo(2*(w.longestHost+w.longestWork)) }

func (w *workload) patience() time.Duration {
	if w.happens(w.odds.giveUp) {
		return w.aWhile()
	}
	return never
}

func (w *workload) spec() Spec {
	spec := Spec{Priority: Normal, Devices: w.allDevices(), Repeatable: w.happens(w.odds.repeatable)}
	if w.happens(w.odds.priority) {
		spec.Priority = oneOf(w.random, High, Low)
	}
	switch {
	case w.happens(w.odds.pinned):
		spec.Pinned = true
		spec.Devices = Only(w.random.IntN(len(w.devices)))
	case w.happens(w.odds.someDevices):
		spec.Devices = 1 + DeviceSet(w.random.Uint64N(uint64(w.allDevices())))
	}
	if w.happens(w.odds.memory) {
		w.declareMemory(&spec)
	}
	return spec
}

// declareMemory keeps only the devices that hold the job, as the queue does.
func (w *workload) declareMemory(spec *Spec) {
	var most int64
	for i, d := range w.config.Devices {
		if spec.Devices.Has(i) {
			most = max(most, d.Memory)
		}
	}
	spec.Memory = 1 + w.random.Int64N(min(most, w.largest))
	for i, d := range w.config.Devices {
		if d.Memory < spec.Memory {
			spec.Devices &^= Only(i)
		}
	}
}

// plan makes a job with up to depth levels of descendants, which may all wait for the earlier jobs.
func (w *workload) plan(depth int, earlier []*job) plan {
	p := plan{
		Spec: w.spec(), host: w.upTo(w.longestHost), work: w.upTo(w.longestWork),
		fails: w.happens(w.odds.failure), hasOutputs: w.happens(w.odds.outputs), expired: w.happens(w.odds.expiry),
	}
	for len(earlier) > 0 && len(p.after) < 3 && w.happens(w.odds.dependency) {
		p.after = append(p.after, oneOf(w.random, earlier...))
	}
	p.function = func(j *job, done func()) { w.act(j, depth, earlier, done) }
	if w.happens(w.odds.hostFunction) {
		p.hostFunction = p.function
	}
	return p
}

// act is what a job's function does.
func (w *workload) act(j *job, depth int, earlier []*job, done func()) {
	if w.happens(w.odds.charge) {
		w.charge(j, w.random.Int64N(2*w.largest))
	}
	switch {
	case depth > 0 && w.happens(w.odds.children):
		planOf := func(siblings []*job) plan { return w.plan(depth-1, slices.Concat(earlier, siblings)) }
		style := oneOf(w.random, w.styles...)
		style(w, j, 1+w.random.IntN(w.fanOut), planOf, func() { w.after(w.upTo(w.longestHost), done) })
	case len(earlier) > 0 && w.happens(w.odds.waitForRoot):
		w.waitForJob(j, oneOf(w.random, earlier...), w.patience(), done)
	default:
		done()
	}
}

func (w *workload) forget(parent *job, n int, planOf func([]*job) plan, done func()) {
	w.submitEach(parent, n, planOf, func([]*job) { done() })
}

// forgetUnanswered submits from other goroutines, so a child may still be blocked when its parent ends.
func (w *workload) forgetUnanswered(parent *job, n int, planOf func([]*job) plan, done func()) {
	for range n {
		w.offer(parent, planOf(nil), !w.happens(w.odds.try), nil)
	}
	done()
}

func (w *workload) waitAfterEach(parent *job, n int, planOf func([]*job) plan, done func()) {
	repeat(n, func(_ int, next func()) { w.waitOneByOne(parent, 1, planOf, next) }, done)
}

// waitInTurn submits all the children, and then waits for each, in any order.
func (w *workload) waitInTurn(parent *job, n int, planOf func([]*job) plan, wait func(*job, func()), done func()) {
	w.submitEach(parent, n, planOf, func(children []*job) {
		order := w.random.Perm(len(children))
		repeat(len(children), func(i int, next func()) { wait(children[order[i]], next) }, done)
	})
}

func (w *workload) waitOneByOne(parent *job, n int, planOf func([]*job) plan, done func()) {
	w.waitInTurn(parent, n, planOf, func(child *job, next func()) { w.waitForJob(parent, child, w.patience(), next) }, done)
}

func (w *workload) waitWithoutSaying(parent *job, n int, planOf func([]*job) plan, done func()) {
	w.waitInTurn(parent, n, planOf, w.waitAsParent, done)
}

func (w *workload) waitOutOfSight(parent *job, n int, planOf func([]*job) plan, done func()) {
	w.waitInTurn(parent, n, planOf, w.waitUnseen, done)
}

func (w *workload) waitAsGroup(parent *job, n int, planOf func([]*job) plan, done func()) {
	g := new(group)
	planOfMember := func(siblings []*job) plan {
		p := planOf(siblings)
		p.group = g
		return p
	}
	w.submitEach(parent, n, planOfMember, func([]*job) { w.waitForGroup(parent, g, w.patience(), done) })
}

func (w *workload) waitAsMap(parent *job, n int, planOf func([]*job) plan, done func()) {
	w.mapOver(parent, n, 1+w.random.IntN(n), func() plan { return planOf(nil) }, done)
}

func (w *workload) waitThroughJoin(parent *job, n int, planOf func([]*job) plan, done func()) {
	w.submitEach(parent, n, planOf, func(children []*job) {
		w.waitOneByOne(parent, 1, func([]*job) plan { return plan{Spec: w.spec(), after: children} }, done)
	})
}

// produce has a goroutine outside the queue act n times.
func (w *workload) produce(n int) {
	repeat(n, func(_ int, next func()) {
		w.after(w.upTo(w.longestPause), func() {
			w.arrangeMishaps()
			w.submitRoot(next)
		})
	}, func() {})
}

func (w *workload) submitRoot(done func()) {
	switch {
	case w.happens(w.odds.bulk):
		w.submitInBulk()
		done()
	case w.happens(w.odds.outsideGroup):
		w.submitGroupAndWaiters(done)
	default:
		w.offer(nil, w.plan(w.depth, w.recent), !w.happens(w.odds.try), func(j *job, err error) {
			if err == nil {
				w.recent = slices.Concat(w.recent[max(0, len(w.recent)-5):], []*job{j})
			}
			done()
		})
	}
}

func (w *workload) submitInBulk() {
	g := oneOf(w.random, nil, new(group))
	plans := make([]plan, w.random.IntN(40))
	for i := range plans {
		plans[i] = w.plan(0, nil)
		plans[i].Memory = 0
		plans[i].group = g
	}
	w.admitInBulk(plans)
}

// submitGroupAndWaiters submits the waiters first, so that they may take the places that the group lacks.
func (w *workload) submitGroupAndWaiters(done func()) {
	g := new(group)
	waiter := func([]*job) plan {
		return plan{Spec: w.spec(), host: w.aWhile(), function: func(j *job, done func()) { w.waitForGroup(j, g, w.patience(), done) }}
	}
	w.submitEach(nil, 1+w.random.IntN(2), waiter, func([]*job) {
		for range 1 + w.random.IntN(4) {
			p := w.plan(1, nil)
			p.group = g
			w.submit(nil, p, nil)
		}
		done()
	})
}

func (w *workload) arrangeMishaps() {
	index := w.random.IntN(len(w.devices))
	w.maybe(w.odds.cancel, w.cancelAny)
	w.maybe(w.odds.resident, func() { w.keepResident(index, 1+w.random.Int64N(w.largest), 10*w.aWhile()) })
	w.maybe(w.odds.cutoff, w.cutoff)
	w.maybe(w.odds.deviceLoss, func() { w.loseDevice(index) })
	w.maybe(w.odds.close, w.close)
	w.maybe(w.odds.abort, w.abort)
}

func (w *workload) maybe(chance float64, f func()) {
	if w.happens(chance) {
		w.after(w.aWhile(), f)
	}
}

// cancelAny picks a job in any state. Some of the recent ones have ended.
func (w *workload) cancelAny() {
	if jobs := oneOf(w.random, w.blocked.jobs, w.live.jobs, w.running.jobs, w.recent); len(jobs) > 0 {
		w.cancel(oneOf(w.random, jobs...))
	}
}
