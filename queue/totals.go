package queue

import (
	"math"
	"math/bits"
	"strings"
	"time"
)

// totals is what a queue has counted over its life. Its mutex guards them.
type totals struct {
	rejected, repeated, fused int64
	all                       outcomes
	byName                    map[string]*outcomes
}

const (
	maxNames  = 64
	otherName = "(other)"
)

// admit counts a task that has got a place.
func (s *totals) admit(t *task) {
	s.all.submitted++
	if t.Name != "" {
		t.named = s.forName(t.Name)
		t.named.submitted++
	}
}

func (s *totals) forName(name string) *outcomes {
	if s.byName[name] == nil && len(s.byName) >= maxNames {
		name = otherName
	}
	o := s.byName[name]
	if o != nil {
		return o
	}
	if s.byName == nil {
		s.byName = map[string]*outcomes{}
	}
	o = new(outcomes)
	// The name may be a small part of a large string.
	s.byName[strings.Clone(name)] = o
	return o
}

func (s *totals) resolve(t *task, now time.Duration) {
	s.all.record(t, now)
	if t.named != nil {
		t.named.record(t, now)
	}
}

func (s *totals) cloneAt(now time.Duration) *totals {
	s.all.rotate(now)
	clone := *s
	clone.byName = make(map[string]*outcomes, len(s.byName))
	for name, o := range s.byName {
		o.rotate(now)
		copied := *o
		clone.byName[name] = &copied
	}
	return &clone
}

// outcomes counts how some jobs ended, and how long they took.
type outcomes struct {
	submitted, succeeded, failed, cancelled int64
	// period numbers the one that the histograms are filling.
	period              int64
	queued, host, total histogram
}

const statsPeriod = time.Minute

func (o *outcomes) record(t *task, now time.Duration) {
	switch r := t.Result(); {
	case r.Err == nil:
		o.succeeded++
	case r.Cancelled:
		o.cancelled++
	default:
		o.failed++
	}
	if t.Ran() {
		timings := t.timings()
		o.rotate(now)
		o.queued.add(timings.Queued)
		o.host.add(timings.Host)
		o.total.add(timings.Total)
	}
}

// rotate forgets what is older than the period before now's.
func (o *outcomes) rotate(now time.Duration) {
	period := int64(now / statsPeriod)
	for range min(2, period-o.period) {
		o.queued.rotate()
		o.host.rotate()
		o.total.rotate()
	}
	o.period = period
}

func (o *outcomes) summary(name string) NameStats {
	return NameStats{
		Name: name, Submitted: o.submitted, Succeeded: o.succeeded, Failed: o.failed, Cancelled: o.cancelled,
		QueuedTime: o.queued.summary(), HostTime: o.host.summary(), TotalTime: o.total.summary(),
	}
}

// histogram has eight buckets to each doubling.
type histogram struct {
	count           int64
	sum             time.Duration
	recent, earlier [buckets]uint32
}

const buckets = 61 * 8

func (h *histogram) add(d time.Duration) {
	d = max(d, 0)
	h.count++
	h.sum += min(d, math.MaxInt64-h.sum)
	shift := max(0, bits.Len64(uint64(d))-4)
	h.recent[8*shift+int(d>>shift)]++
}

func (h *histogram) rotate() {
	h.earlier = h.recent
	h.recent = [buckets]uint32{}
}

func (h *histogram) summary() Latency {
	return Latency{Count: h.count, Sum: h.sum, P50: h.quantile(0.5), P90: h.quantile(0.9), P99: h.quantile(0.99)}
}

func (h *histogram) inBucket(i int) int64 { return int64(h.recent[i]) + int64(h.earlier[i]) }

// quantile returns the middle of a bucket.
func (h *histogram) quantile(q float64) time.Duration {
	var all, seen int64
	for i := range buckets {
		all += h.inBucket(i)
	}
	rank := int64(math.Ceil(q * float64(all)))
	for i := range buckets {
		seen += h.inBucket(i)
		if seen >= rank {
			shift := max(0, i/8-1)
			return time.Duration(i-8*shift)<<shift + 1<<shift/2
		}
	}
	return 0
}
