package sched

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// flood keeps a queue full until its victim starts.
type flood struct {
	*simulator
	random *rand.Rand
	over   bool
}

const (
	floodMemory = 100
	// floodWidth is how many jobs each source of a flood has pending.
	floodWidth = 12
	// mostStartsAhead allows for floodWidth jobs and their children at the lowest share, several times over.
	mostStartsAhead = 1000
)

// small returns a job of the flood. Their times differ, so that they do not all end at once.
func (f *flood) small(p Priority) plan {
	return plan{
		Spec: Spec{Priority: p, Memory: 1 + f.random.Int64N(floodMemory/10)},
		host: time.Duration(f.random.IntN(20_000)), work: time.Duration(f.random.IntN(200_000)),
	}
}

// keepPending submits another job whenever one ends.
func (f *flood) keepPending(parent *job, planOf func() plan, done func()) {
	if f.over {
		done()
		return
	}
	f.submit(parent, planOf(), func(j *job, _ error) {
		f.waitUnseen(j, func() { f.keepPending(parent, planOf, done) })
	})
}

func (f *flood) fromOutside(planOf func() plan) {
	for range floodWidth {
		f.keepPending(nil, planOf, func() {})
	}
}

func (f *flood) ofPlainJobs(p Priority) { f.fromOutside(func() plan { return f.small(p) }) }

// ofParents is a flood of jobs that each wait for a child.
func (f *flood) ofParents(p Priority) {
	f.fromOutside(func() plan {
		parent := f.small(p)
		parent.function = f.awaitChild(f.small(Normal))
		return parent
	})
}

// ofBareParents is ofParents where only the children declare memory.
func (f *flood) ofBareParents(p Priority) {
	f.fromOutside(func() plan { return plan{Spec: Spec{Priority: p}, function: f.awaitChild(f.small(Normal))} })
}

func (f *flood) awaitChild(child plan) activity {
	return func(j *job, done func()) {
		f.submit(j, child, func(child *job, _ error) { f.waitForJob(j, child, never, done) })
	}
}

// ofOneMap is a job that maps over endless inputs.
func (f *flood) ofOneMap(p Priority) {
	f.submit(nil, plan{Spec: Spec{Priority: p}, function: func(j *job, done func()) {
		g := new(group)
		end := f.lendTo(j, g)
		member := func() plan {
			child := f.small(Normal)
			child.group = g
			return child
		}
		left := floodWidth
		for range floodWidth {
			f.keepPending(j, member, func() {
				left--
				if left == 0 {
					end()
					done()
				}
			})
		}
	}}, nil)
}

// victim returns a job whose start ends the flood.
func (f *flood) victim(spec Spec) plan {
	return plan{Spec: spec, function: func(_ *job, done func()) {
		f.over = true
		done()
	}}
}

// watch fails the test if too many jobs start before the victim does.
func (f *flood) watch(since int) {
	f.must(f.starts-since <= mostStartsAhead, nil, "nothing starves")
	if !f.over {
		f.after(time.Millisecond, func() { f.watch(since) })
	}
}

// floodedQueues runs a flood against a victim, on queues of many shapes.
func floodedQueues(t *testing.T, begin func(*flood), victim func(*flood) plan) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		config := Config{
			MaxJobs:  oneOf(random, 3, floodWidth+2, 2*floodWidth, math.MaxInt),
			Workers:  oneOf(random, 2, 4, 32),
			InFlight: oneOf(random, 2, 4, 32),
			Devices:  gpus(floodMemory, 1+random.IntN(2)),
		}
		f := &flood{simulator: newSimulator(t, config), random: random}
		begin(f)
		f.after(5*time.Millisecond, func() {
			f.submit(nil, victim(f), nil)
			f.watch(f.starts)
		})
		f.run()
	}
}

type floodKind struct {
	name  string
	begin func(*flood, Priority)
}

var floodKinds = []floodKind{
	{"plain jobs", (*flood).ofPlainJobs}, {"parents", (*flood).ofParents}, {"bare parents", (*flood).ofBareParents}, {"one map", (*flood).ofOneMap},
}

// underFloods runs each kind of flood, at each priority, against a victim of each priority.
func underFloods(t *testing.T, victim func(*flood, Priority) plan) {
	for _, kind := range floodKinds {
		for theirs := range Low + 1 {
			for ours := range Low + 1 {
				t.Run(fmt.Sprintf("%s under %s %s", priorityNames[ours], priorityNames[theirs], kind.name), func(t *testing.T) {
					floodedQueues(t, func(f *flood) { kind.begin(f, theirs) }, func(f *flood) plan { return victim(f, ours) })
				})
			}
		}
	}
}

func TestNoFloodStarvesAPriority(t *testing.T) {
	underFloods(t, func(f *flood, p Priority) plan { return f.victim(Spec{Priority: p}) })
}

func TestNoFloodStarvesALargeJob(t *testing.T) {
	underFloods(t, func(f *flood, p Priority) plan { return f.victim(Spec{Priority: p, Memory: floodMemory}) })
}

func TestNoFloodStarvesANeededJob(t *testing.T) {
	underFloods(t, func(f *flood, p Priority) plan {
		return plan{Spec: Spec{Priority: p}, function: f.awaitChild(f.victim(Spec{Priority: Low, Memory: 1}))}
	})
}

func TestNoFloodStarvesALargeNeededJob(t *testing.T) {
	underFloods(t, func(f *flood, p Priority) plan {
		return plan{Spec: Spec{Priority: p}, function: f.awaitChild(f.victim(Spec{Priority: Low, Memory: floodMemory}))}
	})
}
