package queue

import (
	"math"
	"math/bits"
	"time"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Stats is a snapshot of a job queue. It holds only numbers and strings, so it
// suits expvar.Func as it is, and maps onto Prometheus gauges, counters and summaries.
type Stats struct {
	// Blocked counts the calls of Submit that wait for room.
	Blocked int `json:"blocked"`
	// Waiting counts the jobs that wait for others, and Queued those that wait for a device or a worker.
	Waiting int `json:"waiting"`
	Queued  int `json:"queued"`
	// InFlight counts the jobs that have started and not ended, and Running
	// those of them whose function has not returned.
	InFlight int `json:"inFlight"`
	Running  int `json:"running"`
	// Memory is what all those jobs declare, in bytes.
	Memory int64 `json:"memory"`

	// Every submitted job ends as one of the next three.
	Submitted int64 `json:"submitted"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
	// Rejected counts the calls of TrySubmit that found the queue full.
	Rejected int64 `json:"rejected"`
	// Repeated counts the jobs that were queued again after a device was lost.
	Repeated int64 `json:"repeated"`

	// These summarize the [Timings] of the jobs that ran.
	QueuedTime Latency `json:"queuedTime"`
	HostTime   Latency `json:"hostTime"`
	TotalTime  Latency `json:"totalTime"`

	Devices []DeviceStats `json:"devices"`
}

// Latency summarizes durations.
type Latency struct {
	// Count and Sum cover the queue's whole life.
	Count int64         `json:"count"`
	Sum   time.Duration `json:"sum"`
	// The quantiles cover the last one to two minutes, and are within 7%.
	P50 time.Duration `json:"p50"`
	P90 time.Duration `json:"p90"`
	P99 time.Duration `json:"p99"`
}

// DeviceStats is one device's part of [Stats]. Sizes are in bytes.
type DeviceStats struct {
	ID string `json:"id"`
	// Healthy reports that it takes jobs. If not, Error says why.
	Healthy  bool   `json:"healthy"`
	Error    string `json:"error,omitempty"`
	InFlight int    `json:"inFlight"`
	// Finished counts the jobs that ended on it, however they did.
	Finished int64 `json:"finished"`
	// Reserved is the declared memory of its jobs plus its resident data.
	Reserved    int64 `json:"reserved"`
	MemoryLimit int64 `json:"memoryLimit"`
	// InUse is the device memory in all of the engine's open buffers there.
	InUse int64 `json:"inUse"`
}

// Stats returns a snapshot. It makes no driver call.
func (q *JobQueue) Stats() Stats {
	if !q.made() {
		return Stats{}
	}
	q.mu.Lock()
	q.collectLocked()
	t := &q.totals
	t.rotate(clock())
	s := Stats{
		Blocked: q.blocked.len(), Waiting: q.waiting, Queued: q.queued, Running: q.running, Memory: q.declared,
		Submitted: t.submitted, Succeeded: t.succeeded, Failed: t.failed, Cancelled: t.cancelled, Rejected: t.rejected, Repeated: t.repeated,
		QueuedTime: t.queued.summary(), HostTime: t.host.summary(), TotalTime: t.total.summary(),
	}
	for _, p := range q.posts {
		s.InFlight += p.inFlight
		s.Devices = append(s.Devices, DeviceStats{
			ID: p.dev.Props.ID, Healthy: true, InFlight: p.inFlight, Finished: p.finished, Reserved: p.reserved, MemoryLimit: p.limit,
		})
	}
	q.unlockAndStart()
	for i, p := range q.posts {
		d := &s.Devices[i]
		d.InUse = pool.Of(p.dev).Stats()[driver.DeviceMemory].Live
		if err := p.dev.Err(); err != nil {
			d.Healthy, d.Error = false, err.Error()
		}
	}
	return s
}

type totals struct {
	submitted, succeeded, failed, cancelled, rejected, repeated int64
	queued, host, total                                         histogram
	// period numbers the one that the histograms are filling.
	period time.Duration
}

const statsPeriod = time.Minute

func (s *totals) record(t *task) {
	switch {
	case t.err == nil:
		s.succeeded++
	case wasCancelled(t.err):
		s.cancelled++
	default:
		s.failed++
	}
	if t.attempts > 0 {
		timings := t.timings()
		s.rotate(t.submitted + t.total)
		s.queued.add(timings.Queued)
		s.host.add(timings.Host)
		s.total.add(timings.Total)
	}
}

func (s *totals) rotate(now time.Duration) {
	period := now / statsPeriod
	for range min(2, period-s.period) {
		for _, h := range []*histogram{&s.queued, &s.host, &s.total} {
			h.earlier, h.recent = h.recent, [buckets]uint32{}
		}
	}
	s.period = period
}

// histogram has eight buckets to each doubling.
type histogram struct {
	count           int64
	sum             time.Duration
	recent, earlier [buckets]uint32
}

const buckets = 61 * 8

func (h *histogram) add(d time.Duration) {
	h.count++
	h.sum += d
	shift := max(0, bits.Len64(uint64(max(d, 0)))-4)
	h.recent[8*shift+int(max(d, 0)>>shift)]++
}

func (h *histogram) summary() Latency {
	return Latency{Count: h.count, Sum: h.sum, P50: h.quantile(0.5), P90: h.quantile(0.9), P99: h.quantile(0.99)}
}

// quantile returns the middle of a bucket.
func (h *histogram) quantile(q float64) time.Duration {
	var all, seen int64
	for i := range buckets {
		all += int64(h.recent[i]) + int64(h.earlier[i])
	}
	for i := range buckets {
		if seen += int64(h.recent[i]) + int64(h.earlier[i]); seen >= int64(math.Ceil(q*float64(all))) {
			shift := max(0, i/8-1)
			return time.Duration(i-8*shift)<<shift + 1<<shift/2
		}
	}
	return 0
}
