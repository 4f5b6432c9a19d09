package main

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/queue"
)

const runsOnGPU, runsOnCPU = 21, 9

// warmUp is how long calls are repeated after a first one, for an idle GPU to raise its clocks.
const warmUp = 30 * time.Millisecond

// times holds medians. A call that is alone starts on an idle device, so its time includes the
// host's delay in launching. Queued calls follow one another with no wait, which hides that
// delay if the device is the slower. The CPU has only the first.
type times struct{ alone, queued time.Duration }

// measure prints a line for each baseline, which it times straight after algo or in turn with it.
func (r row) measure(ctx context.Context, s *queue.Stream, libs libraries, table *table) error {
	t := r.start(ctx, s)
	defer t.close()
	runtime.GC() // The set-up may have started a collection, which must not run during the timing.
	var own times
	var inGo map[string]times
	if onCPU(s) {
		own, inGo = t.timeOnCPU(r.baselines)
	} else {
		own = t.timeOnGPU()
	}
	if t.err != nil {
		return t.err
	}
	if len(r.baselines) == 0 {
		table.printRow(r, own, baseline{}, times{})
	}
	for _, b := range r.baselines {
		theirs := inGo[b.name]
		if b.program != nil {
			var err error
			theirs, err = libs[b.program].measure(b.request, r.size)
			t.note(err)
		}
		table.printRow(r, own, b, theirs)
	}
	return t.err
}

// timeOnGPU is the method that libraries.cu and libraries.py follow.
func (t *trial) timeOnGPU() times {
	t.runOnce()
	for warm := time.Now().Add(warmUp); time.Now().Before(warm); {
		t.runOnce()
	}
	alone := t.medianByEvents(true)
	return times{alone: alone, queued: t.medianByEvents(false)}
}

func (t *trial) medianByEvents(alone bool) time.Duration {
	var starts, ends [runsOnGPU]*queue.Event
	for i := range runsOnGPU {
		t.restore()
		if alone {
			t.spinUntilIdle()
		}
		starts[i] = t.record()
		t.note(t.run())
		ends[i] = t.record()
	}
	t.sync()
	samples := make([]time.Duration, runsOnGPU)
	for i := range samples {
		var err error
		samples[i], err = queue.Elapsed(starts[i], ends[i])
		t.note(err)
	}
	return median(samples)
}

// spinUntilIdle waits as CUDA's runtime does for the baselines. After a wait that sleeps, the
// processor is cold, and on some hosts takes 20 µs longer over the next call.
func (t *trial) spinUntilIdle() {
	for idle := false; !idle && t.err == nil; {
		var err error
		idle, err = t.s.Query()
		t.note(err)
	}
}

func (t *trial) record() *queue.Event {
	event, err := t.s.RecordTimed()
	t.note(err)
	return event
}

// timeOnCPU times algo and the baselines in Go by turns, so that other load affects all alike.
func (t *trial) timeOnCPU(baselines []baseline) (own times, theirs map[string]times) {
	var ownSamples []time.Duration
	samples := map[string][]time.Duration{}
	for range 1 + runsOnCPU {
		t.restore()
		t.sync()
		ownSamples = append(ownSamples, clock(func() {
			t.note(t.run())
			t.sync()
		}))
		for _, b := range baselines {
			if b.program == nil {
				t.restoreInGo()
				samples[b.name] = append(samples[b.name], clock(t.inGo[b.name]))
			}
		}
	}
	// The first round is the warm-up.
	theirs = map[string]times{}
	for name, all := range samples {
		theirs[name] = times{alone: median(all[1:])}
	}
	return times{alone: median(ownSamples[1:])}, theirs
}

func clock(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}
