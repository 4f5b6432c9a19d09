package queue

import (
	"maps"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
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
	// Memory is the bytes that all those jobs declare, or have taken with [Alloc] if that is more.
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
	// Fused counts the finished jobs of which a launch was combined with other jobs'
	// launches into a single one.
	Fused int64 `json:"fused"`

	// These summarize the [Timings] of the jobs that ran.
	QueuedTime Latency `json:"queuedTime"`
	HostTime   Latency `json:"hostTime"`
	TotalTime  Latency `json:"totalTime"`

	Devices []DeviceStats `json:"devices"`
	// Names has an entry for each [JobOptions.Name] but the empty one, sorted by
	// name. The first 64 names have their own, and later ones share "(other)".
	Names []NameStats `json:"names,omitempty"`
}

// NameStats is the part of [Stats] that is due to the jobs of one name. Its fields mean what they do there.
type NameStats struct {
	Name      string `json:"name"`
	Submitted int64  `json:"submitted"`
	Succeeded int64  `json:"succeeded"`
	Failed    int64  `json:"failed"`
	Cancelled int64  `json:"cancelled"`

	QueuedTime Latency `json:"queuedTime"`
	HostTime   Latency `json:"hostTime"`
	TotalTime  Latency `json:"totalTime"`
}

// Latency summarizes durations.
type Latency struct {
	// Count and Sum cover the queue's whole life. Sum stops at the longest Duration.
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
	// Reserved is the memory of its jobs, as in [Stats.Memory], plus its resident data.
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
	counts, totals := q.snapshot()
	all := totals.all.summary("")
	s := Stats{
		Blocked: counts.Blocked, Waiting: counts.Waiting, Queued: counts.Ready, Running: counts.Functions, Memory: counts.Memory,
		Submitted: all.Submitted, Succeeded: all.Succeeded, Failed: all.Failed, Cancelled: all.Cancelled,
		Rejected: totals.rejected, Repeated: totals.repeated, Fused: totals.fused,
		QueuedTime: all.QueuedTime, HostTime: all.HostTime, TotalTime: all.TotalTime,
	}
	for i, d := range q.devices {
		s.InFlight += counts.Devices[i].InFlight
		s.Devices = append(s.Devices, d.stats(counts.Devices[i]))
	}
	for _, name := range slices.Sorted(maps.Keys(totals.byName)) {
		s.Names = append(s.Names, totals.byName[name].summary(name))
	}
	return s
}

// snapshot only copies, and leaves the summing up until the queue is unlocked.
func (q *JobQueue) snapshot() (sched.Snapshot, *totals) {
	q.lock()
	q.dispatchLocked(nil)
	defer q.unlockAfterDispatch()
	return q.sched.Snapshot(), q.totals.cloneAt(q.now)
}

func (d *jobDevice) stats(counts sched.DeviceSnapshot) DeviceStats {
	s := DeviceStats{
		ID: d.config.Name, Healthy: true, InFlight: counts.InFlight, Finished: counts.Finished,
		Reserved: counts.Reserved, MemoryLimit: d.config.Memory, InUse: pool.Of(d.dev).Stats()[driver.DeviceMemory].Live,
	}
	if err := d.dev.Err(); err != nil {
		s.Healthy = false
		s.Error = err.Error()
	}
	return s
}
